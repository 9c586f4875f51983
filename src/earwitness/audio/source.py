"""Descriptions of audio: part of a file, or an array that the caller already holds."""

import io
import logging
import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earwitness.audio.memory import File, take, take_pipe
from earwitness.base.errors import AudioError, EarwitnessError
from earwitness.base.types import Floats, Hertz, Seconds

_log = logging.getLogger(__name__)

type Spans = tuple[tuple[Seconds, Seconds], ...]

MAX_HOURS = 12
MAX_CHANNELS = 32
MAX_VOICES = 100
MIN_RATE, MAX_RATE = 4_000, 768_000


@dataclass(frozen=True)
class Choice:
    """One way in which a recording's times were chosen: as typed, or as somebody's turns.

    Attributes:
        turns: The name of the file of turns, whose digest is `sha256`.
    """

    times: str | None = None
    turns: str | None = None
    sha256: str | None = None
    talker: str | None = None


@dataclass(frozen=True, init=False)
class Source:
    """A file, or part of one.

    `path` may also be bytes, a binary file object, or `"-"` for standard input. These are read at
    once into `data`, and `path` is then only their name.

    `channel` counts from 1. `spans` are (start, end) times, which are sorted, merged and joined
    end to end when read; none means the whole file, and an end may be `math.inf`.

    `encoding`, `rate` and `interleaved`, its number of channels, describe a file with no header.

    `voices` is the number of people in it, if that is known, and `talker` the one to listen to,
    by the name that `diarize` gives. `choices` say how `excerpt` came by the spans, for a report.
    """

    path: Path
    channel: int | None = None
    spans: Spans = ()
    encoding: str | None = None
    rate: int | None = None
    interleaved: int = 1
    data: bytes | None = field(default=None, repr=False)
    voices: int | None = None
    talker: str | None = None
    choices: tuple[Choice, ...] = field(default=(), repr=False, compare=False)

    def __init__(
        self,
        path: File,
        channel: int | None = None,
        spans: Spans = (),
        *,
        encoding: str | None = None,
        rate: int | None = None,
        interleaved: int = 1,
        data: bytes | None = None,
        voices: int | None = None,
        talker: str | None = None,
        choices: tuple[Choice, ...] = (),
    ) -> None:
        name, taken = take(path)
        vars(self).update(path=name, data=data if taken is None else taken)
        vars(self).update(channel=channel, spans=tuple(map(tuple, spans)))
        vars(self).update(encoding=encoding, rate=rate, interleaved=interleaved)
        vars(self).update(voices=check_voices(voices), talker=talker, choices=choices)

    def open(self) -> io.BufferedReader | io.BytesIO:
        """The whole file's bytes, wherever they are."""
        return self.path.open("rb") if self.data is None else io.BytesIO(self.data)

    @cached_property
    def warnings(self) -> list[str]:
        """What reading it has found amiss, without its name."""
        return []

    def warn(self, message: str) -> None:
        """Log something about the file once, however often it is read."""
        if message not in self.warnings:
            self.warnings.append(message)
            _log.warning("%s: %s", self.path, message)

    def __str__(self) -> str:
        details = [] if self.channel is None else [f"channel {self.channel}"]
        if len(self.spans) == 1:
            start, end = self.spans[0]
            details.append(f"from {start:g} s" if end == math.inf else f"{start:g}-{end:g} s")
        elif self.spans:
            details.append(f"{len(self.spans)} stretches")
        return f"{self.path} ({', '.join(details)})" if details else str(self.path)


