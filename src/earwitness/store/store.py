"""The speaker store: enrol people, then verify or identify them."""

import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from itertools import groupby
from pathlib import Path

from platformdirs import user_data_path

from earwitness.audio.source import Audio, as_audio
from earwitness.base.errors import AudioError, CorpusError, ModelError, StoreError
from earwitness.base.progress import track
from earwitness.base.types import PathLike
from earwitness.corpus.read import read_corpus
from earwitness.corpus.recording import Corpus, Recording
from earwitness.engine import AnyModel, Engine, Networks, resolve
from earwitness.features.bands import Band
from earwitness.model.model import Model
from earwitness.model.pooled import facing
from earwitness.model.voiceprint import Probe, Speaker, Summary
from earwitness.parallel.blas import one_blas_thread
from earwitness.parallel.workers import start_workers
from earwitness.stats.detection import Costs
from earwitness.store.admission import admit
from earwitness.store.database import EmptyStoreError, transaction
from earwitness.store.entries import Entry, hear, hear_again, reads
from earwitness.store.naming import Search
from earwitness.store.people import Enrolment, People, Person, check_spelling, clean
from earwitness.store.search import SHORTLIST, Identification, conclude, shortlist
from earwitness.store.transfer import open_export, write_export
from earwitness.store.upgrade import Upgrade, carry_out, listed, plan
from earwitness.store.voiceprints import damaged, sketches
from earwitness.verdict import Verdict

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Intake:
    """What enrolling a corpus did.

    Attributes:
        set_aside: One line for each recording that was left out, naming it and the cause.
    """

    people: list[Person]
    set_aside: list[str]


@dataclass(frozen=True)
class _Setup:
    """A store's model under its key, and the networks that its voiceprints were made with.

    Attributes:
        networks: Their locations by system, which format 1 did not record. None in a new store.
    """

    key: str
    model: Model
    networks: dict[str, str | None] | None


