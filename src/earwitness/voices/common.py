"""Audio that two recordings both contain, such as a recorded prompt or a jingle.

Landmarks propose where the two may line up, and the phase of the wave decides. A person can say a
sentence again with the same spectrum, but not with each pulse of the voice in the same place.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy.fft

from earwitness.audio.source import Signal, Source, Spans, merge_spans
from earwitness.base.types import Floats, Seconds
from earwitness.voices.sketch import FRAME, HOP, WIDTH, Sketch, Spectra

# Lengths are in frames of 16 ms.
_WINDOW = 128  # is given one offset to try
_MARGIN = 64  # is examined to either side of a window
_NEAR, _FAR = 12, 80  # frames this far from one tell how the line turns its phase
_GAP = 40  # between common stretches is common too
_VOTES = 6  # landmarks that must agree on an offset
_AGREEMENT = 0.18  # above which a frame counts for a stretch, and below which against it
_PROOF = 10.0  # the sum of those counts that makes a stretch common
# Different speech over one piece of music agrees in phase too, but not in its rise and fall.
_ALIKE, _COPY = 0.6, 0.9  # correlations of loudness: of a common stretch, and of a whole copy
_OWN_SOUND: Seconds = 0.3  # that a recording may have and still be wholly in the other


@dataclass(frozen=True)
class Common:
    """What two recordings share.

    Attributes:
        spans: The stretches of each that the other also holds, in seconds of the audio as read.
        contained: For each, whether it has no sound but those stretches.
    """

    spans: tuple[Spans, Spans] = ((), ())
    contained: tuple[bool, bool] = (False, False)


def find_common(a: Source | Signal | Sketch, b: Source | Signal | Sketch) -> Common:
    """Find what both hold. For samples that are already decoded, pass `Sketch.of(pieces)`."""
    first, second = (each if isinstance(each, Sketch) else Sketch.read(each) for each in (a, b))
    in_first, in_second = np.zeros(len(first), np.float32), np.zeros(len(second), np.float32)
    # Each side asks in turn, since either may hold the common audio more than once.
    _mark(first, second, in_first, in_second)
    _mark(second, first, in_second, in_first)
    if not (in_first.any() and in_second.any()):
        return Common()
    one, other = _outcome(first, in_first), _outcome(second, in_second)
    return Common((one[0], other[0]), (one[1], other[1]))


def _mark(own: Sketch, other: Sketch, in_own: Floats, in_other: Floats) -> None:
    """Give frames of `own` that are in `other`, and their twins, their stretch's correlation."""
    for proposal in _proposals(own, other):
        waiting, seen = [proposal], set()
        while waiting:
            window, offset = waiting.pop()
            if window in seen or in_own[window * _WINDOW : (window + 1) * _WINDOW].all():
                continue
            seen.add(window)
            start = window * _WINDOW - _MARGIN
            counts, levels, offset = _examine(own, other, start, offset)
            shift = round(offset / HOP)
            for low, high in _stretches(counts):
                if (alike := _correlation(levels[:, low:high])) < _ALIKE:
                    continue
                for marks, origin in ((in_own, start), (in_other, start + shift)):
                    stretch = marks[max(origin + low, 0) : max(origin + high, 0)]
                    np.maximum(stretch, alike, out=stretch)
                # What is common may go on where too few landmarks came through.
                if low < _MARGIN + _GAP and window > 0:
                    waiting.append((window - 1, offset))
                if high > _MARGIN + _WINDOW - _GAP:
                    waiting.append((window + 1, offset))


def _proposals(own: Sketch, other: Sketch) -> Iterator[tuple[int, int]]:
    """Windows of `own`, each with the offset into `other`, in samples, that most landmarks give."""
    for window, start in enumerate(range(0, len(own), _WINDOW)):
        frames, codes = own.landmarks(start - _MARGIN, start + _WINDOW + _MARGIN)
        which, found = other.find(codes)
        offsets = np.sort(found - frames[which])
        votes = np.searchsorted(offsets, offsets + 2) - np.arange(len(offsets))
        if votes.max(initial=0) >= _VOTES:
            best = votes.argmax()
            yield window, round(HOP * offsets[best : best + votes[best]].mean())