@dataclass(frozen=True, eq=False)
class Signal:
    """Samples in memory: (N,), or channels along the shorter of two axes.

    Floats have a full scale of ±1 and integers that of their type (64-bit ones count as 16-bit).
    `voices` and `talker` are as in `Source`. `spans` say where in a file the samples came from,
    so that results can give that file's times.
    """

    samples: NDArray[Any]
    rate: Hertz
    name: str = "array"
    voices: int | None = None
    talker: str | None = None
    spans: Spans = ()

    def __post_init__(self) -> None:
        try:
            samples = np.asarray(self.samples)
        except (TypeError, ValueError) as error:
            raise AudioError(f"{self}: the samples do not form an array of numbers") from error
        object.__setattr__(self, "samples", samples)
        if samples.dtype.kind not in "iuf":
            raise AudioError(f"{self}: samples must be integers or floats, not {samples.dtype}")
        if samples.ndim not in (1, 2):
            raise AudioError(f"{self}: samples must have one or two axes, not {samples.ndim}")
        if samples.size == 0:
            raise AudioError(f"{self}: holds no samples", code="empty_audio")
        if not isinstance(self.rate, Real):
            raise AudioError(f"{self}: the sample rate must be a number, not {self.rate!r}")
        channels, length = self.by_channel.shape
        check_form(self, rate=self.rate, channels=channels)
        check_duration(self, length / self.rate)
        check_finite(self, samples)
        check_voices(self.voices)

    def __str__(self) -> str:
        return self.name

    @property
    def by_channel(self) -> NDArray[Any]:
        """A (channels, N) view of the samples."""
        samples = np.atleast_2d(self.samples)
        return samples.T if samples.shape[0] > samples.shape[1] else samples


type Audio = File | Source | Signal | tuple[NDArray[Any], Hertz]
"""A file on disk or in memory, part of one, or samples with their rate."""


def as_audio(audio: Audio) -> Source | Signal:
    """Whatever was given as one recording, in a form that can be read more than once."""
    if isinstance(audio, Signal):
        return audio
    if isinstance(audio, tuple | list) and len(audio) == 2:
        return Signal(*audio)
    if isinstance(audio, np.ndarray):
        raise AudioError("an array needs its sample rate: pass (samples, rate)", code="wrong_type")
    source = audio if isinstance(audio, Source) else Source(audio)
    if source.data is None and (piped := take_pipe(source.path)) is not None:
        return replace(source, data=piped)
    return source


def stem(audio: Source | Signal) -> str:
    """What files of turns call a recording."""
    return audio.path.stem if isinstance(audio, Source) else audio.name


def to_float(samples: NDArray[Any]) -> Floats:
    """Convert to float32, with an integer type's range becoming ±1."""
    if samples.dtype.kind == "f":
        return samples.astype(np.float32, copy=False)
    # No audio is 64 bits deep: that is the type NumPy gives a list of 16-bit values.
    bits = 16 if samples.itemsize == 8 else 8 * samples.itemsize
    scaled: Floats = np.multiply(samples, 2.0 ** (1 - bits), dtype=np.float32)
    return scaled - np.float32(1) if samples.dtype.kind == "u" else scaled


def merge_spans(spans: Iterable[tuple[Seconds, Seconds]]) -> Spans:
    """Sort spans, and unite those that touch or overlap."""
    merged: list[tuple[Seconds, Seconds]] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return tuple(merged)


def damaged(name: object) -> AudioError:
    return AudioError(
        f"{name}: is truncated or damaged; copy or export it again", code="damaged_audio"
    )


def check_form(name: object, *, rate: Hertz, channels: int) -> None:
    """Refuse a sample rate or a number of channels that no recording of speech has."""
    if not MIN_RATE <= rate <= MAX_RATE:
        raise AudioError(
            f"{name}: has a sample rate of {rate} Hz; it must be from {MIN_RATE} to {MAX_RATE} Hz",
            code="unsupported_audio",
        )
    if not 1 <= channels <= MAX_CHANNELS:
        raise AudioError(
            f"{name}: has {channels} channels; it must have 1 to {MAX_CHANNELS}",
            code="unsupported_audio",
        )


def check_duration(name: object, duration: Seconds) -> None:
    """Refuse a recording that is past the limit."""
    if duration > MAX_HOURS * 3600:
        raise AudioError(
            f"{name}: is longer than the limit of {MAX_HOURS} hours; split it", code="too_long"
        )


def check_voices(count: int | None) -> int | None:
    """Refuse a number of voices that is no count of people."""
    if count is not None and not (isinstance(count, Integral) and 1 <= count <= MAX_VOICES):
        raise EarwitnessError(
            f"the number of voices must be from 1 to {MAX_VOICES}, not {count!r}", option="voices"
        )
    return count


def check_finite(name: object, samples: NDArray[Any]) -> None:
    """Refuse NaN, infinity, and floats so large that their squares would overflow."""
    if (
        samples.dtype.kind == "f"
        and not -1e12 < float(samples.min()) <= float(samples.max()) < 1e12
    ):
        raise AudioError(
            f"{name}: holds samples that are NaN, infinite or impossibly large",
            code="damaged_audio",
        )
