"""The index: one private SQLite file that remembers the voices of every recording asked about.

Files are known by path, and voices by the hash of a file's bytes, so a renamed or copied file is
not analysed again. Deleting the last file with some content deletes its voices. All of it can be
made again from the audio, so an index in another format is emptied and not migrated.
"""

import json
import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from earwitness.archive.place import APPLICATION, require_index
from earwitness.base.errors import EarwitnessError
from earwitness.base.outputs import write_error
from earwitness.voices.diarization import Voice

_VERSION = 1
_PATIENCE = 120.0  # seconds to wait for another writer
_MODELS = 2  # whose voices of one recording are kept, such as those with and without a network

# Deleted rows are overwritten with zeros, and the file shrinks.
_SETTINGS = ("foreign_keys = ON", "secure_delete = ON", "synchronous = NORMAL")
_TABLES = {
    "contents": "(hash TEXT PRIMARY KEY)",
    "files": "(path BLOB PRIMARY KEY, stamp TEXT NOT NULL, hash TEXT NOT NULL)",
    "hearings": """(id INTEGER PRIMARY KEY AUTOINCREMENT,
        hash TEXT NOT NULL REFERENCES contents ON DELETE CASCADE, part TEXT NOT NULL,
        model TEXT NOT NULL, refusal TEXT, UNIQUE (hash, part, model))""",
    "voices": """(hearing INTEGER NOT NULL REFERENCES hearings ON DELETE CASCADE,
        number INTEGER NOT NULL, voice TEXT NOT NULL, sketch BLOB NOT NULL,
        PRIMARY KEY (hearing, number))""",
    "prints": """(hearing INTEGER NOT NULL REFERENCES hearings ON DELETE CASCADE,
        number INTEGER NOT NULL, voiceprint BLOB NOT NULL, PRIMARY KEY (hearing, number))""",
    "overlaps": """(one INTEGER NOT NULL REFERENCES hearings ON DELETE CASCADE,
        other INTEGER NOT NULL REFERENCES hearings ON DELETE CASCADE, shared TEXT NOT NULL,
        PRIMARY KEY (one, other), UNIQUE (other, one))""",
}


class File(NamedTuple):
    """A file's `stamp` when its bytes had this hash."""

    stamp: str
    hash: str


class Content(NamedTuple):
    """A recording, whatever it is called: its file's hash, and which part of that is meant."""

    hash: str
    part: str


@dataclass(frozen=True)
class Hearing:
    """What a model made of a recording: its voices and their sketches, or the cause of none."""

    id: int
    voices: list[tuple[Voice, bytes]]
    refusal: str | None


def stamp(status: os.stat_result) -> str:
    """What changes whenever a file does. The last number also changes with its owner or name."""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


