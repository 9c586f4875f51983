"""Levels, noise floors, and the speech detector that goes by them alone.

Speech rises and falls with its syllables, so a frame counts when it stands clear of the level
that the recording keeps returning to around it. Steady sounds never do, however loud; beeps and
ring tones do, and are told apart by their line spectra.
"""

import numpy as np

from earwitness.base.jit import kernel
from earwitness.base.types import Floats, Hertz, Mask
from earwitness.features.analysis import Analysis, Spectrogram, Step
from earwitness.features.spectrum import Framing


class Level(Step[Floats], tag="level"):
    """Level in the telephone band, in dB, smoothed over 50 ms: (frames,)."""

    framing: Framing = Framing()
    band: tuple[Hertz, Hertz] = (200.0, 3600.0)

    def compute(self, analysis: Analysis) -> Floats:
        power = moving_sum(self.in_band(analysis).sum(axis=1), 2)
        level: Floats = 10 * np.log10(np.maximum(power, 1.0))
        return level

    def in_band(self, analysis: Analysis) -> Floats:
        power = analysis[Spectrogram(self.framing)]
        low, high = (round(hertz * 2 * (power.shape[1] - 1) / analysis.rate) for hertz in self.band)
        return power[:, low:high]


class NoiseFloor(Step[Floats], tag="noise-floor"):
    """What is left of the level once every brief rise is cut off: (frames,)."""

    level: Level = Level()
    reach: int = 150  # frames on each side in which the level must dip

    def compute(self, analysis: Analysis) -> Floats:
        return -_moving_minimum(-_moving_minimum(analysis[self.level], self.reach), self.reach)

    def cleared(self, analysis: Analysis, margin: float) -> Mask:
        """The frames that stand so many dB above it."""
        return analysis[self.level] > analysis[self] + margin


class LevelDetector(Step[Mask], tag="level-detector"):
    """Which frames hold speech: (frames,)."""

    floor: NoiseFloor = NoiseFloor()
    margin: float = 6.0  # dB above the noise floor that speech must reach
    depth: float = 35.0  # dB below the recording's loud speech at which a sound no longer counts
    shortest: int = 5  # frames to each side; anything briefer is a click
    reach: int = 25  # frames from a longer sound within which brief ones count too
    tone_reach: int = 50  # frames to each side over which a tone is judged
    tone_share: float = 0.93  # of the power, in two lines, that makes one

    def compute(self, analysis: Analysis) -> Mask:
        level, active = analysis[self.floor.level], self.floor.cleared(analysis, self.margin)
        active &= ~self._tonal(self.floor.level.in_band(analysis), active)
        if active.any():
            active &= level > np.quantile(level[active], 0.9) - self.depth
        cores = moving_sum(active, self.shortest) > 2 * self.shortest - 2
        return active & widen(cores, self.reach)

    def _tonal(self, power: Floats, active: Mask) -> Mask:
        """Frames around which the active ones have nearly all their power in one or two lines."""
        total = power.sum(axis=1)
        sounding = active & (total > 0.15 * moving_sum(total, 2))  # not a beep's fading edge
        shares = moving_sum(_line_shares(power, sounding), self.tone_reach)
        tonal: Mask = shares > self.tone_share * moving_sum(sounding, self.tone_reach)
        return tonal


class Audible(Step[Mask], tag="audible"):
    """The speech, with the soft sounds beside it that noise nearly hides: (frames,)."""

    floor: NoiseFloor = NoiseFloor()
    reach: int = 10  # frames from speech
    margin: float = 2.5  # dB above the noise floor

    def compute(self, analysis: Analysis) -> Mask:
        return widen(analysis.speech, self.reach) & self.floor.cleared(analysis, self.margin)


def widen(frames: Mask, reach: int) -> Mask:
    """The frames within `reach` of a chosen one."""
    return moving_sum(frames, reach) > 0.5


def moving_sum(values: Floats | Mask, reach: int) -> Floats:
    """The sum over `reach` frames to each side."""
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
