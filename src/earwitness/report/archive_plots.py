"""The pictures on the pages about archives."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from earwitness.base.types import Floats
from earwitness.evaluation.plots import canvas
from earwitness.wording import ratio_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

_BLUE, _RED, _GREY = "#0072b2", "#d55e00", "#8c949d"
_POINTS = 2000  # from which they are drawn as one image
_DECADE = math.log(10)


def rank_plot(hits: Sequence[float], others: Sequence[float]) -> Figure:
    """Every compared voice's ratio, best first, with the hits marked."""
    figure, axes = canvas("Voices, best first", "Likelihood ratio", size=(8.5, 3.2))
    llr = np.r_[hits, others]
    ranks = 1.0 + np.argsort(np.argsort(-llr, kind="stable"))
    _points(axes, ranks[len(hits) :], llr[len(hits) :], _GREY, 12, "Other voices")
    _points(axes, ranks[: len(hits)], llr[: len(hits)], _BLUE, 28, "Hits")
    axes.axhline(0, color=_GREY, lw=0.8)
    axes.locator_params("x", integer=True)
    _ratio_ticks(axes.yaxis)
    figure.legend(loc="outside right upper", frameon=False, reverse=True)
    return figure


def fit_plot(own: Floats, other: Floats, misnamed: Floats) -> Figure:
    """Each recording's ratio with its own name against that with the best other name."""
    figure, axes = canvas("Ratio with its own name", "With the closest other name", size=(7.5, 4.6))
    wrong = misnamed > 0
    _points(axes, own[~wrong], other[~wrong], _BLUE, 10, "Seems right")
    _points(axes, own[wrong], other[wrong], _RED, 28, "Probably wrong")
    axes.axline((0, 0), slope=1, color=_GREY, lw=0.8, ls=":")
    _ratio_ticks(axes.xaxis)
    _ratio_ticks(axes.yaxis)
    figure.legend(loc="outside right upper", frameon=False)
    return figure


def likeness_plot(llr: Floats, sizes: Mapping[str, int]) -> Figure:
    """The ratios of voices in order of person, with so many voices for each name."""
    from matplotlib.colors import LinearSegmentedColormap
    from matplotlib.patches import Rectangle

    figure, axes = canvas("", "", size=(7.5, 6))
    colours = LinearSegmentedColormap.from_list("", ["#f6d9c2", "white", _BLUE])
    reach, square = 2 * _DECADE, (0, len(llr), len(llr), 0)
    image = axes.imshow(
        llr,
        colours.with_extremes(bad=_BLUE),
        vmin=-reach,
        vmax=reach,
        extent=square,
        interpolation="none",
    )
    counts = np.array(list(sizes.values()))
    starts = np.cumsum(counts) - counts
    for start, count in zip(starts, counts, strict=True):
        axes.add_patch(Rectangle((start, start), count, count, fill=False, lw=0.7))
    # A name needs a line's height, which a person with few voices may not have.
    named = counts >= len(llr) / 48
    axes.set_yticks((starts + counts / 2)[named], np.array(list(sizes))[named], fontsize=8)
    axes.set_xticks([])
    axes.grid(visible=False)
    scale = figure.colorbar(image, shrink=0.6, extend="both", label="Likelihood ratio")
    _ratio_ticks(scale.ax.yaxis)
    return figure


def _points(axes: Axes, x: Floats, y: Floats, colour: str, area: float, label: str) -> None:
    axes.set_axisbelow(True)
    axes.scatter(x, y, area, colour, lw=0, alpha=0.7, label=label, rasterized=len(x) > _POINTS)


def _ratio_ticks(axis: Axis) -> None:
    from matplotlib.ticker import MultipleLocator

    axis.set_major_locator(MultipleLocator(_DECADE))
    axis.set_major_formatter(lambda llr, _: ratio_text(llr))
