"""Pitch by the average magnitude difference function (AMDF), tracked by dynamic programming.

The AMDF, D(τ) = Σ |x[n] − x[n + τ]|, dips at every multiple of the period whether or not the
fundamental itself is in the signal, which suits telephone speech. Divided by its mean over lags
and squared, it is close to 1 − autocorrelation, so each dip is a parabola whose depth says how
aperiodic the frame is. The cheapest path through the dips, with a state for unvoiced frames, is
the track. Its costs take the form that Boersma (1993) gives them.
"""

import math
from functools import lru_cache
from typing import ClassVar

import numpy as np

from earwitness.base.jit import kernel
from earwitness.base.types import Floats, Hertz, Ints
from earwitness.features.analysis import Analysis, Step
from earwitness.features.spectrum import FRAME_RATE

_ORIGIN: Hertz = 60.0  # of the semitone scale
_RATE = 8000  # samples a second at which lags are tried
_HOP = _RATE // FRAME_RATE
_FIRST_LAG, _LAGS = 16, 120  # covers the range, in a multiple of the processor's vector width
_REACH = 3  # hops on each side of a frame that its window may touch
_CANDIDATES = 5

_Search = tuple[Hertz, Hertz, float]  # the lowest and highest pitch, and the cost of an octave


class Pitch(Step[Floats], tag="amdf-pitch"):
    """`track_pitch` of a recording. A dip costs its depth, which sets the scale of other costs."""

    costly: ClassVar[bool] = True

    lowest: Hertz = 60.0
    highest: Hertz = 450.0
    cutoff: Hertz = 1300.0  # of the low-pass filter
    silence: float = 0.05  # share of the loud hops' amplitude below which nothing is voiced
    unvoiced: float = 0.5  # cost of calling a frame unvoiced
    octave: float = 0.03  # cost of each octave downwards, as multiples of a period dip equally far
    jump: float = 0.7  # cost of each octave between neighbouring frames
    switch: float = 0.3  # cost of starting or ending a voiced run
    usual: float = 0.5  # octaves from the median pitch that cost nothing
    stray: float = 0.3  # cost of each octave beyond those
    clear: float = 0.2  # cost below which a frame's best dip is trusted ever more over the median

    def compute(self, analysis: Analysis) -> Floats:
        return track_pitch(analysis.samples, rate=analysis.rate, settings=self)


def track_pitch(samples: Floats, *, rate: int, settings: Pitch | None = None) -> Floats:
    """Fundamental frequency in Hz, 0 when unvoiced: (frames,), frame t centred on (t + ½) / 100 s.

    `rate` must be a multiple of 8000. The signal's level does not matter.
    """
    if rate % _RATE:
        raise ValueError(f"pitch needs a multiple of {_RATE} samples a second, not {rate}")
    settings = settings or Pitch()
    count = len(samples) // (rate // FRAME_RATE)
    signal, levels = _conditioned(samples, rate, count, settings.cutoff)
    octaves = np.zeros((count, _CANDIDATES), np.float32)
    costs = np.full(octaves.shape, np.inf, np.float32)
    search = float(settings.lowest), float(settings.highest), float(settings.octave)
    _find_dips(signal, _windows(), search, octaves, costs)
    costs += _quietness(levels, settings.silence)[:, None]
    moves = settings.unvoiced, settings.jump, settings.switch
    track = _cheapest_path(octaves, costs, *moves)
    if track.any():  # a whole run can be an octave out, which only the other runs reveal
        distance = np.abs(octaves - np.log2(np.median(track[track > 0])))
        doubt = np.minimum(costs[:, :1] / settings.clear, 1) ** 2
        costs = costs + settings.stray * doubt * np.maximum(distance - settings.usual, 0)
        track = _cheapest_path(octaves, costs, *moves)
    return track