class Store:
    """Voiceprints in one SQLite file that only its owner can read. It keeps audio only if asked.

    The first enrolment makes the file, and records the model and the networks that later calls
    use. Every change is one transaction, so threads and processes may share a store.

    Args:
        path: The file; `speakers.db` in the user's data folder if None.
        model: An engine, a model or its file, for a new store; the bundled model if None. An
            existing store refuses any but its own, until it is upgraded.
        neural: The model's networks, for a new store or one whose networks have moved.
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
        self._loaded: tuple[str, Model] | None = None
        self._running: tuple[_Setup, Engine] | None = None

    @property
    def engine(self) -> Engine:
        """What the store runs on now, or a new one would: the same object until that changes."""
        return self._open(create=True)[1]

    def pooled(self, name: str, band: Band = "full") -> Speaker:
        """A person as `engine` judges them, in the form that suits a probe of this band."""
        with self._people(self._setup()) as people:
            return people.pooled(people.find(name))[-1 if band == "full" else 0]

    def enroll(
        self, name: str, *recordings: Audio, keep_audio: bool = False, force: bool = False
    ) -> Person:
        """Add recordings of a person: all of them, or none if one is unusable or another voice.

        A recording that the person already has counts once. `keep_audio` stores the audio too, so
        that any later model can take over. `force` adds recordings that would weaken the person.
        """
        name, audio = clean(name), [as_audio(each) for each in recordings]
        setup, engine = self._open(create=True)
        with start_workers(engine.jobs) as workers:
            listen = partial(hear, engine.extractor, keep_audio=keep_audio)
            person = self._admit(setup, engine, name, list(workers.map(listen, audio)), force)
        assert person is not None
        return person

    def enroll_corpus(
        self, corpus: Corpus | PathLike, *, keep_audio: bool = False, force: bool = False
    ) -> Intake:
        """Enrol every speaker of a corpus, each in a transaction of their own.

        A recording that is unusable, or another voice, is named in the log and set aside.
        """
        corpus = corpus if isinstance(corpus, Corpus) else read_corpus(corpus)
        labelled = self._labelled(corpus)
        setup, engine = self._open(create=True)

        def listen(task: tuple[str, Recording]) -> tuple[str, Entry | AudioError]:
            try:
                return task[0], hear(engine.extractor, task[1].source, keep_audio=keep_audio)
            except AudioError as error:
                return task[0], error

        intake = Intake([], [])
        with start_workers(engine.jobs) as workers:
            heard = track(workers.map(listen, labelled), "Enrolling", len(labelled))
            for name, group in groupby(heard, lambda each: each[0]):
                results, refusals = [result for _, result in group], list[StoreError]()
                entries = [each for each in results if isinstance(each, Entry)]
                person = entries and self._admit(setup, engine, name, entries, force, refusals)
                if person:
                    intake.people.append(person)
                for error in [each for each in results if isinstance(each, AudioError)] + refusals:
                    _log.warning("set aside %s", error)
                    intake.set_aside.append(str(error))
        if not intake.people:
            raise CorpusError(f"{corpus.name}: none of its recordings could be enrolled")
        return intake

    def add(self, name: str, summaries: Mapping[str, Summary], *, force: bool = False) -> Person:
        """Enrol summaries that the store's extractor made, keyed by their audio's digest."""
        entries = [Entry(digest, each, digest) for digest, each in summaries.items()]
        person = self._admit(*self._open(create=True), clean(name), entries, force)
        assert person is not None
        return person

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
        setup, engine = self._open()
        with self._people(setup) as people:
            pooled = people.pooled(people.find(name))
        probe = engine.probe(*engine.summarise(audio))
        verdict = engine.judge(
            facing(pooled, probe), probe, costs=costs, false_accept_rate=false_accept_rate
        )
        if not all(map(math.isfinite, [verdict.llr, *verdict.systems.values()])):
            raise damaged(name)
        return verdict

    @one_blas_thread()
    def identify(
        self,
        audio: Audio,
        *,
        top: int = 5,
        prior: float = Search.prior,
        false_alarm_rate: float = Search.false_alarm_rate,
    ) -> Identification:
        """Rank the enrolled people, and name the best only if the evidence is convincing.

        `prior` is the probability that the speaker is enrolled, and `false_alarm_rate` the share
        of searches for a stranger that may name somebody.
        """
        search, engine = Search(prior, false_alarm_rate), self._open()[1]
        heard = hear(engine.extractor, as_audio(audio))
        return self._search(engine.probe(heard.summary), heard.digest, search, top)

    @one_blas_thread()
    def search(
        self,
        probe: Probe,
        *,
        top: int = 5,
        prior: float = Search.prior,
        false_alarm_rate: float = Search.false_alarm_rate,
    ) -> Identification:
        """`identify` for one voice that `engine` has already made into a probe."""
        return self._search(probe, "", Search(prior, false_alarm_rate), top)

    def _search(self, probe: Probe, digest: str, search: Search, top: int) -> Identification:
        (setup, engine), top = self._open(), max(top, 1)
        with self._people(setup) as people:
            names, owners = self._everybody(people), people.owners(digest)
            sketched = sketches(engine.backend, probe)
            chosen = shortlist(people.database, list(names), sketched, max(SHORTLIST, top))
            speakers = {names[one]: facing(people.pooled(one), probe) for one in chosen + owners}
        return conclude(
            engine,
            speakers,
            probe,
            owners=[names[owner] for owner in owners],
            enrolled=len(names),
            search=search,
            top=top,
        )

    def speakers(self) -> list[Person]:
        """Everybody enrolled, by name."""
        try:
            with transaction(self.path) as database:
                query = "SELECT name, recordings, seconds FROM speakers ORDER BY folded"
                return [Person(*row) for row in database.execute(query)]
        except EmptyStoreError:
            return []

    def recordings(self, name: str) -> list[Enrolment]:
        """A person's recordings, oldest first."""
        with self._people() as people:
            return people.enrolments(people.find(name))

    def remove(self, name: str) -> None:
        """Erase a person: their name, voiceprints and audio are overwritten in the file."""
        with self._people(write=True) as people:
            people.remove(people.find(name))

    @one_blas_thread()
    def remove_recording(self, name: str, id: str) -> Person | None:
        """Erase one of `recordings`. The person is erased with their last, which gives None."""
        setup = self._setup()
        with self._people(setup, write=True) as people:
            person = people.find(name)
            people.drop(person, people.find_recording(person, id))
            if people.listing(person):
                return people.pool(person, setup.model.backend)
            people.remove(person)
            return None

    def upgrade(
        self, model: AnyModel = None, *, force: bool = False, dry_run: bool = False
    ) -> Upgrade:
        """Move everybody to another model, the bundled one if None, or else change nothing.

        A model with another extractor needs kept audio. `force` erases the recordings that have
        none, but never a person. `dry_run` only says what the move would take.
        """
        setup, new = self._setup(), resolve(model)
        from_audio = not reads(new.extractor, setup.model.extractor)
        with self._people(setup, write=not dry_run) as people:
            upgrade = plan(people, from_audio=from_audio)
            if dry_run:
                return upgrade
            engine = self._engine(replace(setup, model=new), model)
            carry_out(people, engine, upgrade, force=force)
        if self._asked is not None:
            self._asked = model
        return upgrade

    def export(self, path: PathLike, *names: str) -> list[str]:
        """Write these people, or everybody, to a file that only its owner can read."""
        with self._people() as people:
            chosen = list(dict.fromkeys(map(people.find, names)) or self._everybody(people))
            write_export(path, people, chosen)
            return [people.name(person) for person in chosen]

    @one_blas_thread()
    def import_(self, path: PathLike, *names: str, force: bool = False) -> list[Person]:
        """Add these people of an export file, or all of them, in one transaction.

        A new store takes the file's model unless it was given one. A person who is enrolled already
        gains the file's recordings, which are checked as in `enroll`.
        """
        with open_export(path) as export:
            chosen = list(dict.fromkeys(map(export.find, names)) or export.listings)
            setup = self._setup(create=True, default=export.model)
            engine, networks = None, export.networks if setup.networks is None else {}
            if not reads(setup.model.extractor, export.model.extractor):
                lacking = [n for n in chosen if not all(row[2] for row in export.listings[n])]
                if lacking:
                    raise StoreError(
                        f"{path}: was made with another extractor than {self.path}, and lacks the "
                        f"audio of {listed(lacking)}; enrol them again, or import into a new store",
                        code="must_enrol_again",
                    )
                engine = self._engine(setup, self._asked)
                networks = engine.networks
            elif self._neural is not None:
                networks = self._engine(setup, self._asked).networks
            added = []
            with self._people(setup, write=True, create=True) as people:
                for name in track(chosen, "Importing", len(chosen)):
                    entries = list(export.entries(name))
                    if engine is not None:
                        entries = [hear_again(engine.extractor, entry) for entry in entries]
                    backend = setup.model.backend
                    added.append(admit(people, backend, name, entries, force=force, vouched=True))
                people.remember(networks)
        return [person for person in added if person]

    @one_blas_thread()
    def _admit(
        self,
        setup: _Setup,
        engine: Engine,
        name: str,
        entries: Sequence[Entry],
        force: bool,
        set_aside: list[StoreError] | None = None,
    ) -> Person | None:
        if not entries:
            raise StoreError(f"enrolling {name!r} needs at least one recording")
        now = datetime.now(UTC).isoformat(timespec="seconds")
        dated = [replace(entry, added=now) for entry in entries]
        with self._people(setup, write=True, create=True) as people:
            needed = setup.networks or ()
            person = admit(
                people, engine.backend, name, dated, force=force, needed=needed, set_aside=set_aside
            )
            people.remember(engine.networks)
            return person

    def _labelled(self, corpus: Corpus) -> list[tuple[str, Recording]]:
        """Each recording with its speaker's name, by name. Bad names fail before any work."""
        spellings = {person.name.casefold(): person.name for person in self.speakers()}
        labelled = []
        for recording in corpus.recordings:
            if recording.speaker is None:
                raise CorpusError(f"{corpus.name}: does not say who speaks in {recording.id!r}")
            name = clean(recording.speaker)
            known = spellings.setdefault(name.casefold(), name)
            check_spelling(f"{self.path} or {corpus.name}", name, known)
            labelled.append((name, recording))
        return sorted(labelled, key=lambda each: each[0])

    def _everybody(self, people: People) -> dict[int, str]:
        if names := people.names():
            return names
        raise EmptyStoreError(f"{self.path}: the store is empty; enrol somebody first")

    @contextmanager
    def _people(
        self, setup: _Setup | None = None, *, write: bool = False, create: bool = False
    ) -> Iterator[People]:
        """One transaction, under the model of `setup`: another process may have changed that."""
        with transaction(self.path, write=write, create=create) as database:
            if setup is not None:
                found = database.execute("SELECT key FROM model").fetchone()
                if found is None and create:
                    row = setup.key, setup.model.to_bytes()
                    database.execute("INSERT INTO model VALUES (?, ?)", row)
                elif found != (setup.key,):
                    raise self._other_model()
            yield People(self.path, database)

    def _setup(self, *, create: bool = False, default: Model | None = None) -> _Setup:
        """What the store is made with now, or with `create` what a new one would be."""
        try:
            with self._people() as people:
                key, model = self._model(people)
                networks: dict[str, str | None] = dict(people.networks())
                if not networks and model.extractor.networks:
                    networks = dict.fromkeys(people.first_systems() & set(model.extractor.networks))
                return _Setup(key, model, networks)
        except EmptyStoreError:
            if not create:
                raise
        model = default if default and self._asked is None else resolve(self._asked)
        self._loaded = model.key, model
        return _Setup(model.key, model, None)

    def _model(self, people: People) -> tuple[str, Model]:
        row, loaded = people.database.execute("SELECT key FROM model").fetchone(), self._loaded
        if row is None:
            raise EmptyStoreError(f"{self.path}: the store is empty; enrol somebody first")
        if loaded is None or loaded[0] != row[0]:
            (data,) = people.database.execute("SELECT file FROM model").fetchone()
            model = Model.from_bytes(data, f"the model in {self.path}")
            if self._asked is not None and resolve(self._asked).key != model.key:
                raise self._other_model()
            self._loaded = loaded = row[0], model
        return loaded

    def _open(self, *, create: bool = False) -> tuple[_Setup, Engine]:
        setup, running = self._setup(create=create), self._running
        if running is None or running[0] != setup:
            self._running = running = setup, self._engine(setup, self._asked)
        return running

    def _engine(self, setup: _Setup, asked: AnyModel) -> Engine:
        """An engine with the networks that were given, or else with exactly the store's own."""
        scorers = setup.model.backend.branches["telephone"].scorers
        usable = setup.model.extractor.only(scorers).networks
        wanted = {name: place for name, place in (setup.networks or {}).items() if name in usable}
        if isinstance(asked, Engine):
            engine = Engine.of(asked, self._neural)
        elif self._neural is not None or setup.networks is None or None in wanted.values():
            engine = Engine(setup.model, neural=self._neural)
        else:
            try:
                return Engine(setup.model, neural=[place for place in wanted.values() if place])
            except ModelError as error:
                raise StoreError(
                    f"{self.path}: needs the network that it was made with: {error}",
                    code="missing_network",
                    option="neural",
                ) from error
        for name in wanted.keys() - engine.networks.keys():
            _log.warning("%s: its %s system is left out, for want of its network", self.path, name)
        return engine

    def _other_model(self) -> StoreError:
        return StoreError(
            f"{self.path}: was made with another model; name no model, or upgrade the store to "
            "this one",
            code="other_model",
        )
