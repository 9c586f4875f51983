"""Signals whose pitch and syllables are known exactly."""

import numpy as np
from voices import analyse_by_level

from earwitness.units.segmentation import Segmentation, Segmenter


def hum(first=120.0, last=120.0, syllables=8, rate=8000):
    """Half a second of silence, a glide that swells four times a second, and silence again."""
    time = np.arange(syllables * rate // 4) / rate
    phase = 2 * np.pi * np.cumsum(np.geomspace(first, last, len(time))) / rate
    voice = sum(np.sin(k * phase) / k for k in range(1, 9)) * (1.5 - np.cos(8 * np.pi * time))
    return analyse_by_level(lambda: np.pad(voice, rate // 2), rate)


class GivenPhones(Segmenter):
    """Phones of 100 ms each, from a text such as `s aa . t`, where a dot is a pause."""

    names: tuple[str, ...] = ("aa", "iy", "s", "t")
    text: str = ""

    def compute(self, analysis):
        phones = np.array(self.text.split(), str)
        places = np.flatnonzero(phones != ".")
        labels = np.array([self.names.index(name) for name in phones[places]], int)
        return Segmentation(labels, 10 * places, np.tile([3, 3, 4], (len(places), 1)))

    def train(self, data):
        return self