def to_semitones(hertz: Floats) -> Floats:
    """Semitones above 60 Hz."""
    semitones: Floats = 12 * np.log2(hertz / _ORIGIN)
    return semitones


def to_hertz(semitones: Floats) -> Floats:
    hertz: Floats = _ORIGIN * np.exp2(semitones / 12)
    return hertz


def _conditioned(samples: Floats, rate: int, count: int, cutoff: Hertz) -> tuple[Floats, Floats]:
    """The low harmonics at 8 kHz and a steady level, padded, and each frame's former amplitude."""
    step, reach = rate // _RATE, 12 * rate // _RATE
    taps = np.sinc(2 * cutoff / rate * np.arange(-reach, reach + 1)) * np.hamming(2 * reach + 1)
    padded = np.pad(samples[: count * _HOP * step].astype(np.float32, copy=False), reach + step)
    signal = np.zeros((count + 2 * _REACH + 2) * _HOP, np.float32)
    body = signal[_REACH * _HOP :][: count * _HOP]
    for phase in range(step):
        phased = np.ascontiguousarray(padded[step + phase :: step])
        _add_filtered(phased, taps[phase::step].astype(np.float32), body)
    return signal, _flatten_level(body.reshape(count, _HOP))


def _quietness(levels: Floats, silence: float) -> Floats:
    """Cost of voicing each frame, which grows as it nears silence."""
    if not levels.any():
        return np.full(len(levels), np.inf, np.float32)
    loud = levels @ levels / levels.sum()  # a mean that silence, however long, does not lower
    cost: Floats = np.maximum(2 - levels / (silence * loud), 0)
    return cost


@lru_cache(maxsize=1)
def _windows() -> Floats:
    """Weight of each nearby hop's differences, (hops, lags).

    A pair of samples lies half a lag after its first, so each lag has a window of its own.
    """
    lags = _FIRST_LAG + np.arange(_LAGS)
    distance = np.arange(-_REACH, _REACH + 1)[:, None] * _HOP + lags / 2
    weights = np.cos(np.pi / 2 * np.clip(distance / (2.5 * _HOP), -1, 1)) ** 2
    return np.asarray(weights / weights.sum(axis=0), np.float32)


@kernel
def _add_filtered(samples: Floats, taps: Floats, out: Floats) -> None:
    for start in range(0, len(out), 2048):
        block = out[start : start + 2048]
        for k in range(len(taps)):
            shifted, tap = samples[start + k :], taps[k]
            for n in range(len(block)):
                block[n] += tap * shifted[n]


@kernel
def _flatten_level(hops: Floats) -> Floats:
    """Divide by the envelope, since a change of level fills the dips. Returns the envelope."""
    count = len(hops)
    sums, levels = np.zeros(count + 2, np.float32), np.empty(count, np.float32)
    for t in range(count):
        row, total = hops[t], np.float32(0)
        for n in range(_HOP):
            total += abs(row[n])
        sums[t + 1] = total
    for t in range(count):
        levels[t] = (sums[t] + sums[t + 1] + sums[t + 2]) / np.float32(3 * _HOP)
    for t in range(count):
        row = hops[t]
        first = (levels[max(t - 1, 0)] + levels[t]) / np.float32(2) + np.float32(1e-20)
        last = (levels[min(t + 1, count - 1)] + levels[t]) / np.float32(2) + np.float32(1e-20)
        slope = (last - first) / np.float32(_HOP)
        for n in range(_HOP):
            row[n] /= first + slope * np.float32(n)
    return levels


@kernel
def _find_dips(
    signal: Floats, windows: Floats, search: _Search, octaves: Floats, costs: Floats
) -> None:
    """Each hop's differences are summed once, and shared by the frames around it."""
    span = len(windows)
    recent, amdf = np.zeros((span, _LAGS), np.float32), np.empty(_LAGS, np.float32)
    dips = np.empty(_LAGS, np.uint32)
    for hop in range(len(costs) + span - 1):
        _differences(signal[hop * _HOP :], recent[hop % span])
        t = hop - span + 1
        if t < 0:
            continue
        amdf[:] = 0
        for k in range(span):
            row, window = recent[(t + k) % span], windows[k]
            for i in range(len(amdf)):
                amdf[i] += window[i] * row[i]
        _keep_deepest(amdf, search, dips, octaves[t], costs[t])


