"""The speaker store: enrol people, then verify or identify them."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from platformdirs import user_data_path

from earwitness.audio.held import hold_channels
from earwitness.audio.source import Audio, as_audio
from earwitness.base.errors import AudioError
from earwitness.base.types import PathLike
from earwitness.corpus.read import read_corpus
from earwitness.corpus.recording import Corpus
from earwitness.engine import AnyModel, Engine, Networks, resolve
from earwitness.features.bands import Band
from earwitness.model.listener import WITHOUT_SPEECH
from earwitness.model.pooled import Pooled
from earwitness.model.voiceprint import Probe, Speaker, Summary
from earwitness.parallel.blas import one_blas_thread
from earwitness.stats.detection import Costs
from earwitness.store.binding import Binding, Setup
from earwitness.store.database import EmptyStoreError
from earwitness.store.entries import Entry, digests, reads
from earwitness.store.identification import Identification, names_for
from earwitness.store.intake import Enroller, Intake
from earwitness.store.names import clean
from earwitness.store.naming import Search
from earwitness.store.people import Enrolment, Person
from earwitness.store.search import Finder
from earwitness.store.transfer import export_people, import_people
from earwitness.store.upgrade import Upgrade, carry_out, plan
from earwitness.store.voiceprints import require_sound, seal
from earwitness.verdict import Verdict, outcome
from earwitness.voices.diarization import Diarization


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
        self._binding = Binding(self.path, model, neural)
        self._finder = Finder(self._binding)

    def __reduce__(self) -> tuple[object, ...]:
        """Another process gets a store of its own on the same file."""
        return partial(Store, model=self._binding.asked, neural=self._binding.neural), (self.path,)

    @property
    def engine(self) -> Engine:
        """What the store runs on now, or a new one would: the same object until that changes."""
        return self._binding.open(create=True)[1]

    @one_blas_thread()
    def pooled(self, name: str, band: Band = "full") -> Speaker:
        """A person as `engine` judges them, in the form that suits a probe of this band."""
        return self._pooled(self._binding.setup(), name)[-1 if band == "full" else 0]

    def enroll(
        self, name: str, *recordings: Audio, keep_audio: bool = False, force: bool = False
    ) -> Person:
        """Add recordings of a person: all of them, or none if one is unusable or another voice.

        A recording of several voices is refused, unless `excerpt` has chosen its `talker`.
        A recording that the person already has counts once. `keep_audio` stores the audio too, so
        that any later model can take over. `force` adds recordings that would weaken the person.
        """
        name, audio = clean(name), [as_audio(each) for each in recordings]
        return Enroller(self._binding, keep_audio=keep_audio, force=force).person(name, audio)

    def enroll_corpus(
        self, corpus: Corpus | PathLike, *, keep_audio: bool = False, force: bool = False
    ) -> Intake:
        """Enrol every speaker of a corpus, each in a transaction of their own.

        A recording that is unusable, another voice or several is named in the log and set aside.
        """
        corpus = corpus if isinstance(corpus, Corpus) else read_corpus(corpus)
        enroller = Enroller(self._binding, keep_audio=keep_audio, force=force)
        return enroller.corpus(corpus, self.speakers())

    def add(self, name: str, summaries: Mapping[str, Summary], *, force: bool = False) -> Person:
        """Enrol summaries that the store's extractor made, keyed by their audio's digest."""
        entries = [Entry(digest, seal(each), digest) for digest, each in summaries.items()]
        return Enroller(self._binding, force=force).entries(clean(name), entries)

    @one_blas_thread()
    def verify(
        self,
        name: str,
        audio: Audio,
        *,
        costs: Costs | None = None,
        false_accept_rate: float | None = None,
    ) -> Verdict:
        """Say whether one enrolled person is the voice of a recording, or one of its voices."""
        setup, engine = self._binding.open()
        pooled, channels = self._pooled(setup, name), hold_channels(as_audio(audio))
        heard = engine.listener.hear_channels(channels, widest_only=pooled[-1].band == "full")
        pairs = engine.judge_voices(
            [(None, pooled)], heard, costs=costs, false_accept_rate=false_accept_rate
        )
        require_sound(name, pairs)
        own = digests(heard, channels)
        with self._binding.glance(setup) as people:
            enrolled = people.find(name) in people.owners(chain(*own))
        verdict = outcome(engine.backend, pairs, false_accept_rate, identical=enrolled)
        assert isinstance(verdict, Verdict)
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
        """Rank the enrolled people for each voice, and name the best if the evidence convinces.

        `prior` is the probability that a voice is enrolled, and `false_alarm_rate` the share of
        recordings of strangers in which somebody may be named.
        """
        return self._finder.identify(as_audio(audio), Search(prior, false_alarm_rate), top)

    @one_blas_thread()
    def name_voices(self, audio: Audio, diarization: Diarization) -> Diarization:
        """A recording's diarization, with the names that `identify` gives to its voices.

        No name goes to two voices. Strangers, and voices too brief to tell, keep their numbers.
        """
        try:
            found = self._finder.identify(as_audio(audio), Search(), 1, diarization.voices)
        except AudioError as error:
            if error.code in WITHOUT_SPEECH:
                return diarization
            raise
        return diarization.renamed(names_for(found.voices, [v.name for v in diarization.voices]))

    @one_blas_thread()
    def search(
        self,
        probe: Probe,
        *,
        top: int = 5,
        prior: float = Search.prior,
        false_alarm_rate: float = Search.false_alarm_rate,
        voices: int = 1,
    ) -> Identification:
        """`identify` for a voice that `engine` has made into a probe: one of so many `voices`."""
        search = Search(prior, false_alarm_rate, voices)
        return self._finder.find(*self._binding.open(), probe, search, top)

    def speakers(self) -> list[Person]:
        """Everybody enrolled, by name."""
        try:
            with self._binding.glance() as people:
                query = "SELECT name, recordings, seconds FROM speakers ORDER BY folded"
                return [Person(*row) for row in people.database.execute(query)]
        except EmptyStoreError:
            return []

    def recordings(self, name: str) -> list[Enrolment]:
        """A person's recordings, oldest first."""
        with self._binding.glance() as people:
            return people.enrolments(people.find(name))

    def remove(self, name: str) -> None:
        """Erase a person: their name, voiceprints and audio are overwritten in the file."""
        with self._binding.people(write=True) as people:
            people.remove(people.find(name))

    @one_blas_thread()
    def remove_recording(self, name: str, id: str) -> Person | None:
        """Erase one of `recordings`. The person is erased with their last, which gives None."""
        setup = self._binding.setup()
        with self._binding.people(setup, write=True) as people:
            person = people.find(name)
            people.drop(person, people.find_recording(person, id))
            if people.listing(person):
                return people.pool(person, setup.model.backend)
            people.remove(person)
            return None

    @one_blas_thread()
    def upgrade(
        self, model: AnyModel = None, *, force: bool = False, dry_run: bool = False
    ) -> Upgrade:
        """Move everybody to another model, the bundled one if None, or else change nothing.

        A model with another extractor needs kept audio. `force` erases the recordings that have
        none, but never a person. `dry_run` only says what the move would take.
        """
        setup, new = self._binding.setup(), resolve(model)
        from_audio = not reads(new.extractor, setup.model.extractor)
        with self._binding.people(setup, write=not dry_run) as people:
            upgrade = plan(people, from_audio=from_audio)
            if dry_run:
                return upgrade
            engine = self._binding.engine(replace(setup, model=new), model)
            carry_out(people, setup, engine, upgrade, force=force)
        self._binding.follow(model)
        return upgrade

    def export(self, path: PathLike, *names: str) -> list[str]:
        """Write these people, or everybody, to a file that only its owner can read."""
        return export_people(self._binding, path, names)

    @one_blas_thread()
    def import_(self, path: PathLike, *names: str, force: bool = False) -> list[Person]:
        """Add these people of an export file, or all of them, in one transaction.

        A new store takes the file's model unless it was given one. A person who is enrolled already
        gains the file's recordings, which are checked as in `enroll`.
        """
        return import_people(self._binding, path, names, force=force)

    def _pooled(self, setup: Setup, name: str) -> Pooled:
        with self._binding.glance(setup) as people:
            return people.pooled(people.find(name), setup.model.backend)
