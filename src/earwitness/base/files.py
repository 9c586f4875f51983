"""Writing a file so that it is either whole or untouched."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

from earwitness.base.outputs import Kind, check_output, is_stream, write_error
from earwitness.base.types import PathLike


@contextmanager
def atomic_write(
    path: PathLike, kind: Kind | None = None, *, durable: bool = True, mode: int = 0o666
) -> Iterator[BinaryIO]:
    """Open a binary file that replaces `path` only when the block ends without an error.

    Whatever a user names has a `kind`, and must pass `check_output`; only files whose names
    Earwitness chose, such as caches, go without.
    A new file gets the permissions of `mode`, and a replaced one keeps its own.
    A `durable` file also survives a power cut; caches go without, for speed. Devices and pipes
    such as `/dev/stdout` cannot be replaced, so they are written directly.
    """
    if kind is not None:
        check_output(path, kind)
    try:
        if is_stream(Path(path)):
            with Path(path).open("ab") as file:
                yield file
            return
        target = Path(path).resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{secrets.token_hex(8)}.part")
        try:
            with open(draft, "xb", opener=partial(os.open, mode=mode)) as file:
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise write_error(path, error) from error


def write_text(path: PathLike, text: str, kind: Kind) -> None:
    """Write UTF-8 text atomically."""
    with atomic_write(path, kind) as file:
        file.write(text.encode())