class Index:
    """An open index, as one model sees it. Each change is a transaction of its own."""

    def __init__(self, path: Path, database: sqlite3.Connection, model: str) -> None:
        self.path, self._database, self._model = path, database, model

    def files(self) -> dict[str, File]:
        rows = self._database.execute("SELECT path, stamp, hash FROM files")
        return {os.fsdecode(path): File(*rest) for path, *rest in rows}

    def update_files(self, changed: Mapping[str, File], gone: Sequence[str] = ()) -> None:
        with self._database as database:
            database.executemany(
                "DELETE FROM files WHERE path = ?", ([os.fsencode(path)] for path in gone)
            )
            for path, file in changed.items():
                database.execute("REPLACE INTO files VALUES (?, ?, ?)", [os.fsencode(path), *file])
                database.execute("INSERT OR IGNORE INTO contents VALUES (?)", [file.hash])

    def forget_orphans(self) -> None:
        """Delete the voices of whatever no known file holds any more."""
        orphans = "FROM contents WHERE hash NOT IN (SELECT hash FROM files)"
        # Looking first spares an unchanged index the wait for a lock.
        if self._database.execute(f"SELECT 1 {orphans} LIMIT 1").fetchall():
            with self._database as database:
                database.execute(f"DELETE {orphans}")

    def hearing(self, content: Content) -> Hearing | None:
        rows = self._database.execute(
            "SELECT id, refusal, voice, sketch FROM hearings LEFT JOIN voices ON hearing = id "
            "WHERE hash = ? AND part = ? AND model = ? ORDER BY number",
            [*content, self._model],
        ).fetchall()
        if not rows:
            return None
        try:
            voices = [(_voice(text), sketch) for _, _, text, sketch in rows if text is not None]
        except (TypeError, ValueError) as error:
            raise self.damaged() from error
        return Hearing(rows[0][0], voices, rows[0][1])

    def add(self, content: Content, heard: Sequence[tuple[Voice, bytes, bytes]] | str) -> None:
        """Keep a recording's voices, each with its sketch and voiceprint, or why it has none."""
        refusal, voices = (heard, ()) if isinstance(heard, str) else (None, heard)
        with self._database as database:
            database.execute("INSERT OR IGNORE INTO contents VALUES (?)", [content.hash])
            added = database.execute(
                "INSERT OR IGNORE INTO hearings (hash, part, model, refusal) VALUES (?, ?, ?, ?)",
                [*content, self._model, refusal and refusal.encode(errors="replace").decode()],
            )
            if not added.rowcount:  # another process was quicker
                return
            for number, (voice, sketch, voiceprint) in enumerate(voices):
                key = added.lastrowid, number
                text = json.dumps([voice.name, voice.turns, voice.alone, voice.channel])
                database.execute("INSERT INTO voices VALUES (?, ?, ?, ?)", [*key, text, sketch])
                database.execute("INSERT INTO prints VALUES (?, ?, ?)", [*key, voiceprint])
            database.execute(
                "DELETE FROM hearings WHERE id IN (SELECT id FROM hearings "
                "WHERE hash = ? AND part = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
                [*content, _MODELS],
            )

    def voiceprint(self, hearing: int, number: int) -> bytes:
        query = "SELECT voiceprint FROM prints WHERE hearing = ? AND number = ?"
        for (data,) in self._database.execute(query, [hearing, number]).fetchall():
            return bytes(data)
        raise self.changed()

    def overlap(self, one: int, other: int) -> str | None:
        """What `add_overlap` was told of two hearings."""
        query = "SELECT shared FROM overlaps WHERE one = ? AND other = ?"
        rows = self._database.execute(query, [one, other]).fetchall()
        return rows[0][0] if rows else None

    def add_overlap(self, one: int, other: int, shared: str) -> None:
        with self._database as database:
            database.execute("REPLACE INTO overlaps VALUES (?, ?, ?)", [one, other, shared])

    def damaged(self) -> EarwitnessError:
        return _damaged(self.path)

    def changed(self) -> EarwitnessError:
        return EarwitnessError(
            f"{self.path}: another command dropped a recording that this one needs; try again",
            code="bad_index",
        )


@contextmanager
def open_index(path: Path, model: str) -> Iterator[Index]:
    """Open the index or make it, for the model with this fingerprint."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(0o600)
        require_index(path)
        if not path.stat().st_size:
            path.chmod(0o600)
    except OSError as error:
        failure = write_error(path, error)
        raise EarwitnessError(str(failure), code=failure.code, option="index") from error
    try:
        with closing(
            sqlite3.connect(path, timeout=_PATIENCE, isolation_level="IMMEDIATE")
        ) as database:
            _prepare(database)
            yield Index(path, database, model)
    except sqlite3.Error as error:
        raise _failure(path, error) from error


def _prepare(database: sqlite3.Connection) -> None:
    def is_current() -> bool:
        return database.execute("PRAGMA user_version").fetchall() == [(_VERSION,)]

    for setting in _SETTINGS:
        database.execute(f"PRAGMA {setting}")
    if is_current():
        return
    # The very first write carries the mark, so that nobody takes a new index for something else.
    database.executescript(
        f"PRAGMA application_id = {int.from_bytes(APPLICATION)}; PRAGMA auto_vacuum = FULL; VACUUM"
    )
    with database:
        database.execute("BEGIN IMMEDIATE")
        if not is_current():
            query = (
                "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
            )
            for (name,) in database.execute(query).fetchall():
                database.execute(f'DROP TABLE "{name}"')
            for name, columns in _TABLES.items():
                database.execute(f"CREATE TABLE {name} {columns}")
            database.execute(f"PRAGMA user_version = {_VERSION}")


def _voice(text: str) -> Voice:
    name, turns, alone, channel = json.loads(text)
    return Voice(name, tuple(map(tuple, turns)), tuple(map(tuple, alone)), channel)


def _failure(path: Path, error: sqlite3.Error) -> EarwitnessError:
    match getattr(error, "sqlite_errorcode", 0) & 0xFF:
        case sqlite3.SQLITE_FULL:
            return EarwitnessError(f"{path}: the disk is full", code="disk_full", option="index")
        case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
            return _damaged(path)
    return EarwitnessError(
        f"{path}: the index cannot be used ({error})", code="bad_index", option="index"
    )


def _damaged(path: Path) -> EarwitnessError:
    return EarwitnessError(
        f"{path}: the index is damaged; delete it, and it will be made again", code="bad_index"
    )
