"""A local file to blocks of samples at the file's own rate, through FFmpeg."""

import io
import logging
import stat
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import av
from av.container import InputContainer
from av.stream import Discard
from numpy.typing import NDArray

from earwitness.audio.source import check_duration, check_finite, check_form
from earwitness.audio.truncation import is_truncated
from earwitness.base.errors import AudioError
from earwitness.base.types import Hertz, Seconds

logger = logging.getLogger(__name__)

BLOCK: Seconds = 12

_OPTIONS = {
    "protocol_whitelist": "file",
    # Only containers that hold their own sound: playlists (hls, dash, concat) open other files.
    "format_whitelist": (
        "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dss,eac3,flac,flv,gsm,matroska,mov,mp3,mpeg,mpegts,"
        "nistsphere,ogg,shn,w64,wav,wv"
    ),
}
# Each packet costs a turn with the GIL, which argues for large ones. But FFmpeg slowly searches a
# 16-bit WAV's first packets for DTS in disguise, which argues for few and small ones.
_WAV_OPTIONS = _OPTIONS | {"max_size": "32768", "max_probe_packets": "1"}
# Formats whose header counts the samples exactly.
_COUNTED = ("aiff", "flac", "nistsphere")
# Formats in which a seek lands on a known sample, if the codec keeps no state between packets.
_SEEKABLE = (*_COUNTED, "w64", "wav")


class Block(NamedTuple):
    """(channels, N) samples of any numeric type, which begin `offset` samples into a recording."""

    samples: NDArray[Any]
    rate: Hertz
    offset: int


def decode(path: Path, *, start: Seconds = 0) -> Iterator[Block]:
    """Yield a file's sound in consecutive blocks, from `start` or from somewhere before it."""
    with _open(path) as container:
        stream = _sound_track(path, container)
        try:
            yield from _blocks(path, container, stream, start)
        except av.FFmpegError as error:
            raise _damaged(path) from error


def _damaged(path: Path) -> AudioError:
    return AudioError(f"{path}: is truncated or damaged; copy or export it again")


def _open(path: Path) -> InputContainer:
    head = _inspect(path)
    # The prefix keeps FFmpeg from taking a name such as "http:x" or "pipe:0" for a protocol.
    target: str | io.BytesIO = f"file:{path}"
    if head.startswith(b"NIST_1A") and b"law,embedded-shorten" in head:
        target = _expand_sphere(path, head)
    options = _WAV_OPTIONS if head[8:12] == b"WAVE" else _OPTIONS
    try:
        return av.open(target, "r", container_options=options, metadata_errors="replace")
    except av.FFmpegError as error:
        raise AudioError(f"{path}: is not audio in a known format, or is damaged") from error


def _inspect(path: Path) -> bytes:
    """Check that `path` is a whole, regular file, and return its first bytes."""
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            raise AudioError(f"{path}: is a folder, not an audio file")
        if not stat.S_ISREG(status.st_mode):
            raise AudioError(f"{path}: is a pipe or a device; save the audio to a file first")
        if status.st_size == 0:
            raise AudioError(f"{path}: is empty")
        with path.open("rb") as file:
            head = file.read(1 << 13)
            if is_truncated(file):
                raise _damaged(path)
    except (FileNotFoundError, ValueError) as error:
        raise AudioError(f"{path}: no such file") from error
    except OSError as error:
        raise AudioError(f"{path}: cannot be read ({error.strerror})") from error
    return head


def _expand_sphere(path: Path, head: bytes) -> io.BytesIO:
    """Turn shorten-compressed mu-law SPHERE, which FFmpeg lacks, into a WAV in memory."""
    import desphere

    try:
        header = desphere.SphereHeader.parse(head)
        check_form(path, rate=header.sample_rate, channels=header.channel_count)
        check_duration(path, header.sample_count / header.sample_rate)
        return io.BytesIO(desphere.transcode_bytes(path.read_bytes()))
    except (desphere.DesphereError, ArithmeticError, LookupError, ValueError) as error:
        raise _damaged(path) from error


def _sound_track(path: Path, container: InputContainer) -> av.AudioStream:
    tracks = container.streams.audio
    if not tracks:
        raise AudioError(f"{path}: has no sound track")
    if len(tracks) > 1:
        logger.warning("%s: has %d sound tracks; using the first", path, len(tracks))
    if tracks[0].codec_context is None:
        raise AudioError(f"{path}: its sound is in a coding that cannot be read; export it as WAV")
    for other in container.streams:
        if other.index != tracks[0].index:
            other.discard = Discard.all
    tracks[0].codec_context.thread_count = 1
    check_duration(path, _stated_duration(tracks[0]) or (container.duration or 0) / av.time_base)
    return tracks[0]


def _stated_duration(stream: av.AudioStream) -> Seconds:
    """The track's duration according to the header, or 0."""
    return float((stream.duration or 0) * (stream.time_base or 0))


def _blocks(
    path: Path, container: InputContainer, stream: av.AudioStream, start: Seconds
) -> Iterator[Block]:
    sought = _seek(container, stream, start)
    frames = _frames(path, container, stream)
    first = next(frames, None)
    if first is None:
        raise AudioError(f"{path}: holds no samples, or is not audio")
    # The first frame is believed over the header, which gives HE-AAC half its rate.
    rate, channels = first.sample_rate, first.layout.nb_channels
    check_form(path, rate=rate, channels=channels)
    offset = round((first.time or 0) * rate) if sought else 0
    for frame in _regroup(path, chain([first], frames), round(BLOCK * rate)):
        samples = frame.to_ndarray()
        check_finite(path, samples)
        check_duration(path, (offset + frame.samples) / rate)
        planar = samples if frame.format.is_planar else samples.reshape(-1, channels).T
        yield Block(planar, rate, offset)
        offset += frame.samples
    if container.format.name in _COUNTED and offset < round(_stated_duration(stream) * rate):
        raise _damaged(path)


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
    decode_packet = stream.codec_context.decode
    for packet in container.demux(stream):
        try:
            yield from decode_packet(packet)
            good += 1
        except av.InvalidDataError:
            bad += 1
    if bad > 2 + good // 100:
        raise _damaged(path)


def _regroup(path: Path, frames: Iterator[av.AudioFrame], size: int) -> Iterator[av.AudioFrame]:
    """Join a codec's small frames inside FFmpeg, which is far cheaper than an array for each."""
    queue = av.AudioFifo()
    for frame in frames:
        frame.pts = None  # The queue would refuse the gaps that live recordings have.
        try:
            queue.write(frame)
        except ValueError as error:
            raise AudioError(
                f"{path}: changes its sample rate or channels part-way; export it as WAV"
            ) from error
        while queue.samples >= size and (block := queue.read(size)):
            yield block
    if rest := queue.read():
        yield rest
