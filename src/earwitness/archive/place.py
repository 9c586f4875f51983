"""Where the index is, and deleting it."""

import os
from pathlib import Path

from platformdirs import user_cache_path

from earwitness.base.errors import EarwitnessError
from earwitness.base.outputs import write_error
from earwitness.base.types import PathLike

APPLICATION = b"EarI"
"""SQLite keeps this at byte 68 of every index."""


def index_path(index: PathLike | None = None) -> Path:
    """The index's file: the one given, or `EARWITNESS_INDEX`, or one in the user's cache folder."""
    given = index or os.environ.get("EARWITNESS_INDEX")
    return Path(given or user_cache_path("earwitness", appauthor=False) / "index.db").absolute()


def delete_index(index: PathLike | None = None) -> bool:
    """Delete the index with all of its voiceprints, and say whether there was one."""
    path = index_path(index)
    try:
        if not path.exists():
            return False
        require_index(path)
        real = path.resolve()
        real.unlink()
        real.with_name(f"{real.name}-journal").unlink(missing_ok=True)
    except OSError as error:
        raise write_error(path, error) from error
    return True


def require_index(path: Path) -> None:
    """Refuse whatever is neither an index nor an empty file, so that it comes to no harm."""
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(72)
        if not start or start[68:] == APPLICATION:
            return
    raise EarwitnessError(
        f"{path}: is not an index of recordings; name another file",
        code="bad_index",
        option="index",
    )
