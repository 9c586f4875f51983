"""Opening a recording for FFmpeg, or saying why it cannot be opened."""

import io
import os
import re
import stat
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

import av
from av.container import InputContainer

from earwitness.audio.headerless import demuxer
from earwitness.audio.memory import unreadable
from earwitness.audio.parts import Part, find_parts
from earwitness.audio.source import Source, check_duration, check_form, damaged
from earwitness.audio.truncation import is_truncated, read_at
from earwitness.base.errors import AudioError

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

_FOREIGN = {
    rb".{0,8}#!SILK": "is a SILK voice note, as WeChat and QQ save them, which cannot be read; "
    "convert it to WAV with a SILK decoder such as silk-v3-decoder",
    rb"[\x02\x03](ds2|enc)": "is a DSS Pro (DS2) dictation, which cannot be read; "
    "export it as WAV from the recorder's own software",
}
_HEAD = 1 << 14
_LARGE = 1 << 22


def open_parts(source: Source) -> Iterator[tuple[InputContainer, bool]]:
    """Open each of the files that make up a recording in turn, and say if it is the only one."""
    try:
        if source.data is None:
            _check_file(source.path)
        with source.open() as file:
            yield from _open_parts(source, file)
    except av.FFmpegError as error:
        cause = "is not audio in a known format, or is damaged"
        if source.data is not None:
            cause += "; for bare samples, give their encoding and sample rate"
        raise AudioError(f"{source.path}: {cause}", code="not_audio") from error
    except OSError as error:
        raise unreadable(source.path, error) from error


def _check_file(path: Path) -> None:
    try:
        mode = path.stat().st_mode
    except (FileNotFoundError, NotADirectoryError, ValueError) as error:
        raise AudioError(f"{path}: no such file", code="file_not_found") from error
    if stat.S_ISDIR(mode):
        raise AudioError(f"{path}: is a folder, not an audio file", code="not_audio")
    if not stat.S_ISREG(mode):
        raise AudioError(
            f"{path}: is a pipe or a device; save the audio to a file first", code="not_audio"
        )


def _open_parts(source: Source, file: BinaryIO) -> Iterator[tuple[InputContainer, bool]]:
    head, size = file.read(_HEAD), file.seek(0, os.SEEK_END)
    if not head:
        raise AudioError(f"{source.path}: is empty", code="empty_audio")
    for pattern, advice in _FOREIGN.items():
        if re.match(pattern, head, re.DOTALL):
            raise AudioError(f"{source.path}: {advice}", code="unsupported_audio")
    raw = demuxer(source, head)
    parts = (Part(0, size),) if raw else _parts(source, file, size)
    if missing := sum(part.missing for part in parts):
        source.warn(f"stops {missing:.3g} s short of what its header says; using what is there")
    if unlisted := sum(part.unlisted for part in parts):
        source.warn(f"goes on for {unlisted:.1f} s past what its header says; using all of it")
    for part in parts:
        window = _Window(file, part, source.path.suffix)
        # The prefix keeps FFmpeg from taking a name such as "http:x" or "pipe:0" for a protocol.
        target: Any = f"file:{source.path}" if source.data is None and len(parts) == 1 else window
        format, options = raw or (None, _OPTIONS)
        if not raw:
            head = read_at(window, 0, _HEAD)
            if is_truncated(window):
                raise damaged(source.path)
            if head.startswith(b"NIST_1A") and b"law,embedded-shorten" in head:
                target = _expand_sphere(source.path, head, window)
            if head[8:12] == b"WAVE":
                options = _WAV_OPTIONS | {"ignore_length": str(int(part.unlisted > 0))}
            window.seek(0)
        with av.open(target, "r", format, container_options=options) as container:
            yield container, len(parts) == 1


def _parts(source: Source, file: BinaryIO, size: int) -> tuple[Part, ...]:
    if source.data is None and size > _LARGE:
        return _parts_of_file(source.path.resolve(), size, source.path.stat().st_mtime_ns)
    return tuple(find_parts(file))


@lru_cache(maxsize=64)  # A corpus reads many short stretches of one long file.
def _parts_of_file(path: Path, _size: int, _modified: int) -> tuple[Part, ...]:
    with path.open("rb") as file:
        return tuple(find_parts(file))


class _Window(io.BytesIO):
    """One part of a file, as a file of its own. FFmpeg takes a hint from the `name`."""

    def __init__(self, file: BinaryIO, part: Part, suffix: str) -> None:
        self._file, self._start, self._size = file, part.start, part.end - part.start
        self._place, self.name = 0, f"part{suffix}"

    def read(self, size: int | None = -1, /) -> bytes:
        left = self._size - self._place
        if left <= 0:
            return b""
        count = left if size is None or size < 0 else min(size, left)
        data = read_at(self._file, self._start + self._place, count)
        self._place += len(data)
        return data

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        place = offset + (0, self._place, self._size)[whence]
        if not 0 <= place < 2**63:
            return -1  # This is how FFmpeg expects to hear of a failure.
        self._place = place
        return place

    def tell(self) -> int:
        return self._place


def _expand_sphere(path: Path, head: bytes, file: BinaryIO) -> io.BytesIO:
    """Turn shorten-compressed mu-law SPHERE, which FFmpeg lacks, into a WAV in memory."""
    import desphere

    try:
        header = desphere.SphereHeader.parse(head)
        check_form(path, rate=header.sample_rate, channels=header.channel_count)
        check_duration(path, header.sample_count / header.sample_rate)
        return io.BytesIO(desphere.transcode_bytes(read_at(file, 0, -1)))
    except (desphere.DesphereError, ArithmeticError, LookupError, ValueError) as error:
        raise damaged(path) from error
