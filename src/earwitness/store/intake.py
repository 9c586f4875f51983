"""Enrolling: from the audio of one person, or of a whole corpus, to rows of the store."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from itertools import groupby

from earwitness.audio.source import Signal, Source
from earwitness.base.errors import AudioError, CorpusError, StoreError
from earwitness.base.progress import track
from earwitness.corpus.recording import Corpus, Recording
from earwitness.hub.notices import staying_without
from earwitness.parallel.blas import one_blas_thread
from earwitness.parallel.workers import start_workers
from earwitness.store.admission import admit
from earwitness.store.binding import Binding
from earwitness.store.entries import Entry, hear
from earwitness.store.names import check_spelling, clean
from earwitness.store.people import Person

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Intake:
    """What enrolling a corpus did.

    Attributes:
        set_aside: One line for each recording that was left out, naming it and the cause.
    """

    people: list[Person]
    set_aside: list[str]


class Enroller:
    """Enrols under the model and networks that a store has as it begins."""

    def __init__(self, binding: Binding, *, keep_audio: bool = False, force: bool) -> None:
        self._binding, self._force = binding, force
        self._setup, self._engine = binding.open(create=True)
        self._hear = partial(hear, self._engine.listener, keep_audio=keep_audio)
        if self._setup.networks is None and self._engine.goes_without:
            staying_without()

    def person(self, name: str, audio: Sequence[Source | Signal]) -> Person:
        with start_workers(self._engine.jobs) as workers:
            return self.entries(name, list(workers.map(self._hear, audio)))

    def entries(self, name: str, entries: Sequence[Entry]) -> Person:
        if not entries:
            raise StoreError(f"enrolling {name!r} needs at least one recording")
        person = self._admit(name, entries)
        assert person is not None
        return person

    def corpus(self, corpus: Corpus, enrolled: Iterable[Person]) -> Intake:
        def listen(task: tuple[str, Recording]) -> tuple[str, Entry | AudioError]:
            try:
                return task[0], self._hear(task[1].source)
            except AudioError as error:
                return task[0], error

        labelled, intake = self._labelled(corpus, enrolled), Intake([], [])
        with start_workers(self._engine.jobs) as workers:
            heard = track(workers.map(listen, labelled), "Enrolling", len(labelled))
            for name, group in groupby(heard, lambda each: each[0]):
                results, refusals = [result for _, result in group], list[StoreError]()
                entries = [each for each in results if isinstance(each, Entry)]
                if entries and (person := self._admit(name, entries, refusals)):
                    intake.people.append(person)
                for error in [each for each in results if isinstance(each, AudioError)] + refusals:
                    _log.warning("set aside %s", error)
                    intake.set_aside.append(str(error))
        if not intake.people:
            raise CorpusError(f"{corpus.name}: none of its recordings could be enrolled")
        return intake

    @one_blas_thread()
    def _admit(
        self, name: str, entries: Sequence[Entry], set_aside: list[StoreError] | None = None
    ) -> Person | None:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        dated, needed = [replace(each, added=now) for each in entries], self._setup.networks or ()
        with self._binding.people(self._setup, write=True, create=True) as people:
            backend, force = self._engine.backend, self._force
            person = admit(
                people, backend, name, dated, force=force, needed=needed, set_aside=set_aside
            )
            people.remember(self._engine.networks)
            return person

    def _labelled(self, corpus: Corpus, enrolled: Iterable[Person]) -> list[tuple[str, Recording]]:
        """Each recording with its speaker's name, by name. Bad names fail before any work."""
        spellings = {person.name.casefold(): person.name for person in enrolled}
        labelled = []
        for recording in corpus.recordings:
            if recording.speaker is None:
                raise CorpusError(f"{corpus.name}: does not say who speaks in {recording.id!r}")
            name = clean(recording.speaker)
            known = spellings.setdefault(name.casefold(), name)
            check_spelling(f"{self._binding.path} or {corpus.name}", name, known)
            labelled.append((name, recording))
        return sorted(labelled, key=lambda each: each[0])
