"""The speaker store: enrol people, then verify or identify them."""

import sqlite3
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TypeVar

from platformdirs import user_data_path
from safetensors import SafetensorError

from earwitness.audio.reader import fingerprint
from earwitness.audio.source import Audio, as_audio
from earwitness.base.errors import StoreError
from earwitness.base.stored import deserialise, serialise
from earwitness.base.types import PathLike
from earwitness.engine import AnyModel, Engine, Networks, resolve
from earwitness.model.migration import migrate
from earwitness.model.model import Model
from earwitness.model.voiceprint import Speaker, Summary, Voiceprint
from earwitness.parallel.blas import one_blas_thread
from earwitness.parallel.workers import start_workers
from earwitness.stats.detection import Costs
from earwitness.store.database import EmptyStoreError, transaction
from earwitness.store.search import SHORTLIST, Identification, conclude, shortlist, sketches
from earwitness.verdict import Verdict

V = TypeVar("V", bound=Voiceprint)

_LONGEST_NAME = 200


@dataclass(frozen=True)
class Person:
    """An enrolled person, with their number of recordings and seconds of speech."""

    name: str
    recordings: int
    seconds: float


class Store:
    """Voiceprints in one SQLite file that only its owner can read. It keeps no audio.

    The first enrolment makes the file and copies the model into it; later calls use that copy.
    Every call is one transaction, so threads and processes may share a store.

    Args:
        path: The file; `speakers.db` in the user's data folder if None.
        model: An engine, a model or its file, for a new store; the bundled model if None. An
            existing store refuses any but its own.
        neural: The model's network. It counts for people who were always enrolled with it.
    """

    def __init__(
        self,
        path: PathLike | None = None,
        *,
        model: AnyModel = None,
        neural: Networks = None,
    ) -> None:
        default = user_data_path("earwitness", appauthor=False) / "speakers.db"
        self.path = default if path is None else Path(path)
        self._asked, self._neural = model, neural
        self._opened: tuple[str, Engine] | None = None

    def enroll(self, name: str, *recordings: Audio) -> Person:
        """Add recordings of a person: all of them, or none if one is unusable.

        A recording that the person already has counts once.
        """
        name, audio = _clean(name), [as_audio(each) for each in recordings]
        if not audio:
            raise StoreError(f"enrolling {name!r} needs at least one recording")
        engine = self._open(create=True)[1]
        with start_workers(engine.jobs) as workers:
            summarise = engine.extractor.summarise
            return self.add(
                name, dict(workers.map(lambda a: (fingerprint(a), summarise(a)), audio))
            )

    def add(self, name: str, summaries: Mapping[str, Summary]) -> Person:
        """Enrol summaries that the store's extractor made, keyed by their audio's digest."""
        name, (key, engine) = _clean(name), self._open(create=True)
        with transaction(self.path, write=True, create=True) as database:
            if not database.execute("SELECT 1 FROM model").fetchone():
                database.execute("INSERT INTO model VALUES (?, ?)", (key, engine.model.to_bytes()))
            self._check_model(database, key)
            database.execute(
                "INSERT OR IGNORE INTO speakers VALUES (NULL, ?, ?, 0, 0)", (name, name.casefold())
            )
            speaker, spelling = self._find(database, name)
            if spelling != name:
                raise StoreError(
                    f"{self.path}: already has {spelling!r}; use that spelling if {name!r} is the "
                    "same person, or else another name",
                    code="bad_name",
                )
            now = datetime.now(UTC).isoformat(timespec="seconds")
            for digest, summary in summaries.items():
                database.execute(
                    "INSERT INTO recordings VALUES (?, ?, ?) ON CONFLICT (speaker, digest) "
                    "DO UPDATE SET voiceprint = excluded.voiceprint",
                    (speaker, digest, serialise(summary)),
                )
                database.execute(
                    "INSERT OR IGNORE INTO dates VALUES (?, ?, ?)", (speaker, digest, now)
                )
            database.executemany("REPLACE INTO networks VALUES (?, ?)", engine.networks.items())
            return Person(name, *self._pool(database, speaker, engine))

    @one_blas_thread()
    def verify(
        self,
        name: str,
        audio: Audio,
        *,
        costs: Costs | None = None,
        false_accept_rate: float | None = None,
    ) -> Verdict:
        """Compare a recording with one enrolled person."""
        key, engine = self._open()
        with transaction(self.path) as database:
            self._check_model(database, key)
            speaker = self._pooled(database, self._find(database, _clean(name))[0])
        probe = engine.probe(*engine.summarise(audio))
        return engine.judge(speaker, probe, costs=costs, false_accept_rate=false_accept_rate)

    @one_blas_thread()
    def identify(self, audio: Audio, *, top: int = 5) -> Identification:
        """Rank the enrolled people, and name the best only if the evidence is convincing."""
        key, engine = self._open()
        probe, top = engine.probe(*engine.summarise(audio)), max(top, 1)
        with transaction(self.path) as database:
            self._check_model(database, key)
            names = dict(database.execute("SELECT id, name FROM speakers ORDER BY id"))
            if not names:
                raise EmptyStoreError(f"{self.path}: the store is empty; enrol somebody first")
            sketched = sketches(engine.backend, probe)
            chosen = shortlist(database, list(names), sketched, max(SHORTLIST, top))
            speakers = {names[speaker]: self._pooled(database, speaker) for speaker in chosen}
        return conclude(engine.backend, speakers, probe, enrolled=len(names), top=top)

    def speakers(self) -> list[Person]:
        """Everybody enrolled, by name."""
        try:
            with transaction(self.path) as database:
                query = "SELECT name, recordings, seconds FROM speakers ORDER BY folded"
                return [Person(*row) for row in database.execute(query)]
        except EmptyStoreError:
            return []

    def remove(self, name: str) -> None:
        """Erase a person: their name and voiceprints are overwritten in the file."""
        with transaction(self.path, write=True) as database:
            speaker, _ = self._find(database, _clean(name))
            database.execute("DELETE FROM speakers WHERE id = ?", [speaker])

    def _open(self, *, create: bool = False) -> tuple[str, Engine]:
        """The key under which the store keeps its model, and an engine for that model."""
        if self._opened is None:
            try:
                with transaction(self.path) as database:
                    key, data = database.execute("SELECT key, file FROM model").fetchone()
                model = Model.from_bytes(data, f"the model in {self.path}")
                if self._asked is not None and resolve(self._asked).key != model.key:
                    raise self._other_model()
            except EmptyStoreError:
                if not create:
                    raise
                model = resolve(self._asked)
                key = model.key
            if isinstance(self._asked, Engine):
                self._opened = key, Engine.of(self._asked, self._neural)
            else:
                self._opened = key, Engine(model, neural=self._neural)
        return self._opened

    def _check_model(self, database: sqlite3.Connection, key: str) -> None:
        """Another process may have made the store, or replaced it, since the model was opened."""
        if database.execute("SELECT key FROM model").fetchone() != (key,):
            raise self._other_model()

    def _other_model(self) -> StoreError:
        return StoreError(
            f"{self.path}: was made with another model, whose voiceprints this one cannot read; "
            "name no model, or use a new store",
            code="other_model",
        )

    def _find(self, database: sqlite3.Connection, name: str) -> tuple[int, str]:
        query = "SELECT id, name FROM speakers WHERE folded = ?"
        row: tuple[int, str] | None = database.execute(query, [name.casefold()]).fetchone()
        if row is None:
            raise StoreError(
                f"{self.path}: nobody called {name!r} is enrolled", code="unknown_name"
            )
        return row

    def _pool(
        self, database: sqlite3.Connection, speaker: int, engine: Engine
    ) -> tuple[int, float]:
        """Make a person's pooled voiceprint afresh from all of their recordings."""
        query = "SELECT voiceprint FROM recordings WHERE speaker = ? ORDER BY digest"
        summaries = [self._read(row[0], Summary) for row in database.execute(query, [speaker])]
        pooled = engine.enrol(summaries)
        database.execute(
            "INSERT OR REPLACE INTO pooled VALUES (?, ?)", (speaker, serialise(pooled))
        )
        database.execute("DELETE FROM sketches WHERE speaker = ?", [speaker])
        sketched = sketches(engine.backend, pooled)
        rows = [(speaker, name, each.tobytes()) for name, each in sketched.items()]
        database.executemany("INSERT INTO sketches VALUES (?, ?, ?)", rows)
        amount = pooled.recordings, round(pooled.quality["telephone"].seconds, 2)
        update = "UPDATE speakers SET recordings = ?, seconds = ? WHERE id = ?"
        database.execute(update, (*amount, speaker))
        return amount

    def _pooled(self, database: sqlite3.Connection, speaker: int) -> Speaker:
        query = "SELECT voiceprint FROM pooled WHERE speaker = ?"
        return self._read(database.execute(query, [speaker]).fetchone()[0], Speaker)

    def _read(self, data: bytes, kind: type[V]) -> V:
        try:
            voiceprint: V = deserialise(data, partial(migrate, pooled=kind is Speaker))
        except (SafetensorError, LookupError, TypeError, ValueError) as error:
            raise StoreError(f"{self.path}: holds a damaged voiceprint") from error
        return voiceprint


def _clean(name: str) -> str:
    """A name in one Unicode spelling, with single spaces."""
    clean = " ".join(unicodedata.normalize("NFC", name).split())
    unusable = any(unicodedata.category(letter) in ("Cc", "Cs") for letter in clean)
    if unusable or not 0 < len(clean) <= _LONGEST_NAME:
        raise StoreError(
            f"{name[:40]!r} is no name: use 1 to {_LONGEST_NAME} printable characters",
            code="bad_name",
        )
    return clean
