"""People and their recordings, as rows of a store within one transaction."""

import sqlite3
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from earwitness.base.errors import StoreError
from earwitness.base.types import Seconds
from earwitness.features.bands import Band
from earwitness.model.backend import Backend
from earwitness.model.pooled import Pooled, pool, seconds
from earwitness.model.voiceprint import Speaker, Summary
from earwitness.store.entries import Entry
from earwitness.store.voiceprints import damaged, seal, sketches, unseal

_LONGEST_NAME, _ID = 200, 12


@dataclass(frozen=True)
class Person:
    """An enrolled person, with their number of recordings and seconds of speech."""

    name: str
    recordings: int
    seconds: float


@dataclass(frozen=True)
class Enrolment:
    """One of a person's recordings.

    Attributes:
        id: The start of the digest of its samples.
        added: When it was enrolled, in ISO 8601; None if Earwitness 0.1 enrolled it.
        seconds: Of speech; None, like `band`, if its voiceprint is damaged.
        audio: Whether its audio is kept.
    """

    id: str
    added: str | None
    seconds: Seconds | None
    band: Band | None
    audio: bool


@dataclass(frozen=True)
class People:
    """A person is known here by the id of their row."""

    path: Path
    database: sqlite3.Connection

    def names(self) -> dict[int, str]:
        return dict(self.database.execute("SELECT id, name FROM speakers ORDER BY id"))

    def name(self, person: int) -> str:
        query = "SELECT name FROM speakers WHERE id = ?"
        return str(self.database.execute(query, [person]).fetchone()[0])

    def find(self, name: str) -> int:
        query, name = "SELECT id FROM speakers WHERE folded = ?", clean(name)
        for (person,) in self.database.execute(query, [name.casefold()]):
            return int(person)
        raise StoreError(f"{self.path}: nobody called {name!r} is enrolled", code="unknown_name")

    def find_or_add(self, name: str) -> int:
        insert, name = "INSERT OR IGNORE INTO speakers VALUES (NULL, ?, ?, 0, 0)", clean(name)
        self.database.execute(insert, (name, name.casefold()))
        person = self.find(name)
        check_spelling(self.path, name, self.name(person))
        return person

    def remove(self, person: int) -> None:
        self.database.execute("DELETE FROM speakers WHERE id = ?", [person])

    def networks(self) -> dict[str, str]:
        """Where each network that enrolments used is, by the name of its system."""
        return dict(self.database.execute("SELECT system, location FROM networks"))

    def remember(self, networks: Mapping[str, str]) -> None:
        self.database.executemany("REPLACE INTO networks VALUES (?, ?)", networks.items())

    def systems(self) -> set[str]:
        """The systems of the store's networks and sketches."""
        query = "SELECT system FROM networks UNION SELECT system FROM sketches"
        return {system for (system,) in self.database.execute(query)}

    def first_systems(self) -> set[str]:
        """Those of the people whom format 1 enrolled, which recorded no networks and no dates."""
        query = """SELECT DISTINCT system FROM sketches WHERE speaker IN (SELECT speaker
            FROM recordings LEFT JOIN dates USING (speaker, digest) WHERE added IS NULL)"""
        return {system for (system,) in self.database.execute(query)}

    def owners(self, digest: str) -> list[int]:
        query = "SELECT speaker FROM recordings WHERE digest = ?"
        return [person for (person,) in self.database.execute(query, [digest])]

    def listing(self, person: int) -> list[tuple[str, str | None, bool]]:
        """Each recording's digest, date and whether its audio is kept, oldest first."""
        query = """SELECT digest, added, audio.rowid IS NOT NULL FROM recordings
            LEFT JOIN dates USING (speaker, digest) LEFT JOIN audio USING (speaker, digest)
            WHERE speaker = ? ORDER BY added, recordings.rowid"""
        rows = self.database.execute(query, [person])
        return [(digest, added, bool(kept)) for digest, added, kept in rows]

    def enrolments(self, person: int) -> list[Enrolment]:
        found = []
        for digest, added, kept in self.listing(person):
            try:
                summary = self.summary(person, digest)
                amount = round(seconds(summary), 2)
                found.append(Enrolment(digest[:_ID], added, amount, summary.band, kept))
            except StoreError:  # shown all the same, so that it can be removed
                found.append(Enrolment(digest[:_ID], added, None, None, kept))
        return found

    def summary(self, person: int, digest: str) -> Summary:
        query = "SELECT voiceprint FROM recordings WHERE speaker = ? AND digest = ?"
        (data,) = self.database.execute(query, [person, digest]).fetchone()
        return unseal(data, Summary, self.name(person))[0]

    def entries(self, person: int) -> Iterable[Entry]:
        """A person's recordings in full, one at a time."""
        query = "SELECT file FROM audio WHERE speaker = ? AND digest = ?"
        for digest, added, kept in self.listing(person):
            audio = self.database.execute(query, [person, digest]).fetchone()[0] if kept else None
            summary = self.summary(person, digest)
            yield Entry(digest, summary, label(self.name(person), digest), added, audio)

    def put(self, person: int, entry: Entry) -> None:
        """Add a recording or renew its summary. It keeps any date and audio that it has."""
        key = person, entry.digest
        self.database.execute(
            "INSERT INTO recordings VALUES (?, ?, ?) ON CONFLICT (speaker, digest) "
            "DO UPDATE SET voiceprint = excluded.voiceprint",
            (*key, seal(entry.summary)),
        )
        for table, value in (("dates", entry.added), ("audio", entry.audio)):
            if value is not None:
                insert = f"INSERT OR IGNORE INTO {table} VALUES (?, ?, ?)"
                self.database.execute(insert, (*key, value))

    def find_recording(self, person: int, id: str) -> str:
        """The digest that an `Enrolment`'s id stands for."""
        found = [each for each, *_ in self.listing(person) if id in (each, each[:_ID])]
        if len(found) != 1:
            raise StoreError(
                f"{self.path}: {self.name(person)!r} has no recording with the id {id!r}",
                code="unknown_recording",
            )
        return found[0]

    def drop(self, person: int, digest: str) -> None:
        query = "DELETE FROM recordings WHERE speaker = ? AND digest = ?"
        self.database.execute(query, [person, digest])

    def pooled(self, person: int) -> Pooled:
        query = "SELECT voiceprint FROM pooled WHERE speaker = ?"
        for (data,) in self.database.execute(query, [person]):
            return unseal(data, Speaker, self.name(person))
        raise damaged(self.name(person))

    def pool(self, person: int, backend: Backend) -> Person:
        """Make a person's pooled voiceprint afresh from all of their recordings."""
        digests = sorted(digest for digest, *_ in self.listing(person))
        pooled = pool(backend, [self.summary(person, digest) for digest in digests])
        self.database.execute("REPLACE INTO pooled VALUES (?, ?)", (person, seal(pooled)))
        self.database.execute("DELETE FROM sketches WHERE speaker = ?", [person])
        sketched = sketches(backend, pooled[0])
        rows = [(person, system, each.tobytes()) for system, each in sketched.items()]
        self.database.executemany("INSERT INTO sketches VALUES (?, ?, ?)", rows)
        amount = len(digests), round(seconds(pooled[0]), 2)
        update = "UPDATE speakers SET recordings = ?, seconds = ? WHERE id = ?"
        self.database.execute(update, (*amount, person))
        return Person(self.name(person), *amount)


def label(name: str, digest: str) -> str:
    """What messages call a stored recording."""
    return f"recording {digest[:_ID]} of {name!r}"


def clean(name: str) -> str:
    """A name in one Unicode spelling, with single spaces."""
    tidy = " ".join(unicodedata.normalize("NFC", name).split())
    unusable = any(unicodedata.category(letter) in ("Cc", "Cs") for letter in tidy)
    if unusable or not 0 < len(tidy) <= _LONGEST_NAME:
        raise StoreError(
            f"{name[:40]!r} is no name: use 1 to {_LONGEST_NAME} printable characters",
            code="bad_name",
        )
    return tidy


def check_spelling(where: object, name: str, known: str) -> None:
    """Names that differ by case alone are never merged by guess."""
    if name != known:
        raise StoreError(
            f"{where}: already has {known!r}; use that spelling if {name!r} is the same person, "
            "or else another name",
            code="bad_name",
        )
