"""Chunks of a call, of any size, to runs of samples that do not depend on the chunks."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import soxr
from numpy.typing import NDArray

from earwitness.audio.reader import RATE, read
from earwitness.audio.source import Source, check_finite, check_form, to_float
from earwitness.base.errors import AudioError
from earwitness.base.types import Floats, Hertz, Seconds

type Chunk = bytes | bytearray | memoryview | NDArray[Any]
"""Bytes in the stream's encoding, or (N,) samples on the scales that a `Signal` takes."""

ENCODINGS = ("s16le", "mulaw", "alaw")

_NAME = "the stream"
_RUN: Seconds = 0.1


class Decoder:
    """Gives float32 samples at 16 kHz, for each 0.1 s that arrives."""

    def __init__(self, encoding: str, rate: Hertz) -> None:
        if encoding not in ENCODINGS:
            raise AudioError(
                f"{_NAME}: {encoding!r} is not an encoding; choose one of {', '.join(ENCODINGS)}",
                code="bad_encoding",
                option="encoding",
            )
        if not isinstance(rate, int | float | np.number):
            raise AudioError(
                f"{_NAME}: the sample rate must be a number, such as 8000, not {rate!r}",
                code="needs_rate",
                option="rate",
            )
        check_form(_NAME, rate=rate, channels=1)
        self._encoding, self._rate, self._size = encoding, float(rate), round(_RUN * rate)
        self._resampler = soxr.ResampleStream(rate, RATE, 1) if rate != RATE else None
        self._odd_byte, self._left, self._count = b"", np.empty(0, np.float32), 0

    @property
    def seconds(self) -> Seconds:
        """Of the audio in the runs that have been given."""
        return self._count / self._rate

    def push(self, chunk: Chunk) -> Iterator[Floats]:
        """The runs that this chunk completes. One that is refused changes nothing."""
        samples = np.concatenate([self._left, self._samples(chunk)])
        whole = len(samples) - len(samples) % self._size
        self._left = samples[whole:].copy()
        return map(self._resampled, samples[:whole].reshape(-1, self._size))

    def close(self) -> Floats:
        return self._resampled(self._left, last=True)

    def _resampled(self, samples: Floats, last: bool = False) -> Floats:
        self._count += len(samples)
        return self._resampler.resample_chunk(samples, last) if self._resampler else samples

    def _samples(self, chunk: Chunk) -> Floats:
        if isinstance(chunk, bytes | bytearray | memoryview):
            data = self._odd_byte + bytes(chunk)
            if self._encoding != "s16le":
                return _table(self._encoding)[np.frombuffer(data, np.uint8)]
            self._odd_byte = data[len(data) // 2 * 2 :]
            return to_float(np.frombuffer(data, "<i2", len(data) // 2))
        if not isinstance(chunk, np.ndarray) or chunk.dtype.kind not in "iuf":
            raise AudioError(f"{_NAME}: takes bytes or an array of samples", code="wrong_type")
        if chunk.shape[1:] not in ((), (1,)):
            raise AudioError(
                f"{_NAME}: takes one channel, not an array of shape {chunk.shape}",
                code="several_channels",
            )
        if chunk.dtype.itemsize == 1 and self._encoding != "s16le":
            return self._samples(chunk.tobytes())  # as `np.frombuffer` gives a telephone's bytes
        if chunk.size:
            check_finite(_NAME, chunk)
        return to_float(chunk.ravel())


@cache
def _table(encoding: str) -> Floats:
    """The sample that each byte stands for, as a file's reader has it."""
    return read(Source(bytes(range(256)), encoding=encoding, rate=RATE))
