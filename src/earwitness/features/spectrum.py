"""Short-time power spectra and triangular filterbanks, with HTK's and Kaldi's conventions."""

from functools import lru_cache
from typing import Literal

import numpy as np
import scipy.fft

from earwitness.base.jit import kernel
from earwitness.base.stored import Stored
from earwitness.base.types import Floats, Hertz, Seconds

FRAME_RATE = 100
"""Frames a second, for every kind of feature."""

_BLOCK = 768  # frames: few enough to stay in the processor's cache, and each block takes the GIL


class Framing(Stored, tag="framing"):
    """How a frame is prepared for the Fourier transform."""

    window: Seconds = 0.020
    taper: Literal["hamming", "povey"] = "hamming"
    preemphasis: float = 0.97
    remove_dc: bool = False


class Filterbank(Stored, tag="filterbank"):
    """Triangular filters whose corners are evenly spaced, on `scale`, from `low` to `high`.

    Attributes:
        power: Filter the power spectrum rather than the magnitude.
        floor: Least filter output before the logarithm. HTK's 1.0 suits 16-bit amplitudes.
        trim_edges: Leave out the bins nearest to `low` and `high`, as HTK does.
        warp: HTK's vocal-tract warp as (factor, lower cut-off, upper cut-off).
    """

    framing: Framing = Framing()
    filters: int = 24
    low: Hertz = 300.0
    high: Hertz = 3400.0
    scale: Literal["mel", "linear"] = "mel"
    power: bool = False
    floor: float = 1.0
    trim_edges: bool = True
    warp: tuple[float, Hertz, Hertz] | None = None


def frame_view(samples: Floats, *, rate: int, window: Seconds) -> Floats:
    """Every whole frame of a signal, without copying: (frames, samples a frame)."""
    width = round(window * rate)
    if len(samples) < width:
        return np.empty((0, width), samples.dtype)
    return np.lib.stride_tricks.sliding_window_view(samples, width)[:: rate // FRAME_RATE]


def power_spectrum(samples: Floats, *, rate: int, framing: Framing) -> Floats:
    """Power in each bin of each whole frame, padded to a power of two: (frames, bins)."""
    samples = np.ascontiguousarray(samples, np.float32)
    count, width = frame_view(samples, rate=rate, window=framing.window).shape
    size, hop = 1 << (width - 1).bit_length(), rate // FRAME_RATE
    taper = np.hamming(width) if framing.taper == "hamming" else np.hanning(width) ** 0.85
    taper, emphasis = taper.astype(np.float32), np.float32(framing.preemphasis)
    power = np.empty((count, size // 2 + 1), np.float32)
    buffer = np.zeros((_BLOCK, size), np.float32)
    for start in range(0, count, _BLOCK):
        block = buffer[: count - start]
        _prepare(samples[start * hop :], hop, taper, emphasis, framing.remove_dc, block)
        parts = scipy.fft.rfft(block).view(np.float32)
        _square(parts.ravel(), power[start : start + _BLOCK].ravel())
    return power


def filter_outputs(power: Floats, *, rate: int, bank: Filterbank) -> Floats:
    """Each filter's output, floored: (frames, bins) to (frames, filters)."""
    outputs = (power if bank.power else np.sqrt(power)) @ _weights(bank, rate, power.shape[1])
    np.maximum(outputs, bank.floor, out=outputs)
    return outputs


def log_filterbank(samples: Floats, *, rate: int, bank: Filterbank) -> Floats:
    """Log filterbank outputs of each whole frame of a signal: (frames, filters)."""
    power = power_spectrum(samples, rate=rate, framing=bank.framing)
    return np.log(filter_outputs(power, rate=rate, bank=bank))


def log_energy(samples: Floats, *, rate: int, window: Seconds) -> Floats:
    """Natural logarithm of each whole frame's raw energy, floored at 1: (frames,)."""
    frames = frame_view(samples, rate=rate, window=window)
    energy: Floats = np.log(np.maximum(np.einsum("tn,tn->t", frames, frames), 1))
    return energy


@lru_cache(maxsize=64)
def _weights(bank: Filterbank, rate: int, bins: int) -> Floats:
    def scaled(hertz: Floats) -> Floats:
        return 1127 * np.log1p(hertz / 700) if bank.scale == "mel" else hertz

    hertz = np.linspace(0, rate / 2, bins)
    low, high = scaled(np.array([bank.low, bank.high]))
    corners = np.linspace(low, high, bank.filters + 2)
    if bank.warp:
        factor, lower, upper = bank.warp
        knees = np.array([lower, upper]) * 2 / (1 + 1 / factor)
        plain = 700 * np.expm1(corners / 1127) if bank.scale == "mel" else corners
        ends = [bank.low, *knees / factor, bank.high]
        corners = scaled(np.interp(plain, [bank.low, *knees, bank.high], ends))
    position = scaled(hertz)[:, None]
    rising = (position - corners[:-2]) / np.diff(corners)[:-1]
    falling = (corners[2:] - position) / np.diff(corners)[1:]
    weights: Floats = np.clip(np.minimum(rising, falling), 0, None).astype(np.float32)
    if bank.trim_edges:
        weights[: int(bank.low / hertz[1] + 1.5)] = 0
        weights[int(bank.high / hertz[1] + 0.5) :] = 0
    return weights


@kernel
def _prepare(
    samples: Floats, hop: int, taper: Floats, emphasis: np.float32, remove_dc: bool, out: Floats
) -> None:
    width = len(taper)
    for t in range(len(out)):
        frame, row = samples[t * hop : t * hop + width], out[t]
        offset = np.float32(0)
        if remove_dc:
            for n in range(width):
                offset += frame[n]
            offset = (offset - emphasis * offset) / np.float32(width)
        row[0] = (frame[0] - emphasis * frame[0] - offset) * taper[0]
        for n in range(width - 1):
            row[n + 1] = (frame[n + 1] - emphasis * frame[n] - offset) * taper[n + 1]


@kernel
def _square(parts: Floats, out: Floats) -> None:
    for i in range(len(out)):
        out[i] = parts[2 * i] * parts[2 * i] + parts[2 * i + 1] * parts[2 * i + 1]