@kernel
def _differences(signal: Floats, out: Floats) -> None:
    """One hop's AMDF. Every second sample is enough, after the low-pass filter."""
    out[:] = 0
    for n in range(0, _HOP, 8):
        a, b, c, d = signal[n], signal[n + 2], signal[n + 4], signal[n + 6]
        later = signal[n + _FIRST_LAG :]
        for i in range(len(out)):
            near = abs(a - later[i]) + abs(b - later[i + 2])
            out[i] += near + abs(c - later[i + 4]) + abs(d - later[i + 6])


@kernel
def _keep_deepest(
    amdf: Floats, search: _Search, dips: Ints, octaves: Floats, costs: Floats
) -> None:
    """Write the cheapest dips as log₂ Hz and their costs, in order of cost."""
    lowest, highest, downwards = search
    mean, top = np.float32(1e-20), math.log2(highest)
    for i in range(len(amdf)):
        mean += amdf[i] / np.float32(_LAGS)
    count, bar = np.uint64(0), np.float32(0.9) * mean
    for i in range(len(amdf) - 2):
        dips[count] = i
        count += np.uint64((amdf[i + 1] < min(amdf[i], bar)) & (amdf[i + 1] <= amdf[i + 2]))
    for i in dips[:count]:
        left, low = (amdf[i] / mean) ** 2, (amdf[i + 1] / mean) ** 2
        right = (amdf[i + 2] / mean) ** 2
        shift = (left - right) / (2 * (left + right - 2 * low) + 1e-9)
        depth = max(low - (left - right) * shift / 4, 0)
        hertz = _RATE / (_FIRST_LAG + i + 1 + shift)
        if depth >= costs[-1] or not lowest <= hertz <= highest:
            continue
        octave = math.log2(np.float32(hertz))
        cost, place = depth + downwards * (top - octave), len(costs) - 1
        if cost < costs[place]:
            while place > 0 and costs[place - 1] > cost:
                costs[place], octaves[place] = costs[place - 1], octaves[place - 1]
                place -= 1
            costs[place], octaves[place] = cost, octave


@kernel
def _cheapest_path(
    octaves: Floats, costs: Floats, rest: float, jump: float, switch: float
) -> Floats:
    """Viterbi over each frame's candidates and, last, the unvoiced state. Returns Hz."""
    count, unvoiced = len(costs), _CANDIDATES
    origins = np.empty((count + 1, unvoiced + 1), np.uint8)
    totals, following = np.full(unvoiced + 1, np.inf), np.empty(unvoiced + 1)
    totals[unvoiced] = 0
    for t in range(count + 1):
        best, origin = totals[unvoiced], unvoiced
        for j in range(unvoiced):
            if totals[j] + switch < best:
                best, origin = totals[j] + switch, j
        following[unvoiced], origins[t, unvoiced] = best + rest, origin
        for i in range(unvoiced if t < count else 0):
            best, origin = totals[unvoiced] + switch, unvoiced
            if t > 0 and costs[t, i] < np.inf:
                for j in range(unvoiced):
                    total = totals[j] + jump * abs(octaves[t, i] - octaves[t - 1, j])
                    if total < best:
                        best, origin = total, j
            following[i], origins[t, i] = best + costs[t, i], origin
        totals, following = following, totals
    track, state = np.zeros(count, np.float32), unvoiced
    for t in range(count - 1, -1, -1):
        state = origins[t + 1, state]
        if state != unvoiced:
            track[t] = np.exp2(octaves[t, state])
    return track
