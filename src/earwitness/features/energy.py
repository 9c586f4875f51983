"""The energy contour."""

from typing import ClassVar

import numpy as np

from earwitness.base.types import Floats, Seconds
from earwitness.features.analysis import Analysis, Step
from earwitness.features.spectrum import frame_view


class Energy(Step[Floats], tag="energy"):
    """Power under a Hamming window, in dB from its mean over the speech: (frames,)."""

    costly: ClassVar[bool] = True

    window: Seconds = 0.032  # two periods of the lowest voices, so that single pulses do not show

    def compute(self, analysis: Analysis) -> Floats:
        squares = frame_view(
            analysis.padded(self.window) ** 2, rate=analysis.rate, window=self.window
        )
        weights = np.hamming(squares.shape[1]) ** 2
        power = np.einsum("tn,n->t", squares, (weights / weights.sum()).astype(np.float32))
        decibels: Floats = 10 * np.log10(np.maximum(power, 1))
        speech = analysis.speech
        if speech.any():
            decibels -= decibels[speech].mean()
        return decibels
