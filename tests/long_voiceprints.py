"""A voiceprint with arrays long enough to be rounded, which no tiny model makes."""

import numpy as np

from earwitness.model.voiceprint import Speaker
from earwitness.stats.adaptation import Moments
from earwitness.systems.scorers.cosine import Point


def long_voiceprints():
    counts, waves = np.arange(128, dtype="f4"), np.sin(np.arange(8192.0) ** 2).astype("f4")
    sums = waves.reshape(128, -1) * np.sqrt(counts[:, None])
    parts = {"moments": Moments(counts, sums), "point": Point(waves / 64, 0.0, 1.0, 1.0)}
    return (Speaker({"telephone": parts}, {}, 1),)
