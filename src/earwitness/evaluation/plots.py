"""DET, Tippett and cross-entropy plots, as Matplotlib figures that need no pyplot.

Curves have a bounded number of points, however many trials there are. Scores that are NaN
(unscored trials) are left out.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from earwitness.base.errors import EarwitnessError
from earwitness.base.types import Floats, Ints, Mask
from earwitness.evaluation.metrics import least_cross_entropy, pool, rank

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

# Okabe and Ito's palette, which colour-blind readers can tell apart.
_BLUE, _RED, _GREY = "#0072b2", "#d55e00", "#777777"
_COLOURS = (_BLUE, _RED, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", _GREY)
_DET_PERCENTS = (0.001, 0.01, 0.1, 0.5, 2, 5, 10, 20, 40, 60, 80, 95)
_WIDEST_LOG10 = 30.0
_LONGEST_LABEL = 32


def det_plot(systems: Mapping[str, Floats], is_target: Mask) -> Figure:
    """Miss against false-accept rate on normal-deviate axes. The first system is drawn bold."""
    from scipy.special import ndtri

    figure, axes = canvas("False accepts (%)", "Misses (%)", size=(7.4, 4.8))
    styles = cycle([(colour, dashes) for dashes in ("-", "--", ":") for colour in _COLOURS])
    lines: list[Line2D] = []
    poorest = 0.0
    for scores in systems.values():
        rates = _det_curve(*_classes(scores, is_target))
        poorest = max(poorest, float(rates.min(axis=0).max()))
        miss, false_accept = ndtri(np.clip(rates, 1e-9, 0.999))
        colour, dashes = next(styles) if lines else ("black", "-")
        width, layer = (1.2, 2) if lines else (2.0, 3)
        lines += axes.plot(false_accept, miss, color=colour, ls=dashes, lw=width, zorder=layer)
    axes.axline((0, 0), slope=1, color=_GREY, lw=0.6, ls=":")

    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(ndtri(np.divide(_DET_PERCENTS, 100)), [f"{p:g}" for p in _DET_PERCENTS])
    # Each axis starts just below the rate of a single error, and reaches past the poorest EER.
    counts = np.array([np.count_nonzero(~is_target), np.count_nonzero(is_target)])
    left, bottom = ndtri(np.clip(0.7 / counts, 1e-5, 0.02))
    top = ndtri(0.95 if poorest > 0.6 else 0.8)
    axes.set(xlim=(left, top), ylim=(bottom, top))

    legend = figure.legend(lines, ["."] * len(lines), loc="outside right upper", frameon=False)
    for text, name in zip(legend.get_texts(), systems, strict=True):
        # Set afterwards, or Matplotlib would hide "_name" and typeset "$name$".
        text.set(text=_label(name), parse_math=False, usetex=False)
    return figure


def tippett_plot(
    targets: Floats, nontargets: Floats, *, case: float | Sequence[float] | None = None
) -> Figure:
    """How strong the evidence is in each kind of trial, with a `case`'s ratio or ratios marked.

    All three are natural-log likelihood ratios. Evenly spaced quantiles of each class draw the
    same curves as the trials themselves.
    """
    figure, axes = canvas("log₁₀ likelihood ratio", "Trials (%)")
    same, different = (_sorted(llrs) / math.log(10) for llrs in (targets, nontargets))
    marks = np.append(0.0, [] if case is None else case) / math.log(10)
    ends = [np.quantile(x, [0.002, 0.998], method="nearest") for x in (same, different)]
    shown = np.clip(np.concatenate([*ends, marks]), -_WIDEST_LOG10, _WIDEST_LOG10)
    margin = 0.05 * (np.ptp(shown) or 1.0)
    grid = np.linspace(shown.min() - margin, shown.max() + margin, 600)

    below = np.searchsorted(same, grid, "right") / len(same)
    above = 1 - np.searchsorted(different, grid, "left") / len(different)
    axes.plot(grid, 100 * below, color=_BLUE, label="Same speaker: at or below this ratio")
    axes.plot(
        grid, 100 * above, color=_RED, ls="--", label="Different speakers: at or above this ratio"
    )
    axes.axvline(0, color=_GREY, lw=0.8)
    for index, mark in enumerate(shown[5:]):  # after the four ends and the ratio of 1
        height = 1 if len(marks) == 2 else 0.1  # many whole lines would hide the curves
        axes.axvline(mark, 0, height, color="black", lw=1.5, label=None if index else "This case")
    axes.set(xlim=grid[[0, -1]], ylim=(-2, 102))
    figure.legend(loc="outside lower center", frameon=False)
    return figure


def cross_entropy_plot(llrs: Floats, is_target: Mask) -> Figure:
    """Empirical cross-entropy against the prior. At even odds it is Cllr.

    ECE = π mean_tar log₂(1 + e^(-s-λ)) + (1 - π) mean_non log₂(1 + e^(s+λ)), with λ = logit π.
    """
    figure, axes = canvas("log₁₀ prior odds", "Cross-entropy (bits)")
    log10_odds = np.linspace(-3, 3, 121)
    shift = math.log(10) * log10_odds
    prior = 1 / (1 + np.exp(-shift))
    targets, nontargets = _classes(llrs, is_target)
    actual = prior * _mean_loss(-targets[::-1], -shift)
    actual += (1 - prior) * _mean_loss(nontargets, shift)

    scored = ~np.isnan(llrs)
    pooled = pool(rank(llrs[scored], is_target[scored], 0.0).tally().weights)
    shares = pooled / pooled.sum(axis=2, keepdims=True)
    best = least_cross_entropy(shares[1], shares[0], prior[:, None])
    neutral = least_cross_entropy(np.ones(1), np.ones(1), prior[:, None])

    label = "These ratios" if actual.min() < 2 else "These ratios (above the plot)"
    axes.plot(log10_odds, actual, color=_RED, label=label)
    axes.plot(log10_odds, best, color=_BLUE, ls="--", label="After the best calibration")
    axes.plot(log10_odds, neutral, color=_GREY, ls=":", label="No evidence (ratio always 1)")
    axes.set(xlim=(-3, 3), ylim=(0, 1.05 * np.clip(actual.max(), 1, 2)))
    figure.legend(loc="outside lower center", frameon=False)
    return figure


def canvas(across: str, up: str, size: tuple[float, float] = (4.6, 4.2)) -> tuple[Figure, Axes]:
    from matplotlib.figure import Figure

    figure = Figure(figsize=size, layout="constrained")
    axes = figure.add_subplot(xlabel=across, ylabel=up)
    axes.grid(color="#e4e4e4", lw=0.6)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _label(name: str) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in name)
    half = _LONGEST_LABEL // 2
    return text if len(text) <= _LONGEST_LABEL else f"{text[:half]}…{text[1 - half :]}"


def _sorted(scores: Floats) -> Floats:
    scored = np.sort(scores[~np.isnan(scores)]).astype(np.float64, copy=False)
    if not len(scored):
        raise EarwitnessError("a plot needs scores of both target and non-target trials")
    return scored


def _classes(scores: Floats, is_target: Mask) -> tuple[Floats, Floats]:
    return _sorted(scores[is_target]), _sorted(scores[~is_target])


def _ranks(size: int, points: int) -> Ints:
    """At most `points` ranks from 0 to `size` - 1, crowded into both tails."""
    from scipy.special import ndtr, ndtri

    if size <= points:
        return np.arange(size)
    reach = ndtri(0.25 / size)
    return np.unique((size * ndtr(np.linspace(reach, -reach, points))).astype(np.int64))


def _det_curve(targets: Floats, nontargets: Floats) -> Floats:
    """Miss and false-accept rates, (2, points), just below and above a spread of the scores."""
    thresholds = np.unique(np.concatenate([x[_ranks(len(x), 250)] for x in (targets, nontargets)]))

    def rejected(scores: Floats) -> Floats:
        sides = scores.searchsorted(thresholds, "left"), scores.searchsorted(thresholds, "right")
        return np.column_stack(sides).ravel() / len(scores)

    return np.stack([rejected(targets), 1 - rejected(nontargets)])


def _mean_loss(scores: Floats, shifts: Floats) -> Floats:
    """The mean of log₂(1 + e^(s + shift)) for each shift, over sorted scores.

    Neighbouring scores are replaced by their mean, which changes the result by less than the
    width of a line.
    """
    starts = _ranks(len(scores), 2000)
    sizes = np.diff(starts, append=len(scores))
    # Clipped from below so that -inf cannot swallow its neighbours, and above against overflow.
    means = np.add.reduceat(np.clip(scores, -100, 1e100), starts) / sizes
    return np.asarray(np.logaddexp(0, means + shifts[:, None]) @ sizes / len(scores) / math.log(2))
