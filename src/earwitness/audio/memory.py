"""Taking a recording's bytes from memory, a file object, a pipe or standard input.

They are held in memory, because a recording is read more than once and is never left on a disk.
"""

import io
import os
import sys
from pathlib import Path
from typing import BinaryIO

from earwitness.base.errors import AudioError
from earwitness.base.types import PathLike

type File = PathLike | bytes | bytearray | memoryview | BinaryIO | io.IOBase
"""A path, `"-"` for standard input, a file's content, or a file opened in binary mode."""

MAX_STREAM_GIB = 2


def take(file: File) -> tuple[Path, bytes | None]:
    """A name for the recording, and its bytes unless they are in the file of that name."""
    if isinstance(file, str) and file == "-":
        name = Path("standard input")
        if sys.stdin is None or sys.stdin.closed or sys.stdin.isatty():
            raise AudioError(f"{name}: nothing is piped into it", code="empty_audio")
        return name, _drain(sys.stdin.buffer, name)
    if isinstance(file, str | os.PathLike):
        return Path(os.fsdecode(file)), None
    if isinstance(file, bytes | bytearray | memoryview):
        return Path("bytes"), bytes(file)
    if not callable(getattr(file, "read", None)):
        raise AudioError(
            "a recording must be a path, bytes, a binary file object or (samples, rate), "
            f"not {type(file).__name__}",
            code="wrong_type",
        )
    known = getattr(file, "name", None)
    name = Path(known if known and isinstance(known, str | Path) else "file object")
    return name, _drain(file, name)  # type: ignore[arg-type]


def take_pipe(path: Path) -> bytes | None:
    """All that comes down a pipe such as the shell's `<(...)`, or None if `path` is no pipe."""
    try:
        if not path.is_fifo():
            return None
        # Opened in this way, a pipe that nothing writes to is empty instead of a wait for ever.
        with open(path, "rb", opener=lambda at, flags: os.open(at, flags | os.O_NONBLOCK)) as pipe:
            os.set_blocking(pipe.fileno(), True)
            return _drain(pipe, path)
    except OSError as error:
        raise unreadable(path, error) from error


def unreadable(name: object, error: Exception) -> AudioError:
    cause = getattr(error, "strerror", None) or error
    return AudioError(f"{name}: cannot be read ({cause})", code="file_unreadable")


def _drain(file: BinaryIO, name: Path) -> bytes:
    """Read from the file's position to its end, and go back to that position if it can."""
    held = io.BytesIO()
    try:
        place = file.tell() if hasattr(file, "seekable") and file.seekable() else None
        _copy(file, held, name)
        if place and not held.tell():  # It has just been written, and not rewound.
            file.seek(0)
            _copy(file, held, name)
        if place is not None:
            file.seek(place)
    except (TypeError, UnicodeDecodeError) as error:
        raise AudioError(
            f"{name}: does not give bytes; open it in binary mode", code="wrong_type"
        ) from error
    except (OSError, ValueError, EOFError) as error:
        raise unreadable(name, error) from error
    return held.getvalue()


def _copy(file: BinaryIO, held: io.BytesIO, name: Path) -> None:
    while held.write(file.read(1 << 20)):
        if held.tell() > MAX_STREAM_GIB * 2**30:
            raise AudioError(
                f"{name}: is larger than the limit of {MAX_STREAM_GIB} GiB for a stream; "
                "save it to a file and give the path",
                code="too_long",
            )
