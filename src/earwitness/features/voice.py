"""Telling a voice from waves, fire, engines and other noise that rises and falls like speech."""

import numpy as np

from earwitness.base.types import Floats
from earwitness.features.analysis import Analysis
from earwitness.features.cepstra import LogFilterbank, cepstra
from earwitness.features.pitch import PITCH
from earwitness.features.spectrum import Filterbank
from earwitness.features.speech import SPEECH

_LEAST_VOICED = 0.05
_LEAST_MOVEMENT = 1.6  # speech has about 7, and 1 in 100 of its noisy excerpts under 3


def has_voice(analysis: Analysis) -> bool:
    """Whether the active frames have some pitch, and a spectrum that moves as formants do."""
    frames = np.flatnonzero(analysis[SPEECH])
    if not len(frames) or np.mean(analysis[PITCH][frames] > 0) < _LEAST_VOICED:
        return False
    shapes = cepstra(analysis[LogFilterbank(Filterbank())], count=8)[:, 2:]

    def around(offset: int) -> Floats:
        """The mean shape over 70 ms, which smooths away the flutter of noise."""
        places = frames[::4, None] + offset + np.arange(-3, 4)
        mean: Floats = shapes.take(places, axis=0, mode="clip").mean(axis=1)
        return mean

    return bool(np.sum((around(5) - around(-5)) ** 2, axis=1).mean() >= _LEAST_MOVEMENT)
