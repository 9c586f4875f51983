"""Pitch and energy with the curves fitted to each syllable, after Kockmann's figure 1."""

from typing import TYPE_CHECKING, Literal

import numpy as np

from earwitness.base.errors import AudioError
from earwitness.base.types import Floats, Seconds
from earwitness.features.analysis import Analysis
from earwitness.features.pitch import to_hertz
from earwitness.features.spectrum import FRAME_RATE
from earwitness.systems.papers.contours import Curve, basis, fit_curves, normalise_time
from earwitness.units.segmentation import Segmenter
from earwitness.units.syllables import syllabifier

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_NAMES = 60  # phones whose names fit side by side


def plot_contours(
    analysis: Analysis,
    start: Seconds = 0.0,
    end: Seconds | None = None,
    *,
    phones: Segmenter | None = None,
    curve: Curve = "dct",
) -> Figure:
    """Pitch above energy, for a stretch of a recording.

    Syllables come from `phones`, whose boundaries are drawn too, or else from energy valleys.
    """
    from matplotlib.figure import Figure

    length = analysis.frame_count / FRAME_RATE
    start, end = max(start, 0), length if end is None else min(end, length)
    if not start < end:
        raise AudioError(f"that stretch is empty; choose one within the recording's {length:g} s")
    figure = Figure(figsize=(10, 5), layout="constrained")
    above, below = figure.subplots(2, sharex=True)
    above.set(ylabel="Pitch (Hz)")
    below.set(ylabel="Energy (dB from the mean)", xlabel="Time (s)", xlim=(start, end))

    segmenter = syllabifier(phones)
    syllables = normalise_time(analysis, segmenter)
    pitch, energy = (
        fit_curves(values, curve) @ basis(curve).T for values in (syllables.pitch, syllables.energy)
    )
    hertz = np.where(analysis.pitch > 0, analysis.pitch, np.nan)
    for axes, measured, fitted in (
        (above, hertz, to_hertz(pitch)),
        (below, analysis.energy, energy),
    ):
        _trace(axes, np.arange(len(hertz), dtype=float), measured, (start, end), "C0.", "measured")
        gaps = np.full((len(fitted), 1), np.nan)
        frames, values = (np.hstack([each, gaps]).ravel() for each in (syllables.frames, fitted))
        _trace(axes, frames, values, (start, end), "C1-", "fitted curve")
        if phones is not None:
            _boundaries(axes, analysis, phones, (start, end), "dotted", "phone")
        _boundaries(axes, analysis, segmenter, (start, end), "solid", "syllable")
    if phones is not None:
        _name_phones(above, analysis, phones, (start, end))
    figure.legend(*below.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def _trace(
    axes: Axes, frames: Floats, values: Floats, span: tuple[float, float], style: str, label: str
) -> None:
    times = (frames + 0.5) / FRAME_RATE
    shown = ~((times < span[0]) | (times > span[1]))  # keeps the NaN that break the line
    axes.plot(times[shown], values[shown], style, markersize=3, label=label)


def _boundaries(
    axes: Axes,
    analysis: Analysis,
    segmenter: Segmenter,
    span: tuple[float, float],
    style: Literal["solid", "dotted"],
    label: str,
) -> None:
    times = np.union1d(analysis[segmenter].starts, analysis[segmenter].ends) / FRAME_RATE
    times = times[(times >= span[0]) & (times <= span[1])]
    height = axes.get_xaxis_transform()
    axes.vlines(times, 0, 1, "0.6", style, label=f"{label} boundary", lw=0.8, transform=height)


def _name_phones(
    axes: Axes, analysis: Analysis, phones: Segmenter, span: tuple[float, float]
) -> None:
    units = analysis[phones]
    middles = (units.starts + units.ends) / (2 * FRAME_RATE)
    shown = (middles >= span[0]) & (middles <= span[1])
    if shown.sum() <= _MOST_NAMES:
        names = [phones.names[label] for label in units.labels[shown]]
        top = axes.secondary_xaxis("top")
        top.set_xticks(middles[shown], names, fontsize="small", parse_math=False)
        top.tick_params(length=0)
