"""The store's SQLite file: private, versioned, and changed only in whole transactions."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from earwitness.base.errors import StoreError
from earwitness.base.outputs import write_error

VERSION = 2
_APPLICATION = int.from_bytes(b"EarW")
_PATIENCE = 120.0  # seconds to wait for another writer
# Deleted rows are overwritten with zeros, and no write-ahead log keeps old pages.
_SETTINGS = (
    "foreign_keys = ON",
    "secure_delete = ON",
    "synchronous = EXTRA",
    "temp_store = MEMORY",
)

# Voiceprints come last in their rows, or in tables of their own, so that scans skip their pages.
_FORMAT_1 = (
    "CREATE TABLE model (key TEXT NOT NULL, file BLOB NOT NULL)",
    """CREATE TABLE speakers (
        id INTEGER PRIMARY KEY, name TEXT NOT NULL, folded TEXT NOT NULL UNIQUE,
        recordings INTEGER NOT NULL, seconds REAL NOT NULL)""",
    """CREATE TABLE pooled (
        speaker INTEGER PRIMARY KEY REFERENCES speakers ON DELETE CASCADE,
        voiceprint BLOB NOT NULL)""",
    """CREATE TABLE recordings (
        speaker INTEGER NOT NULL REFERENCES speakers ON DELETE CASCADE,
        digest TEXT NOT NULL, voiceprint BLOB NOT NULL, UNIQUE (speaker, digest))""",
    """CREATE TABLE sketches (
        speaker INTEGER NOT NULL REFERENCES speakers ON DELETE CASCADE,
        system TEXT NOT NULL, sketch BLOB NOT NULL, UNIQUE (speaker, system))""",
)
_RECORDING = """speaker INTEGER NOT NULL, digest TEXT NOT NULL, {}, UNIQUE (speaker, digest),
    FOREIGN KEY (speaker, digest) REFERENCES recordings (speaker, digest) ON DELETE CASCADE"""
# Format 2 only adds to it. Its blobs may be in either format, and are migrated as they are read.
_FORMAT_2 = {
    "dates": _RECORDING.format("added TEXT NOT NULL"),
    "audio": _RECORDING.format("file BLOB NOT NULL"),
    "networks": "system TEXT PRIMARY KEY, location TEXT",
    "band_sketches": """speaker INTEGER NOT NULL REFERENCES speakers ON DELETE CASCADE,
        band TEXT NOT NULL, layout TEXT NOT NULL, sketch BLOB NOT NULL, UNIQUE (speaker, band)""",
    "stamps": "block INTEGER PRIMARY KEY, stamp INTEGER NOT NULL",
}


class EmptyStoreError(StoreError):
    """Nobody was ever enrolled: there is no file, or a first enrolment never finished."""

    code = "empty_store"


def nobody(path: Path) -> EmptyStoreError:
    return EmptyStoreError(f"{path}: the store is empty; enrol somebody first")


@contextmanager
def transaction(
    path: Path, *, write: bool = False, create: bool = False
) -> Iterator[sqlite3.Connection]:
    """One transaction on a store. A writer's changes are on disk when the block ends."""
    try:
        if create:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not path.exists():
                path.touch(0o600)
        elif not path.exists():
            raise EmptyStoreError(f"{path}: no such store; enrol somebody first")
        # By path and not by URI, in which SQLite would take a Windows share's server for a host.
        database = sqlite3.connect(path.resolve(), timeout=_PATIENCE, isolation_level=None)
        try:
            for setting in _SETTINGS:
                database.execute(f"PRAGMA {setting}")
            database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            _check(database, path, write, create)
            yield database
            database.execute("COMMIT")
        finally:
            database.close()
    except OSError as error:
        if create:
            failure = write_error(path, error)
            raise StoreError(str(failure), code=failure.code) from error
        raise StoreError(f"{path}: cannot be opened ({error.strerror})") from error
    except sqlite3.Error as error:
        raise _failure(path, error) from error


def _failure(path: Path, error: sqlite3.Error) -> StoreError:
    """Tell what is wrong with the store's surroundings from what is wrong with the store."""
    match getattr(error, "sqlite_errorcode", 0) & 0xFF:  # the high bits only add detail
        case sqlite3.SQLITE_FULL:
            return StoreError(f"{path}: the disk is full; the store is unchanged", code="disk_full")
        case sqlite3.SQLITE_BUSY:
            return StoreError(f"{path}: another program keeps the store locked", code="store_busy")
        case sqlite3.SQLITE_READONLY:
            return StoreError(f"{path}: the store or its folder is read-only", code="not_writable")
        case sqlite3.SQLITE_IOERR:
            return StoreError(
                f"{path}: the disk failed to read or write; it may be full, or over a quota",
                code="system_error",
            )
    return StoreError(f"{path}: cannot be used as a speaker store ({error})")


def _check(database: sqlite3.Connection, path: Path, write: bool, create: bool) -> None:
    query = "SELECT * FROM pragma_application_id, pragma_user_version"
    application, version = database.execute(query).fetchone()
    tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
    if application == 0 and not tables:
        if not create:
            raise nobody(path)
        path.chmod(0o600)
        for statement in _FORMAT_1:
            database.execute(statement)
        database.execute(f"PRAGMA application_id = {_APPLICATION}")
    elif application != _APPLICATION:
        raise StoreError(f"{path}: is some other program's database, not a speaker store")
    elif version > VERSION:
        raise StoreError(
            f"{path}: has store format {version}, and this Earwitness reads up to {VERSION}; "
            "upgrade Earwitness"
        )
    # A reader makes do with empty tables of its own, so a read-only store opens as it is.
    for name, columns in _FORMAT_2.items():
        if name not in tables:
            database.execute(f"CREATE TABLE {'main' if write else 'temp'}.{name} ({columns})")
    if write and version < VERSION:
        database.execute("CREATE INDEX digests ON recordings (digest)")
        database.execute(f"PRAGMA user_version = {VERSION}")
