"""Speech activity detection.

Speech rises and falls with its syllables, so a frame counts when it stands clear of the level
that the recording keeps returning to around it. Steady sounds never do, however loud; beeps and
ring tones do, and are told apart by their line spectra.
"""

import numpy as np

from earwitness.base.jit import kernel
from earwitness.base.types import Floats, Mask
from earwitness.features.analysis import Analysis, Spectrogram, Step
from earwitness.features.spectrum import FRAME_RATE

_BAND = (200.0, 3600.0)
_FLOOR_REACH = 150  # frames on each side in which the level must dip
_SHORTEST = 5  # frames; anything briefer is a click
_TONE_REACH, _TONE_SHARE = 50, 0.93
_SOFT_REACH, _SOFT_MARGIN = 10, 2.5  # frames from speech; dB above the noise floor


class Level(Step[Floats]):
    """Level in the telephone band, in dB, smoothed over 50 ms: (frames,)."""

    def compute(self, analysis: Analysis) -> Floats:
        power = _moving_sum(_in_band(analysis).sum(axis=1), 2)
        level: Floats = 10 * np.log10(np.maximum(power, 1.0))
        return level


class NoiseFloor(Step[Floats]):
    """What is left of `Level` once every rise shorter than three seconds is cut off: (frames,)."""

    def compute(self, analysis: Analysis) -> Floats:
        return -_moving_minimum(-_moving_minimum(analysis[LEVEL], _FLOOR_REACH), _FLOOR_REACH)


class SpeechDetector(Step[Mask]):
    """Which frames hold speech: (frames,).

    Attributes:
        margin: dB above the noise floor that speech must reach.
        depth: dB below the recording's loud speech at which a sound no longer counts.
    """

    margin: float = 6.0
    depth: float = 35.0

    def compute(self, analysis: Analysis) -> Mask:
        level = analysis[LEVEL]
        active = level > analysis[NOISE_FLOOR] + self.margin
        active &= ~_tonal(_in_band(analysis), active)
        if active.any():
            active &= level > np.quantile(level[active], 0.9) - self.depth
        cores = _moving_sum(active, _SHORTEST) > 2 * _SHORTEST - 2
        return active & widen(cores, FRAME_RATE // 4)


class Audible(Step[Mask]):
    """The speech, with the soft sounds beside it that noise nearly hides: (frames,)."""

    def compute(self, analysis: Analysis) -> Mask:
        clear = analysis[LEVEL] > analysis[NOISE_FLOOR] + _SOFT_MARGIN
        return widen(analysis[SPEECH], _SOFT_REACH) & clear


LEVEL, NOISE_FLOOR, SPEECH, AUDIBLE = Level(), NoiseFloor(), SpeechDetector(), Audible()
_SPECTROGRAM = Spectrogram()


def widen(frames: Mask, reach: int) -> Mask:
    """The frames within `reach` of a chosen one."""
    return _moving_sum(frames, reach) > 0.5


def _in_band(analysis: Analysis) -> Floats:
    power = analysis[_SPECTROGRAM]
    low, high = (round(hertz * 2 * (power.shape[1] - 1) / analysis.rate) for hertz in _BAND)
    return power[:, low:high]


def _tonal(power: Floats, active: Mask) -> Mask:
    """Frames around which the active ones have nearly all their power in one or two lines."""
    total = power.sum(axis=1)
    sounding = active & (total > 0.15 * _moving_sum(total, 2))  # not a beep's fading edge
    shares = _moving_sum(_line_shares(power, sounding), _TONE_REACH)
    tonal: Mask = shares > _TONE_SHARE * _moving_sum(sounding, _TONE_REACH)
    return tonal


def _moving_sum(values: Floats | Mask, reach: int) -> Floats:
    if not len(values):
        return np.zeros(0)
    return np.convolve(values.astype(np.float64), np.ones(2 * reach + 1))[reach:-reach]


@kernel
def _moving_minimum(values: Floats, reach: int) -> Floats:
    least, best = np.empty(len(values)), -1
    for t in range(len(values)):
        first, last = max(t - reach, 0), min(t + reach, len(values) - 1)
        if best < first:
            best = first
            for i in range(first, last):
                if values[i] <= values[best]:
                    best = i
        if values[last] <= values[best]:
            best = last
        least[t] = values[best]
    return least


@kernel
def _line_shares(power: Floats, active: Mask) -> Floats:
    """Share of each active frame's power within three bins of its two highest peaks."""
    shares, bins = np.zeros(len(power)), power.shape[1]
    for t in range(len(power)):
        if not active[t]:
            continue
        row, first, second, highest = power[t], 0, 0, np.float32(0)
        for k in range(bins):
            if row[k] > highest:
                first, highest = k, row[k]
        highest, total, lines = np.float32(0), np.float32(1e-9), np.float32(0)
        for k in range(bins):
            total += row[k]
            if row[k] > highest and abs(k - first) > 3:
                second, highest = k, row[k]
        for k in range(bins):
            lines += row[k] if abs(k - first) <= 3 or abs(k - second) <= 3 else np.float32(0)
        shares[t] = lines / total
    return shares
