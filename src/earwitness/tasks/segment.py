"""Cutting one recording into units, and plotting its prosody."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from earwitness.audio.reader import RATE, read, read_pieces
from earwitness.audio.source import Audio, Source, as_audio, stem
from earwitness.base.errors import ModelError
from earwitness.base.types import PathLike, Seconds
from earwitness.engine import AnyModel, resolve
from earwitness.evaluation.contour_plot import plot_contours
from earwitness.features.analysis import Analysis
from earwitness.features.bands import RATES
from earwitness.features.spectrum import FRAME_RATE
from earwitness.model.model import Model
from earwitness.model.voiceprint import require_speech
from earwitness.units.labels import write_labels
from earwitness.units.segmentation import Segmentation, Segmenter
from earwitness.units.syllables import syllabifier

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Units = Literal["alisp", "phones", "syllables"]

_RATE = RATES["telephone"]
_LEAST_SPEECH: Seconds = 0.1


@dataclass(frozen=True)
class Segments:
    """A recording's units. `names` are those that the segmentation's labels stand for."""

    units: Units
    segmentation: Segmentation
    names: tuple[str, ...]
    duration: Seconds
    recording: str
    channel: int = 1

    @property
    def intervals(self) -> list[tuple[Seconds, Seconds, str]]:
        """Each unit's start, end and name."""
        units = self.segmentation
        rows = zip(units.starts.tolist(), units.ends.tolist(), units.labels.tolist(), strict=True)
        return [(a / FRAME_RATE, b / FRAME_RATE, self.names[label]) for a, b, label in rows]

    def save(self, path: PathLike) -> None:
        """Write a TextGrid, CTM or HTK label file, as the extension says."""
        write_labels(
            self.intervals,
            path,
            duration=self.duration,
            tier=self.units,
            recording=self.recording,
            channel=self.channel,
        )


def segment(audio: Audio, units: Units = "phones", *, model: AnyModel = None) -> Segments:
    """Cut a recording into ALISP units, phones or syllables."""
    source, model = as_audio(audio), resolve(model)
    segmenter, front_end = _segmenter(model, units), model.extractor.front_end
    parts, samples_before, speech = [], 0, 0.0
    for samples in read_pieces(source, seconds=front_end.piece):  # unscreened, to keep its times
        analysis = front_end.analyse(samples, "telephone")
        if analysis.quality.seconds:
            found, offset = analysis[segmenter], samples_before * FRAME_RATE // RATE
            parts.append((found.labels, found.starts + offset, found.state_durations))
        samples_before += len(samples)
        speech += analysis.quality.seconds
    require_speech(source, speech, _LEAST_SPEECH)
    whole = Segmentation(*map(np.concatenate, zip(*parts, strict=True)))
    channel = source.channel if isinstance(source, Source) else None
    return Segments(
        units, whole, segmenter.names, samples_before / RATE, stem(source), channel or 1
    )


def plot_prosody(
    audio: Audio,
    start: Seconds = 0.0,
    end: Seconds | None = None,
    *,
    model: AnyModel = None,
) -> Figure:
    """Pitch, energy, phone boundaries and fitted curves of a stretch: Kockmann's figure 1."""
    model = resolve(model)
    analysis = Analysis(read(as_audio(audio), rate=_RATE), _RATE, model.extractor.front_end)
    return plot_contours(analysis, start, end, phones=model.segmenters.get("phones"))


def _segmenter(model: Model, units: Units) -> Segmenter:
    if units in model.segmenters:
        return model.segmenters[units]
    if units == "syllables":
        return syllabifier(model.segmenters.get("phones"))
    message = f"the model has no {units} recogniser; train one with {units} among its units"
    raise ModelError(message, option="units")
