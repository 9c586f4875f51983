"""Whether a recording holds a voice at all, and if so its quality."""

from typing import ClassVar

import numpy as np

from earwitness.base.types import Floats
from earwitness.features.analysis import Analysis, Step
from earwitness.features.cepstra import LogFilterbank, cepstra
from earwitness.features.quality import Quality
from earwitness.features.spectrum import FRAME_RATE, Filterbank
from earwitness.voices.speech import NoiseFloor


class Assessment(Step[Quality], tag="assessment"):
    """A recording's `Quality`."""

    costly: ClassVar[bool] = True

    floor: NoiseFloor = NoiseFloor()
    cleanest: float = 60.0  # dB; gated or digital silence would otherwise give any ratio at all

    def compute(self, analysis: Analysis) -> Quality:
        if not self._has_voice(analysis):
            return Quality(0.0, 0.0, 0.0)
        clearance = (analysis[self.floor.level] - analysis[self.floor])[analysis.speech]
        snr = min(float(np.quantile(clearance, 0.75)), self.cleanest)
        return Quality(len(clearance) / FRAME_RATE, snr, analysis.bandwidth)

    def _has_voice(self, analysis: Analysis) -> bool:
        return bool(analysis.speech.any())


class WaryAssessment(Assessment, tag="wary-assessment"):
    """For a detector that goes by level: waves, fire and engines rise and fall as speech does."""

    bank: Filterbank = Filterbank()
    least_voiced: float = 0.05  # share of the speech
    least_movement: float = 1.6  # speech has about 7, and 1 in 100 of its noisy excerpts under 3

    def _has_voice(self, analysis: Analysis) -> bool:
        """Whether the active frames have some pitch, and a spectrum that moves as formants do."""
        frames = np.flatnonzero(analysis.speech)
        if not len(frames) or np.mean(analysis.pitch[frames] > 0) < self.least_voiced:
            return False
        shapes = cepstra(analysis[LogFilterbank(self.bank)], count=8)[:, 2:]

        def around(offset: int) -> Floats:
            """The mean shape over 70 ms, which smooths away the flutter of noise."""
            places = frames[::4, None] + offset + np.arange(-3, 4)
            mean: Floats = shapes.take(places, axis=0, mode="clip").mean(axis=1)
            return mean

        return bool(np.sum((around(5) - around(-5)) ** 2, axis=1).mean() >= self.least_movement)
