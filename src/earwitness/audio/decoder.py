"""A recording to blocks of samples at its own rate, through FFmpeg."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.stream import Discard
from numpy.typing import NDArray

from earwitness.audio.container import open_parts
from earwitness.audio.gaps import fill_gaps, silence
from earwitness.audio.source import Source, check_duration, check_finite, check_form, damaged
from earwitness.audio.stereo import FRAME
from earwitness.base.errors import AudioError
from earwitness.base.types import Hertz, Seconds

_BLOCK: Seconds = 12
_MOST_VALUES = 1 << 21

# Formats whose header counts the samples exactly.
_COUNTED = ("aiff", "flac", "nistsphere")
# Formats in which a seek lands on a known sample, if the codec keeps no state between packets.
_SEEKABLE = (*_COUNTED, "w64", "wav", "s16le", "mulaw", "alaw")
# In a pause, AMR sends comfort noise or nothing. Such frames have these types or higher.
_AMR_PAUSES = {"amr_nb": 8, "amr_wb": 9}
_AMR_FRAMES_A_SECOND = 50


class Block(NamedTuple):
    """(channels, N) samples of any numeric type, which begin `offset` samples into a recording."""

    samples: NDArray[Any]
    rate: Hertz
    offset: int


def block_size(rate: Hertz, channels: int) -> int:
    """The samples in a block: fewer seconds of them for many channels or a high rate."""
    frame = round(FRAME * rate)  # Channels are compared in whole frames.
    return min(round(_BLOCK * rate), max(_MOST_VALUES // (channels * frame), 1) * frame)


def decode(source: Source, *, start: Seconds = 0) -> Iterator[Block]:
    """Yield a file's sound in consecutive blocks, from `start` or from somewhere before it."""
    path, frames = source.path, _all_frames(source, start)
    first, offset = next(frames, (None, 0))
    if first is None:
        raise AudioError(f"{path}: holds no samples, or is not audio", code="empty_audio")
    # The first frame is believed over the header, which gives HE-AAC half its rate.
    rate, channels = first.sample_rate, first.layout.nb_channels
    rest = (frame for frame, _ in frames)
    for frame in _regroup(path, chain([first], rest), block_size(rate, channels)):
        samples = _to_array(frame)
        check_finite(path, samples)
        check_duration(path, (offset + frame.samples) / rate)
        planar = samples if frame.format.is_planar else samples.reshape(-1, channels).T
        yield Block(planar, rate, offset)
        offset += frame.samples


def _all_frames(source: Source, start: Seconds) -> Iterator[tuple[av.AudioFrame, int]]:
    """The frames of each part of a file, with the samples of that part that come before each."""
    path = source.path
    for container, is_alone in open_parts(source):
        stream, offset, rate = _sound_track(source, container), 0, 0
        try:
            sought = is_alone and _seek(container, stream, start)
            for frame in fill_gaps(path, container, stream, _frames(path, container, stream)):
                if not rate:
                    rate = frame.sample_rate
                    offset = round((frame.time or 0) * rate) if sought else 0
                yield frame, offset
                offset += frame.samples
        except av.FFmpegError as error:
            raise damaged(path) from error
        if container.format.name in _COUNTED and offset < round(_stated_duration(stream) * rate):
            raise damaged(path)


def _sound_track(source: Source, container: InputContainer) -> av.AudioStream:
    path, tracks = source.path, container.streams.audio
    if not tracks:
        raise AudioError(f"{path}: has no sound track", code="not_audio")
    if len(tracks) > 1:
        source.warn(f"has {len(tracks)} sound tracks; using the first")
    if tracks[0].codec_context is None:
        raise AudioError(
            f"{path}: its sound is in a coding that cannot be read; export it as WAV",
            code="unsupported_audio",
        )
    for other in container.streams:
        if other.index != tracks[0].index:
            other.discard = Discard.all
    tracks[0].codec_context.thread_count = 1
    check_duration(path, _stated_duration(tracks[0]) or (container.duration or 0) / av.time_base)
    return tracks[0]


def _stated_duration(stream: av.AudioStream) -> Seconds:
    """The track's duration according to the header, or 0."""
    return float((stream.duration or 0) * (stream.time_base or 0))


def _seek(container: InputContainer, stream: av.AudioStream, start: Seconds) -> bool:
    """Skip ahead where that yields the very samples that decoding from the beginning would."""
    stateless = stream.codec_context.name.startswith(("pcm_", "flac"))
    target = min(start, _stated_duration(stream) - 1)
    if not (stateless and container.format.name in _SEEKABLE and stream.time_base and target > 0):
        return False
    container.seek(int(target / stream.time_base), stream=stream)
    return True


def _frames(
    path: Path, container: InputContainer, stream: av.AudioStream
) -> Iterator[av.AudioFrame]:
    """Decode, passing over the odd bad packet: tags in or after an MP3 look like one."""
    good = bad = 0
    codec, checked = stream.codec_context, False
    first_pause = _AMR_PAUSES.get(codec.codec.canonical_name)
    for packet in container.demux(stream):
        frames = None
        if first_pause is None or not _is_pause(packet, first_pause):
            try:
                frames = codec.decode(packet)
                good += 1
            except av.InvalidDataError:
                bad += 1
        if frames is None:
            length = codec.sample_rate // _AMR_FRAMES_A_SECOND if first_pause else 0
            frames = list(silence(codec, length))
        if frames and not checked:
            check_form(path, rate=frames[0].sample_rate, channels=frames[0].layout.nb_channels)
            checked = True
        yield from frames
    if bad > 2 + good // 100:
        raise damaged(path)


def _is_pause(packet: av.Packet[Any], first_pause: int) -> bool:
    """Whether an AMR frame holds no speech. FFmpeg's versions refuse those, or invent noise."""
    return 0 < packet.size < 8 and bytes(packet)[0] >> 3 & 15 >= first_pause


def _regroup(path: Path, frames: Iterator[av.AudioFrame], size: int) -> Iterator[av.AudioFrame]:
    """Join a codec's small frames inside FFmpeg, which is far cheaper than an array for each."""
    queue = av.AudioFifo()
    for frame in frames:
        frame.pts = None  # The queue would refuse the jitter that live recordings have.
        try:
            queue.write(frame)
        except ValueError as error:
            raise AudioError(
                f"{path}: changes its sample rate, coding or channels part-way; export it as WAV",
                code="unsupported_audio",
            ) from error
        while queue.samples >= size and (block := queue.read(size)):
            yield block
    if rest := queue.read():
        yield rest


def _to_array(frame: av.AudioFrame) -> NDArray[Any]:
    if frame.format.name != "s64":  # the one form that PyAV cannot convert
        return frame.to_ndarray()
    count = frame.samples * frame.layout.nb_channels
    return np.frombuffer(bytes(frame.planes[0]), np.int64, count).astype(np.float32) * 2.0**-63