def _examine(own: Sketch, other: Sketch, start: int, offset: int) -> tuple[Floats, Floats, int]:
    """What each frame from `start` counts for, both sides' levels, and the offset made exact."""
    frames = _WINDOW + 2 * _MARGIN
    first, level = _levelled(own.spectra(start * HOP, frames))
    second, _ = _levelled(other.spectra(start * HOP + offset, frames))
    lag = int(np.abs(scipy.fft.ifft((second * first.conj()).sum(axis=0), WIDTH)).argmax())
    offset += (lag + WIDTH // 2) % WIDTH - WIDTH // 2
    second, other_level = _levelled(other.spectra(start * HOP + offset, frames))
    levels = np.stack([level, other_level])
    weights = np.clip(4 * levels.max(axis=0), 0.1, 1)  # low in the pauses of both
    return weights * (_agreement(first, second) - _AGREEMENT), levels, offset


def _levelled(spectra: Spectra) -> tuple[Spectra, Floats]:
    """Spectra with each frame at unit length, and each frame's level as a share of the highest.

    Taking the root of each magnitude keeps one strong harmonic, or a hum, from deciding alone.
    """
    sizes = np.abs(spectra) + np.float32(1e-12)
    total = sizes.sum(axis=1)
    return spectra * (1 / np.sqrt(sizes * total[:, None])), total / total.max()


def _agreement(first: Spectra, second: Spectra) -> Floats:
    """Each frame's cosine between the two, once the phase that their lines add is taken out.

    That phase is estimated from other syllables, never from the frame's own neighbours, so the
    mean is zero for different utterances, even where one vowel happens to line up.
    """
    cross = second * first.conj()
    sums = np.cumsum(np.pad(cross, ((_FAR + 1, _FAR), (1, 1))), axis=0)

    def up_to(distance: int) -> Spectra:
        return sums[_FAR + 1 + distance :][: len(cross)]

    line = up_to(_FAR - 1) - up_to(_NEAR - 1) + up_to(-_NEAR) - up_to(-_FAR)
    line = line[:, :-2] + line[:, 1:-1] + line[:, 2:]
    agreement: Floats = ((cross * line.conj()).real / (np.abs(line) + 1e-4)).sum(axis=1)
    return agreement


def _correlation(levels: Floats) -> float:
    """Of the loudness in (2, frames) levels."""
    first, second = (loudness := np.sqrt(levels)) - loudness.mean(axis=1, keepdims=True)
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-12))


def _stretches(counts: Floats) -> Iterator[tuple[int, int]]:
    """The run of frames with the greatest sum, if that is proof enough, then those beside it."""
    parts = [(0, len(counts))]
    while parts:
        start, end = parts.pop()
        sums = np.concatenate([[0], np.cumsum(counts[start:end])])
        high = int((sums - np.minimum.accumulate(sums)).argmax())
        low = int(sums[: high + 1].argmin())
        if sums[high] - sums[low] >= _PROOF:
            yield start + low, start + high
            parts += [(start, start + low), (start + high, end)]


def _outcome(sketch: Sketch, marks: Floats) -> tuple[Spans, bool]:
    """The marked frames as spans, without short gaps, and whether they are all the sound."""
    edges = np.flatnonzero(np.diff(marks > 0, prepend=False, append=False)).reshape(-1, 2)
    joined = merge_spans((low, high + _GAP) for low, high in edges.tolist())
    floor, loud = np.quantile(sketch.power, [0.1, 0.95])
    # Sound is 10 dB over the noise and within 40 dB of the loud frames, or else is nearly as loud.
    own = sketch.power > min(max(10 * floor, loud / 1e4), loud / 10)
    for low, high in joined:
        own[int(low) : int(high) - _GAP] = False
    spans = tuple(
        (low * FRAME, min((high - _GAP) * FRAME, sketch.duration)) for low, high in joined
    )
    return spans, bool(own.sum() * FRAME <= _OWN_SOUND and marks[marks > 0].mean() >= _COPY)
