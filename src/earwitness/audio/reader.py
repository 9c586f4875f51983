"""Audio as the rest of the package wants it: one channel of float32 at one rate."""

import math
import wave
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
import soxr

from earwitness.audio.decoder import Block, block_size, decode
from earwitness.audio.source import Signal, Source, merge_spans, to_float
from earwitness.audio.stereo import choose_channel, frame_powers
from earwitness.base.errors import AudioError
from earwitness.base.files import atomic_write
from earwitness.base.types import Floats, PathLike, Seconds

RATE = 16_000

_SHORTEST_PIECE: Seconds = 30
# Labels round their times, and codecs trim their ends, so a span may overshoot by this much.
_OVERSHOOT: Seconds = 1
# Comparing channels takes a pass of its own. A recording up to this size is not decoded twice.
_KEPT_BYTES = 64 << 20


def read(audio: Source | Signal, *, rate: int = RATE) -> Floats:
    """Read a whole recording as (N,) float32 at `rate`, with a full scale of ±1."""
    return np.concatenate(list(_mono(audio, rate)))


def read_pieces(audio: Source | Signal, *, seconds: Seconds = 600) -> Iterator[Floats]:
    """Yield what `read` gives as consecutive pieces of `seconds`, in bounded memory.

    A remainder under 30 s joins the piece before it. Damage late in a file can raise `AudioError`
    after pieces have been yielded.
    """
    size = max(round(seconds * RATE), 1)
    enough = size + round(_SHORTEST_PIECE * RATE)
    parts: list[Floats] = []
    held = 0
    for part in _mono(audio, RATE):
        parts.append(part)
        held += len(part)
        while held >= enough:
            yield _take(parts, size)
            held -= size
    yield _take(parts, held)


def write_wav(path: PathLike, samples: Floats, rate: int) -> None:
    """Write (N,) samples with a full scale of ±1 as a 16-bit WAV, clipping any beyond it."""
    pcm = np.clip(np.rint(samples * 32768), -32768, 32767).astype(np.int16)
    with atomic_write(path) as file, wave.open(file, "wb") as wav:
        wav.setparams((1, 2, rate, len(pcm), "NONE", ""))
        wav.writeframes(pcm.tobytes())


def _take(parts: list[Floats], size: int) -> Floats:
    """Remove the first `size` samples from `parts`."""
    joined = np.concatenate(parts)
    parts[:] = [joined[size:].copy()]
    return joined[:size]


def _mono(audio: Source | Signal, rate: int) -> Iterator[Floats]:
    """Yield the chosen channel and spans in short runs at `rate`."""
    first, blocks = _peek(audio, _blocks(audio))
    channels = len(first.samples)
    if isinstance(audio, Source) and audio.channel is not None:
        if not 1 <= audio.channel <= channels:
            raise AudioError(
                f"{audio.path}: has no channel {audio.channel}; it has {channels}, counted from 1",
                code="no_such_channel",
                option="channel",
            )
        index = audio.channel - 1
    elif channels == 1:
        index = 0
    else:
        index, blocks = _compare_channels(audio, blocks)
    runs = (np.ascontiguousarray(to_float(block.samples[index])) for block in blocks)
    if first.rate == rate:
        yield from runs
        return
    resampler = soxr.ResampleStream(first.rate, rate, 1)
    yield from map(resampler.resample_chunk, runs)
    yield resampler.resample_chunk(np.empty(0, np.float32), last=True)


def _peek(audio: Source | Signal, blocks: Iterator[Block]) -> tuple[Block, Iterable[Block]]:
    first = next(blocks, None)
    if first is None:
        raise AudioError(f"{audio}: holds no samples", code="empty_audio")
    return first, chain([first], blocks)


def _compare_channels(
    audio: Source | Signal, blocks: Iterable[Block]
) -> tuple[int, Iterable[Block]]:
    """Choose a channel by the whole recording, and return it with the blocks to read again."""
    powers, kept, size = [], [], 0
    for block in blocks:
        powers.append(frame_powers(to_float(block.samples), block.rate))
        kept.append(block)
        size += block.samples.nbytes
        if size > _KEPT_BYTES:
            kept.clear()
    return choose_channel(np.hstack(powers), audio), kept or _blocks(audio)


def _blocks(audio: Source | Signal) -> Iterator[Block]:
    if isinstance(audio, Source):
        return _spans(audio) if audio.spans else decode(audio)
    samples = audio.by_channel
    size = block_size(audio.rate, len(samples))
    return (
        Block(samples[:, offset : offset + size], audio.rate, offset)
        for offset in range(0, samples.shape[1], size)
    )


def _spans(source: Source) -> Iterator[Block]:
    """Yield the parts of a file that lie in its spans, and decode no further than the last."""
    for start, end in source.spans:
        if not 0 <= start < end:
            raise AudioError(
                f"{source.path}: {start:g}-{end:g} s is not a range of time", code="bad_range"
            )
    spans = list(reversed(merge_spans(source.spans)))
    duration = 0.0
    for samples, rate, offset in decode(source, start=spans[-1][0]):
        length = samples.shape[1]
        duration = (offset + length) / rate
        while spans and spans[-1][0] < duration:
            low, high = (max(round(min(time, duration) * rate) - offset, 0) for time in spans[-1])
            if low < high:
                yield Block(samples[:, low:high].copy(), rate, offset + low)
            if spans[-1][1] > duration:
                break
            spans.pop()
        if not spans:
            return
    start, end = spans[0]
    is_only_span = start == min(source.spans)[0]
    limit = duration + _OVERSHOOT
    if start >= (duration if is_only_span else limit) or limit < end < math.inf:
        wanted = start if start >= duration else end
        raise AudioError(
            f"{source.path}: is {duration:.2f} s long, so has nothing at {wanted:g} s",
            code="bad_range",
        )
