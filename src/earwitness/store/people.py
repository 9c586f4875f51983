"""People and their recordings, as rows of a store within one transaction."""

import sqlite3
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from earwitness.base.errors import StoreError
from earwitness.base.types import Seconds
from earwitness.features.bands import Band
from earwitness.model.backend import Backend
from earwitness.model.pooled import Pooled, facing, pool, seconds
from earwitness.model.voiceprint import Probe, Speaker, Summary
from earwitness.store.database import nobody
from earwitness.store.entries import Entry
from earwitness.store.names import check_spelling, clean
from earwitness.store.sketches import Sketch, sketch
from earwitness.store.voiceprints import checked, is_exact, seal, unseal

_ID = 12
BLOCK = 4096
"""People under one stamp, by their ids."""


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
class Sealed:
    """A person as read from the file, to be opened once the transaction is over.

    Attributes:
        is_pooled: If not, `data` is the summary of their one recording, which is quick to pool.
    """

    name: str
    data: bytes
    is_pooled: bool

    def open(self, backend: Backend) -> Pooled:
        if self.is_pooled:
            return unseal(self.data, Speaker, self.name)
        return pool(backend, unseal(self.data, Summary, self.name))

    def facing(self, backend: Backend, probe: Probe) -> Speaker:
        """As `facing` gives them, but perhaps only in the band of the comparison."""
        if self.is_pooled:
            return facing(self.open(backend), probe)
        (summary,) = unseal(self.data, Summary, self.name)
        band = probe.band if probe.band in summary.parts else "telephone"
        return backend.enrol([replace(summary, parts={band: summary.parts[band]})])


@dataclass(frozen=True)
class People:
    """A person is known here by the id of their row."""

    path: Path
    database: sqlite3.Connection

    def names(self) -> dict[int, str]:
        return dict(self.database.execute("SELECT id, name FROM speakers ORDER BY id"))

    def everybody(self) -> list[int]:
        if found := list(self.names()):
            return found
        raise nobody(self.path)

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
        self._stamp(person)

    def networks(self, possible: Container[str]) -> dict[str, str | None]:
        """Where each network that enrolments used is, by the name of its system.

        Format 1 did not record that, but its sketches show which of the `possible` were used.
        """
        if found := dict(self.database.execute("SELECT system, location FROM networks")):
            return found
        used = self.database.execute("SELECT DISTINCT system FROM sketches")
        return {system: None for (system,) in used if system in possible}

    def remember(self, networks: Mapping[str, str | None]) -> None:
        self.database.executemany("REPLACE INTO networks VALUES (?, ?)", networks.items())

    def adopt(self, backend: Backend, networks: Mapping[str, str | None]) -> None:
        """Give the people of format 1 today's sketches, and record what their old ones showed."""
        if old := self.database.execute("SELECT DISTINCT speaker FROM sketches").fetchall():
            for (person,) in old:
                with suppress(StoreError):  # a damaged person is no reason to refuse another
                    self.put_sketches(person, sketch(backend, self.pooled(person, backend)))
            self.remember(networks)
            self.database.execute("DELETE FROM sketches")

    def owners(self, digests: Iterable[str]) -> dict[int, str]:
        """The people who have any of these recordings, with their names."""
        query = "SELECT id, name FROM recordings JOIN speakers ON speaker = id WHERE digest = ?"
        return dict(row for digest in digests for row in self.database.execute(query, [digest]))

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

    def voiceprint(self, person: int, digest: str) -> bytes:
        query = "SELECT voiceprint FROM recordings WHERE speaker = ? AND digest = ?"
        data: bytes = self.database.execute(query, [person, digest]).fetchone()[0]
        return data

    def summary(self, person: int, digest: str) -> Summary:
        return unseal(self.voiceprint(person, digest), Summary, self.name(person))[0]

    def entries(self, person: int) -> Iterable[Entry]:
        """A person's recordings in full, one at a time, each checked for damage."""
        query, name = "SELECT file FROM audio WHERE speaker = ? AND digest = ?", self.name(person)
        for digest, added, kept in self.listing(person):
            audio = self.database.execute(query, [person, digest]).fetchone()[0] if kept else None
            yield stored_entry(name, digest, self.voiceprint(person, digest), added, audio)

    def put(self, person: int, entry: Entry) -> None:
        """Add a recording or renew its summary. It keeps any date and audio that it has."""
        key = person, entry.digest
        self.database.execute(
            "INSERT INTO recordings VALUES (?, ?, ?) ON CONFLICT (speaker, digest) "
            "DO UPDATE SET voiceprint = excluded.voiceprint",
            (*key, entry.voiceprint),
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

    def sealed(self, person: int) -> Sealed | None:
        """None if they are no longer enrolled."""
        query = """SELECT name, recordings, voiceprint FROM speakers
            LEFT JOIN pooled ON speaker = id WHERE id = ?"""
        for name, recordings, data in self.database.execute(query, [person]).fetchall():
            if data is not None:
                return Sealed(name, data, is_pooled=True)
            query = "SELECT voiceprint FROM recordings WHERE speaker = ?"
            row = self.database.execute(query, [person]).fetchone() if recordings == 1 else None
            return Sealed(name, row[0] if row else b"", is_pooled=False)
        return None

    def pooled(self, person: int, backend: Backend) -> Pooled:
        sealed = self.sealed(person)
        assert sealed is not None
        return sealed.open(backend)

    def pool(self, person: int, backend: Backend) -> Person:
        """Make a person's pooled voiceprint and sketches afresh from all of their recordings."""
        digests, name = sorted(digest for digest, *_ in self.listing(person)), self.name(person)
        blobs = [self.voiceprint(person, digest) for digest in digests]
        pooled = pool(backend, [unseal(data, Summary, name)[0] for data in blobs])
        self.database.execute("DELETE FROM pooled WHERE speaker = ?", [person])
        if len(digests) > 1:
            row = person, seal(pooled, exact=all(map(is_exact, blobs)))
            self.database.execute("INSERT INTO pooled VALUES (?, ?)", row)
        self.put_sketches(person, sketch(backend, pooled))
        amount = len(digests), round(seconds(pooled[0]), 2)
        update = "UPDATE speakers SET recordings = ?, seconds = ? WHERE id = ?"
        self.database.execute(update, (*amount, person))
        return Person(name, *amount)

    def put_sketches(self, person: int, sketches: Iterable[Sketch]) -> None:
        self.database.execute("DELETE FROM band_sketches WHERE speaker = ?", [person])
        rows = [(person, each.band, each.layout, checked(each.data)) for each in sketches]
        self.database.executemany("INSERT INTO band_sketches VALUES (?, ?, ?, ?)", rows)
        self._stamp(person)

    def _stamp(self, person: int) -> None:
        """Random and not counted, since a backup may be restored and then changed anew."""
        self.database.execute("REPLACE INTO stamps VALUES (?, random())", [person // BLOCK])


def stored_entry(
    name: str, digest: str, voiceprint: bytes, added: str | None, audio: bytes | None
) -> Entry:
    """A recording that a store or an export holds. One of format 1 gains a checksum."""
    (summary,) = unseal(voiceprint, Summary, name)
    sealed = seal(summary, exact=True) if is_exact(voiceprint) else voiceprint
    return Entry(digest, sealed, f"recording {digest[:_ID]} of {name!r}", added, audio)
