"""The trained speech detector, which knows a voice from music, tones, animals and noise."""

from dataclasses import field
from functools import partial
from typing import ClassVar

import numpy as np

from earwitness.base.types import Floats, Hertz, Mask
from earwitness.features.analysis import Analysis, FrontEnd, Step
from earwitness.features.bandwidth import Bandwidth
from earwitness.features.spectrum import FRAME_RATE
from earwitness.voices.ears import Ear, packaged
from earwitness.voices.speech import moving_sum, widen


class Sounds(Step[Floats], tag="sounds"):
    """The probabilities of speech, and of another sound that is more than steady noise.

    They are (2, frames). In both bands the network reads the telephone band's filters alone.

    Attributes:
        stride: The network takes a multiple of this many frames.
    """

    ear: Ear = field(default_factory=partial(packaged, "detector"))
    stride: int = 4

    def compute(self, analysis: Analysis) -> Floats:
        count = analysis.frame_count
        if not count or not analysis.samples.any():
            return np.zeros((2, count), np.float32)
        frames = self.ear.mel.of(analysis)[:, : self.ear.mel.telephone.filters]
        frames = np.pad(frames, ((0, -count % self.stride), (0, 0)), "edge")
        probabilities: Floats = (1 + np.tanh(self.ear.run(frames[None])[0, :count].T / 2)) / 2
        return probabilities


class NetworkDetector(Step[Mask], tag="network-detector"):
    """Which frames hold speech: (frames,).

    A likely frame counts only near a stretch of which the network is sure. Amid other sounds that
    stretch must be longer, since a note or a cry can pass for a syllable but not for a phrase.

    Attributes:
        sure: The mean probability that such a stretch must reach.
        alone: Half of its length, in frames, where nothing else sounds.
        amid: Half of its length amid other sounds.
        reach: Frames from such a stretch within which a frame may count.
    """

    costly: ClassVar[bool] = True

    sounds: Sounds = field(default_factory=Sounds)
    likely: float = 0.3
    sure: float = 0.9
    alone: int = 5
    amid: int = 30
    reach: int = 60

    def compute(self, analysis: Analysis) -> Mask:
        speech, other = analysis[self.sounds]
        quiet = _mean(other, FRAME_RATE) < 0.5
        cores = (_mean(speech, self.amid) > self.sure) | (
            quiet & (_mean(speech, self.alone) > self.sure)
        )
        found: Mask = (speech > self.likely) & widen(cores, self.reach)
        return found


class SpeechBandwidth(Step[Hertz], tag="speech-bandwidth"):
    """The bandwidth of the speech alone, which music beside a telephone call must not widen.

    Attributes:
        margin: Frames of pause on each side of speech that show the quiet level.
        narrow: A whole recording that is narrower than this needs no second look.
    """

    sounds: Sounds = field(default_factory=Sounds)
    bandwidth: Bandwidth = Bandwidth()
    margin: int = 50
    narrow: Hertz = FrontEnd.full_band

    def compute(self, analysis: Analysis) -> Hertz:
        whole = analysis[self.bandwidth]
        if whole < self.narrow:
            return whole
        pauses = widen(analysis.speech, self.margin) & (analysis[self.sounds][1] < 0.5)
        return self.bandwidth.measure(analysis.samples_of(analysis.speech | pauses), analysis.rate)


class MusicScreen(Step[Mask], tag="music-screen"):
    """The frames that remain without music and other sounds, for a detector that goes by level.

    It cuts only a long stretch without speech in which it is sure of another sound, so plain
    speech keeps every sample.

    Attributes:
        margin: Frames on each side of speech that always stay.
        shortest: Frames in the shortest stretch that is cut.
        sounding: Frames of that stretch that must hold the other sound.
    """

    detector: NetworkDetector = field(default_factory=NetworkDetector)
    margin: int = 10
    shortest: int = 100
    sounding: int = 30
    sure: float = 0.9

    def compute(self, analysis: Analysis) -> Mask:
        speech = widen(analysis[self.detector], self.margin)
        other = analysis[self.detector.sounds][1] > self.sure
        kept = np.ones(analysis.frame_count, bool)
        edges = np.flatnonzero(np.diff(speech, prepend=True, append=True))
        for first, end in edges.reshape(-1, 2):
            if end - first >= self.shortest and other[first:end].sum() >= self.sounding:
                kept[first:end] = False
        return kept


def _mean(values: Floats, reach: int) -> Floats:
    return moving_sum(values, reach) / moving_sum(np.ones(len(values)), reach)
