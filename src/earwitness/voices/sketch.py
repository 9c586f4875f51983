"""A small stand-in for a recording, by which its audio can be recognised in another.

The landmarks follow A. Wang, "An industrial-strength audio search algorithm", ISMIR 2003.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.fft
import soxr
from numpy.typing import NDArray

from earwitness.audio import reader
from earwitness.audio.source import Signal, Source
from earwitness.base.types import Floats, Ints, Seconds

RATE = 4000
"""Codecs keep the shape of the wave best under 2 kHz, and every line carries that band."""
HOP, WIDTH = 64, 256
FRAME: Seconds = HOP / RATE
BINS = slice(13, 116)  # 200 to 1800 Hz

Spectra = NDArray[np.complex64]

_TAPER = np.hanning(WIDTH).astype(np.float32)
_GROUP, _PEAKS = 16, 8  # the strongest 8 peaks of every 16 frames are kept
_CLEAR = (3, 2)  # frames and bins, to either side, that a peak must top
_FAN = 8  # each peak is paired with this many that follow it
_BLOCK = 256 * _GROUP
_CROWD = 64  # a landmark that a recording has more often than this tells little


@dataclass(frozen=True, eq=False)
class Sketch:
    """A recording's lowest 2 kHz in eight bits: 15 MB an hour, and 20 MB more once searched.

    Attributes:
        codes: (frames, HOP) samples, each frame scaled to fill the eight bits.
        gains: (frames,) factors that undo the scaling.
    """

    codes: NDArray[np.int8]
    gains: Floats
    duration: Seconds

    @classmethod
    def read(cls, audio: Source | Signal) -> Sketch:
        return cls.of(reader.read_pieces(audio, seconds=60))

    @classmethod
    def of(cls, pieces: Iterable[Floats]) -> Sketch:
        """The sketch of 16 kHz float32 samples, given as consecutive pieces of any size."""
        codes, gains, left, count = [], [], np.empty(0, np.float32), 0
        for samples, last in _lowered(pieces):
            count += len(samples)
            left = np.concatenate([left, samples, np.zeros(HOP - 1 if last else 0, np.float32)])
            whole, left = np.split(left, [len(left) // HOP * HOP])
            frames = whole.reshape(-1, HOP)
            gains.append(np.abs(frames).max(axis=1) / np.float32(127) + np.float32(1e-20))
            codes.append(np.rint(frames / gains[-1][:, None]).astype(np.int8))
        gain = np.concatenate(gains)
        return cls(np.concatenate(codes), gain / gain.max(initial=1e-10), count / RATE)

    def __len__(self) -> int:
        return len(self.gains)

    def spectra(self, start: int, frames: int) -> Spectra:
        """(frames, bins) from sample `start` on. There is silence before and after the audio."""
        start -= (WIDTH - HOP) // 2
        first, skip = divmod(start, HOP)
        rows = np.zeros((frames + WIDTH // HOP, HOP), np.float32)
        low, high = max(first, 0), min(first + len(rows), len(self))
        if low < high:
            rows[low - first : high - first] = self.codes[low:high] * self.gains[low:high, None]
        windows = np.lib.stride_tricks.sliding_window_view(rows.ravel()[skip:], WIDTH)
        spectra: Spectra = scipy.fft.rfft(windows[::HOP][:frames] * _TAPER)[:, BINS]
        return spectra

    @cached_property
    def _survey(self) -> tuple[Floats, Ints, Ints]:
        """Each frame's power, and the frame and code of each landmark, in order of time."""
        blocks = [self._survey_block(start) for start in range(0, max(len(self), 1), _BLOCK)]
        power, frames, codes = map(np.concatenate, zip(*blocks, strict=True))
        return power[: len(self)], frames, codes

    def _survey_block(self, start: int) -> tuple[Floats, Ints, Ints]:
        count = min(_BLOCK, -((start - len(self)) // _GROUP) * _GROUP) or _GROUP
        sizes = np.abs(self.spectra(start * HOP, count))
        frames, codes = _landmarks(*_peaks(sizes))
        return np.einsum("tf,tf->t", sizes, sizes), frames + np.int32(start), codes

    @property
    def power(self) -> Floats:
        return self._survey[0]

    def landmarks(self, start: int, end: int) -> tuple[Ints, Ints]:
        """The frame and the code of each landmark that begins in these frames."""
        _, frames, codes = self._survey
        low, high = np.searchsorted(frames, np.array([start, end], frames.dtype))
        return frames[low:high], codes[low:high]

    @cached_property
    def _index(self) -> tuple[Ints, Ints]:
        _, frames, codes = self._survey
        order = np.argsort(codes)
        return frames[order], codes[order]

    def find(self, codes: Ints) -> tuple[Ints, Ints]:
        """For each landmark here that is like one of `codes`: which one, and its frame here."""
        frames, known = self._index
        # A code's lowest bits are the time between its peaks, which may be a frame out.
        low, high = np.searchsorted(known, codes - 1), np.searchsorted(known, codes + 2)
        counts = np.where(high - low <= _CROWD, high - low, 0)
        which = np.repeat(np.arange(len(codes)), counts)
        return which, frames[np.arange(len(which)) + (low + counts - np.cumsum(counts))[which]]


def _lowered(pieces: Iterable[Floats]) -> Iterator[tuple[Floats, bool]]:
    """Runs of samples at `RATE`, and whether each is the last."""
    resampler = soxr.ResampleStream(reader.RATE, RATE, 1, quality="MQ")
    for piece in pieces:
        yield resampler.resample_chunk(np.ascontiguousarray(piece, np.float32)), False
    yield resampler.resample_chunk(np.empty(0, np.float32), last=True), True


def _peaks(sizes: Floats) -> tuple[Ints, Ints]:
    """The frame and bin of the strongest local peaks of (frames, bins), in order of time."""
    top = sizes
    for reach in _CLEAR:
        around, top = top, top.copy(order="K")
        for step in range(1, reach + 1):
            np.maximum(top[step:], around[:-step], out=top[step:])
            np.maximum(top[:-step], around[step:], out=top[:-step])
        top = top.T
    frames, bins = np.divmod(np.flatnonzero((sizes == top) & (sizes > 1e-6)), sizes.shape[1])
    # Speech falls by about 6 dB an octave, which would leave every peak to the lowest bins.
    strength, groups = sizes[frames, bins] * (bins + BINS.start), frames // _GROUP
    order = np.lexsort((-strength, groups))
    kept = np.sort(order[np.arange(len(order)) - np.searchsorted(groups, groups) < _PEAKS])
    return frames[kept].astype(np.int32), bins[kept].astype(np.int32)


def _landmarks(frames: Ints, bins: Ints) -> tuple[Ints, Ints]:
    """Pairs of peaks: the first's frame, and a code for the two bins and the time between."""
    first = np.repeat(np.arange(len(frames)), _FAN)
    second = first + np.tile(np.arange(1, _FAN + 1), len(frames))
    first, second = first[second < len(frames)], second[second < len(frames)]
    apart = frames[second] - frames[first]
    near = apart < 62
    return frames[first][near], (bins[first] << 13 | bins[second] << 6 | apart + 1)[near]
