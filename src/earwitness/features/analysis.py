"""A stretch of audio and everything computed from it, each thing once."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, ClassVar, cast

import numpy as np

from earwitness.audio.reader import RATE, read_pieces
from earwitness.audio.source import Signal, Source
from earwitness.base.stored import Stored, remembered
from earwitness.base.types import Floats, Hertz, Mask, Seconds
from earwitness.corpus.recording import Recording
from earwitness.features.bands import RATES, Band, resample
from earwitness.features.quality import Quality
from earwitness.features.spectrum import FRAME_RATE, Framing, power_spectrum


class Step[T](Stored, ABC):
    """Something computed from a recording: cepstra, a recogniser, a system's summary.

    Steps with equal content are one step, so all who ask for it share the result.
    """

    costly: ClassVar[bool] = False
    """Whether training keeps the result on disk. The result must then be storable."""

    @abstractmethod
    def compute(self, analysis: Analysis) -> T:
        """Do the work. Callers write `analysis[step]` instead, and never alter what they get."""


class FrontEnd(Stored, tag="front-end"):
    """How a model hears: the steps and settings that all of its systems share.

    Attributes:
        speech: The speech detector.
        audible: The speech, with the soft sounds beside it.
        screen: If there is one, the frames that it does not keep are cut out before all else.
        level: RMS given to the louder frames, in 16-bit units.
        full_band: The measured bandwidth from which a recording has the full band.
        piece: A longer recording is analysed in pieces of about this length, whose summaries add.
        least_in_piece: Speech below which a piece is left out.
        least_speech: Speech below which a recording gets no verdict.
    """

    speech: Step[Mask]
    audible: Step[Mask]
    pitch: Step[Floats]
    energy: Step[Floats]
    bandwidth: Step[Hertz]
    quality: Step[Quality]
    screen: Step[Mask] | None = None
    level: float = 3000.0
    full_band: Hertz = 6500.0
    piece: Seconds = 300.0
    least_in_piece: Seconds = 0.3
    least_speech: Seconds = 1.0

    def pieces(self, audio: Source | Signal, seconds: Seconds | None = None) -> Iterator[Floats]:
        """A recording's screened samples at 16 kHz, a piece at a time."""
        for samples in read_pieces(audio, seconds=seconds or self.piece):
            if self.screen and not (kept := self.analyse(samples, "telephone")[self.screen]).all():
                samples = _frames_of(samples, kept, RATE)
            yield samples

    def analyse(self, samples: Floats, band: Band) -> Analysis:
        """An analysis of 16 kHz samples in one band."""
        return Analysis(resample(samples, RATE, RATES[band]), RATES[band], self)


class Analysis:
    """Minutes of audio at most: samples, or a function that reads them if a step needs them.

    Frame t of every step is centred on (t + ½) / 100 s, so all features line up.

    Attributes:
        rate: Samples a second: 8000 for the telephone band, 16000 for the full band.
        front_end: Gives the speech, pitch, energy and quality, to every step alike.
        recording: What the corpus says about the audio, during training.
        original: False for a cut or simulated copy that training made.
    """

    def __init__(
        self,
        samples: Floats | Callable[[], Floats],
        rate: int,
        front_end: FrontEnd,
        recording: Recording | None = None,
        cache: Path | None = None,
        *,
        original: bool = True,
    ) -> None:
        self.rate = rate
        self.front_end = front_end
        self.recording = recording
        self.original = original
        self._read = samples if callable(samples) else lambda: samples
        self._cache = cache
        self._samples: Floats | None = None
        self._results: dict[str, Any] = {}

    def __getitem__[T](self, step: Step[T]) -> T:
        """The result of a step: from memory, else from disk, else computed now."""
        if step.key not in self._results:
            path = self._cache / step.key if self._cache and step.costly else None
            self._results[step.key] = remembered(path, lambda: step.compute(self))
        return cast(T, self._results[step.key])

    @property
    def samples(self) -> Floats:
        """The signal without its offset, at a standard level, in 16-bit units."""
        if self._samples is None:
            self._samples = _standardise(
                self._read(), self.rate // FRAME_RATE, self.front_end.level
            )
        return self._samples

    @property
    def speech(self) -> Mask:
        return self[self.front_end.speech]

    @property
    def audible(self) -> Mask:
        return self[self.front_end.audible]

    @property
    def pitch(self) -> Floats:
        return self[self.front_end.pitch]

    @property
    def energy(self) -> Floats:
        return self[self.front_end.energy]

    @property
    def bandwidth(self) -> Hertz:
        return self[self.front_end.bandwidth]

    @property
    def quality(self) -> Quality:
        return self[self.front_end.quality]

    @property
    def speaker(self) -> str:
        """Who speaks, during training; otherwise empty."""
        return (self.recording and self.recording.speaker) or ""

    @property
    def frame_count(self) -> int:
        return len(self.samples) // (self.rate // FRAME_RATE)

    def samples_of(self, chosen: Mask) -> Floats:
        """The samples of some frames, end to end."""
        return _frames_of(self.samples, chosen, self.rate)

    def padded(self, window: Seconds) -> Floats:
        """The samples, padded so that whole frames of this length fall on the common grid."""
        hop = self.rate // FRAME_RATE
        extra = round(window * self.rate) - hop
        return np.pad(self.samples[: self.frame_count * hop], (extra // 2, extra - extra // 2))


class Analyses:
    """Some 16 kHz samples, with an analysis in each band that is asked for."""

    def __init__(self, samples: Floats, front_end: FrontEnd) -> None:
        self.samples, self._front_end = samples, front_end
        self._analyses: dict[Band, Analysis] = {}

    def __getitem__(self, band: Band) -> Analysis:
        if band not in self._analyses:
            self._analyses[band] = self._front_end.analyse(self.samples, band)
        return self._analyses[band]

    def take(self, band: Band) -> Analysis:
        """That analysis for its last user, after whom its memory is free."""
        analysis = self[band]
        del self._analyses[band]
        return analysis


class Spectrogram(Step[Floats]):
    """Power spectra, (frames, bins), shared by all features with the same framing."""

    framing: Framing = Framing()

    def compute(self, analysis: Analysis) -> Floats:
        samples = analysis.padded(self.framing.window)
        return power_spectrum(samples, rate=analysis.rate, framing=self.framing)


def _frames_of(samples: Floats, chosen: Mask, rate: int) -> Floats:
    each = np.repeat(chosen, rate // FRAME_RATE)[: len(samples)]
    return samples[: len(each)][each]


def _standardise(samples: Floats, hop: int, level: float) -> Floats:
    low, high = (samples.min(), samples.max()) if len(samples) >= hop else (0, 0)
    if low == high:
        return np.zeros(len(samples), np.float32)
    scaled: Floats = (samples / max(high, -low)).astype(np.float32, copy=False)
    scaled -= scaled.mean()
    frames = scaled[: len(scaled) // hop * hop].reshape(-1, hop)
    power = np.einsum("tn,tn->t", frames, frames).astype(np.float64) / hop
    scaled *= level / np.sqrt(power[power >= power.mean() / 2].mean() + 1e-20)
    return scaled
