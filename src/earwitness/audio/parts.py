"""Finding all the sound in a file whose header tells of only some of it.

Recorders hand over a recording as a series of small files, which programs join byte by byte, and a
recorder that is stopped abruptly leaves a wrong size in the header. FFmpeg believes the first
header, and ignores the rest without a word.
"""

import os
import re
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from earwitness.audio.truncation import MOST_CHUNKS, mp4_boxes, read_at

_WAV = re.compile(rb"R(?:IFF|F64)....WAVE", re.DOTALL)
# Beginnings that are too long to occur in sound by chance. FFmpeg itself reads on through joined
# MP3, AAC, Ogg, Matroska and MPEG files.
_OPENINGS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        rb"fLaC[\0\x80]\0\0\x22",
        rb"FORM....AIF[FC]",
        rb"\.snd\0\0\0.....\0\0\0",
        rb"caff\0\x01\0\0desc",
        rb"riff\x2e\x91\xcf\x11",
        rb"FLV\x01.\0\0\0\x09",
        rb"NIST_1A\n ",
        rb"#!AMR(?:-WB)?\n",
        rb"\x30\x26\xb2\x75\x8e\x66\xcf\x11",
    )
]
_CHUNK_NAME = re.compile(rb"[ -~]{4}")
_TAGS = (b"ID3", b"id3 ", b"LIST", b"TAG", b"APETAGEX")
_LONGEST_OPENING, _STEP = 16, 1 << 16
_NOT_PADDING = re.compile(rb"[^\0\xff]")


class Part(NamedTuple):
    """The bytes of one whole file within a file.

    A WAV may have `missing` seconds that its header promises, or `unlisted` ones that it omits.
    """

    start: int
    end: int
    missing: float = 0
    unlisted: float = 0


def find_parts(file: BinaryIO) -> Iterator[Part]:
    """The files that were joined to make this one. Most are a single part."""
    start, size = 0, file.seek(0, os.SEEK_END)
    while start < size:
        head = read_at(file, start, 128)
        if _WAV.match(head):
            part = _wav(file, start, size)
        elif head[4:8] == b"ftyp":
            others = (
                at for at, name, _ in mp4_boxes(file, start) if name == b"ftyp" and at > start
            )
            part = Part(start, next(others, size))
        else:
            opening = next((each for each in _OPENINGS if each.match(head)), None)
            part = Part(start, _find(file, opening, start + 1, size) if opening else size)
        yield part
        start = part.end


def _find(file: BinaryIO, pattern: re.Pattern[bytes], start: int, end: int) -> int:
    """Where the pattern first occurs from `start` on, or else `end`."""
    for offset in range(start, end, _STEP):
        if found := pattern.search(read_at(file, offset, _STEP + _LONGEST_OPENING)):
            return min(offset + found.start(), end)
    return end


def _wav(file: BinaryIO, start: int, size: int) -> Part:
    if (header := _wav_header(file, start, size)) is None:
        return Part(start, size)
    first, length, bytes_a_second = header
    stated = first + length
    after = _after_chunks(file, stated, size)
    if length and (after == size or (after < size and _WAV.match(read_at(file, after, 12)))):
        return Part(start, after)
    end = _find(file, _WAV, first, size)
    if not length:
        return Part(start, end)
    if end < stated:
        # Some writers count the header into the size of the data.
        miscounted = stated - end <= first - start + 8
        return Part(start, end, missing=0 if miscounted else (stated - end) / bytes_a_second)
    is_sound = (
        end - after > bytes_a_second / 4
        and after <= stated + 1
        and not read_at(file, after, 8).startswith(_TAGS)
        and _find(file, _NOT_PADDING, after, end) < end
    )
    return Part(start, end, unlisted=(end - stated) / bytes_a_second if is_sound else 0)


def _wav_header(file: BinaryIO, start: int, size: int) -> tuple[int, int, int] | None:
    """Where the samples begin, their stated size or 0 if it is unknown, and the bytes a second."""
    offset, wide, bytes_a_second = start + 12, 0, 0
    for _ in range(MOST_CHUNKS):
        chunk = read_at(file, offset, 24)
        length = int.from_bytes(chunk[4:8], "little")
        if offset + 8 > size or not _CHUNK_NAME.match(chunk):
            break
        if chunk[:4] == b"fmt ":
            bytes_a_second = int.from_bytes(chunk[16:20], "little")
        elif chunk[:4] == b"ds64":  # RF64 keeps the data's size here, in 64 bits.
            wide = int.from_bytes(chunk[16:24], "little")
        elif chunk[:4] == b"data":
            # A writer that cannot seek back leaves a size at or just under 2 or 4 GiB.
            unknown = 0x7FFF_0000 <= length <= 0x8000_0000 or length >= 0xFFFF_0000
            return offset + 8, wide if unknown else length, bytes_a_second or 32_000
        offset += 8 + length + length % 2
    return None


def _after_chunks(file: BinaryIO, offset: int, size: int) -> int:
    """The end of the tags, cue points and such that follow a WAV's samples."""
    for _ in range(MOST_CHUNKS):
        if offset >= size:
            break
        # Not every writer pads a chunk of odd length.
        padding = int(read_at(file, offset, 1) == b"\0")
        chunk = read_at(file, offset + padding, 12)
        end = offset + padding + 8 + int.from_bytes(chunk[4:8], "little")
        if _WAV.match(chunk) or not chunk:
            return offset + padding
        if end > size or not _CHUNK_NAME.match(chunk):
            break
        offset = end
    return offset
