"""Speech on one channel that is only a fainter copy of another channel's."""

from collections.abc import Sequence

import numpy as np

from earwitness.audio.reader import RATE
from earwitness.base.types import Floats, Ints, Mask
from earwitness.features.spectrum import FRAME_RATE

_DELAYS = range(0, 32, 2)  # frames by which a line's echo may lag
_ALIKE = 0.55  # correlation between two spectrograms of one sound


def copied(
    channel: int, bounds: Ints, samples: Sequence[Floats], filters: Sequence[Floats]
) -> Mask:
    """Which of a channel's segments another channel has louder.

    `samples` and `filters`, the log filter outputs, are those of every channel.
    """
    hop, found = RATE // FRAME_RATE, np.zeros(len(bounds), bool)
    for index, (first, end) in enumerate(bounds):
        powers = [each[first * hop : end * hop].var() for each in samples]
        own = _pattern(filters[channel][first:end])
        found[index] = any(
            own @ _pattern(filters[other][first - delay : end - delay]) > _ALIKE
            for other in range(len(samples))
            if (powers[other], -other) > (powers[channel], -channel)
            for delay in _DELAYS
            if delay <= first
        )
    return found


def _pattern(filters: Floats) -> Floats:
    """A spectrogram without its line's colour or its loudness, as a unit vector."""
    pattern = filters - filters.mean(axis=0)
    pattern -= pattern.mean(axis=1, keepdims=True)
    unit: Floats = pattern.ravel() / (np.linalg.norm(pattern) + 1e-9)
    return unit
