"""Cepstra. LFCC and MFCC are settings of the one implementation here."""

from typing import Literal

import numpy as np

from earwitness.base.jit import kernel
from earwitness.base.types import Floats, Mask
from earwitness.features.analysis import Analysis, Spectrogram, Step
from earwitness.features.spectrum import Filterbank, Framing, filter_outputs, log_energy


def cosines(points: int, count: int) -> Floats:
    """The first basis functions of the DCT-II, of amplitude 1: (points, count)."""
    return np.cos(np.pi * np.outer(np.arange(points) + 0.5, np.arange(count)) / points)


def cepstra(log_outputs: Floats, *, count: int, lifter: int = 0) -> Floats:
    """Liftered cosine transform, as in HTK: (frames, filters) to (frames, c0 … c_count)."""
    filters, order = log_outputs.shape[1], np.arange(count + 1)
    basis = cosines(filters, count + 1)
    gain = 1 + lifter / 2 * np.sin(np.pi * order / lifter) if lifter else 1
    coefficients: Floats = log_outputs @ (np.sqrt(2 / filters) * basis * gain).astype(np.float32)
    return coefficients


def deltas(frames: Floats) -> Floats:
    """Regression slope over ±2 frames, repeating the first and last: same shape as `frames`."""
    slopes = np.empty(frames.shape, np.float32)
    _slopes(np.ascontiguousarray(frames, np.float32), slopes)
    return slopes


class LogFilterbank(Step[Floats]):
    """(frames, filters), shared by all cepstra with the same filters."""

    bank: Filterbank

    def compute(self, analysis: Analysis) -> Floats:
        power = analysis[Spectrogram(self.bank.framing)]
        return np.log(filter_outputs(power, rate=analysis.rate, bank=self.bank))


class Cepstra(Step[Floats], tag="cepstra"):
    """Cepstra and their deltas on every frame, normalised over the speech: (frames, dimensions).

    The columns are c1 … c_count, their deltas, then the delta of the log energy if asked for.

    Attributes:
        normalise: `mean` centres the static cepstra; `variance` gives every column zero mean and
            unit variance.
    """

    bank: Filterbank = Filterbank()
    count: int = 15
    lifter: int = 0
    delta_energy: bool = False
    normalise: Literal["none", "mean", "variance"] = "mean"

    def compute(self, analysis: Analysis) -> Floats:
        static = cepstra(analysis[LogFilterbank(self.bank)], count=self.count, lifter=self.lifter)
        if self.delta_energy:
            window = self.bank.framing.window
            static[:, 0] = log_energy(analysis.padded(window), rate=analysis.rate, window=window)
        slopes = deltas(static)
        frames = np.hstack([static[:, 1:], slopes[:, 1:], slopes[:, : int(self.delta_energy)]])
        if self.normalise != "none":
            scale = self.normalise == "variance"
            normalise(frames, analysis.speech, frames.shape[1] if scale else self.count, scale)
        return frames

    def speech_frames(self, analysis: Analysis) -> Floats:
        """The frames that remain once silence is removed."""
        return analysis[self][analysis.speech]


PAPER_LFCC = Cepstra(
    Filterbank(Framing(preemphasis=0.95), scale="linear"),
    count=16,
    delta_energy=True,
    normalise="variance",
)
"""The acoustic systems' features in El Hannani and Petrovska-Delacrétaz, section 2."""

PAPER_MFCC = Cepstra(Filterbank(), count=15, lifter=22, normalise="mean")
"""Their recognisers' features, section 3.1."""


@kernel
def _slopes(frames: Floats, out: Floats) -> None:
    last = len(frames) - 1
    for t in range(len(frames)):
        before, after = frames[max(t - 1, 0)], frames[min(t + 1, last)]
        earlier, later = frames[max(t - 2, 0)], frames[min(t + 2, last)]
        for d in range(frames.shape[1]):
            near, far = after[d] - before[d], later[d] - earlier[d]
            out[t, d] = (near + far + far) * np.float32(0.1)


@kernel
def normalise(frames: Floats, kept: Mask, columns: int, scale: bool) -> None:
    """Give the first columns zero mean, and unit variance if `scale`, over the kept frames."""
    mean, gain, count = np.zeros(columns), np.zeros(columns), 0
    for t in range(len(frames)):
        if kept[t]:
            count += 1
            for d in range(columns):
                value = np.float64(frames[t, d])
                mean[d] += value
                gain[d] += value * value
    if count == 0:
        return
    for d in range(columns):
        mean[d] /= count
        gain[d] = max(gain[d] / count - mean[d] * mean[d], 1e-8) ** -0.5 if scale else 1.0
    for t in range(len(frames)):
        for d in range(columns):
            frames[t, d] = (frames[t, d] - mean[d]) * gain[d]
