"""Telling from a container's own size fields that a file was cut short.

FFmpeg decodes whatever is there without complaint, and a verdict on the remains of a failed copy
would pass for a verdict on the recording.
"""

import os
from collections.abc import Iterator
from typing import BinaryIO

_OGG_PAGE_HEADER, _OGG_LARGEST_PAGE = 27, 65_307
_MATROSKA_SEGMENT = b"\x18\x53\x80\x67"
# Sizes that matter come early. This keeps a file of zeros from being walked eight bytes at a time.
MOST_CHUNKS = 10_000


def is_truncated(file: BinaryIO) -> bool:
    """Whether an MP4, Ogg, Matroska or MP3 file ends before it says that it will."""
    size = file.seek(0, os.SEEK_END)
    head = read_at(file, 0, 128)
    if head[4:8] == b"ftyp":
        # Phones append data of their own, which is no box and has no size.
        boxes = mp4_boxes(file, 0)
        return any(end > size and name in (b"moov", b"moof", b"mdat") for _, name, end in boxes)
    if head[:4] == b"OggS":
        return _ogg_end(file, size) > size
    if head[:4] == b"\x1a\x45\xdf\xa3":
        return _matroska_end(head) > size
    return _mp3_end(file, head) > size


def read_at(file: BinaryIO, offset: int, count: int) -> bytes:
    file.seek(offset)
    return file.read(count)


def mp4_boxes(file: BinaryIO, offset: int) -> Iterator[tuple[int, bytes, int]]:
    """The place, name and stated end of each outermost box from `offset` on."""
    size = file.seek(0, os.SEEK_END)
    for _ in range(MOST_CHUNKS):
        box = read_at(file, min(offset, size), 16)
        length = int.from_bytes(box[8:16] if box[:4] == b"\0\0\0\1" else box[:4])
        if length < 8:  # The end of the file, or a box that runs to it.
            return
        yield offset, box[4:8], offset + length
        offset += length


def _ogg_end(file: BinaryIO, size: int) -> int:
    """The end of the last page. Its end-of-stream flag is no guide: live recorders omit it."""
    start = max(size - _OGG_LARGEST_PAGE, 0)
    tail = read_at(file, start, _OGG_LARGEST_PAGE)
    page = tail.rfind(b"OggS\0")
    if page < 0:
        return 0
    table = page + _OGG_PAGE_HEADER
    segments = int.from_bytes(tail[table - 1 : table])
    return start + table + segments + sum(tail[table : table + segments])


def _matroska_end(head: bytes) -> int:
    before, found, rest = head.partition(_MATROSKA_SEGMENT)
    if not rest:
        return 0
    width = 9 - rest[0].bit_length()
    unknown = (1 << 7 * width) - 1  # All ones, as browsers write it.
    length = int.from_bytes(rest[:width]) & unknown
    return 0 if length == unknown else len(before + found) + width + length


def _mp3_end(file: BinaryIO, head: bytes) -> int:
    """The byte count in a Xing or Info frame. Encoders differ on whether it includes the tags."""
    tags = 0
    if head[:3] == b"ID3":
        tags = 10 + sum(byte << 7 * place for place, byte in enumerate(reversed(head[6:10])))
    frame = read_at(file, tags, 56)
    marker = max(frame.find(b"Xing"), frame.find(b"Info"))
    if frame[:1] != b"\xff" or marker < 0:
        return tags
    flags = int.from_bytes(frame[marker + 4 : marker + 8])
    field = marker + (12 if flags & 1 else 8)
    return int.from_bytes(frame[field : field + 4]) if flags & 2 else tags
