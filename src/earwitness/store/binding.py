"""A store's file, bound to the model and the networks that its voiceprints were made with."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from earwitness.base.errors import ModelError, StoreError
from earwitness.engine import AnyModel, Engine, Networks, resolve
from earwitness.model.model import Model
from earwitness.store.database import EmptyStoreError, nobody, transaction
from earwitness.store.people import People

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Setup:
    """A store's model under its key, and the networks that its voiceprints were made with.

    Attributes:
        networks: Their locations by system, which format 1 did not record. None in a new store.
    """

    key: str
    model: Model
    networks: dict[str, str | None] | None


class Binding:
    """Opens transactions, and keeps a model and an engine for as long as the file agrees with them.

    Attributes:
        asked: The model that the user named, if any.
        neural: The networks that the user named, if any.
    """

    def __init__(self, path: Path, asked: AnyModel, neural: Networks) -> None:
        self.path, self.asked, self.neural = path, asked, neural
        self._loaded: tuple[str, Model] | None = None
        self._new: Model | None = None
        self._running: tuple[Setup, Engine] | None = None
        self._reading, self._starting = threading.Lock(), threading.Lock()

    @contextmanager
    def people(
        self, setup: Setup | None = None, *, write: bool = False, create: bool = False
    ) -> Iterator[People]:
        """One transaction, under the model of `setup`: another process may have changed that."""
        with transaction(self.path, write=write, create=create) as database:
            people = People(self.path, database)
            if setup is not None:
                found = database.execute("SELECT key FROM model").fetchone()
                if found is None and create:
                    row = setup.key, setup.model.to_bytes()
                    database.execute("INSERT INTO model VALUES (?, ?)", row)
                elif found != (setup.key,):
                    raise self._other_model()
                if write:
                    people.adopt(setup.model.backend, setup.networks or {})
            yield people

    @contextmanager
    def glance(self, setup: Setup | None = None) -> Iterator[People]:
        """A short transaction that only reads, and that this store's threads take in turn.

        A process has one lock on the file. Readers that always overlapped would never let go of
        it, and no other program could write.
        """
        with self._reading, self.people(setup) as people:
            yield people

    def setup(self, *, create: bool = False, default: Model | None = None) -> Setup:
        """What the store is made with now, or with `create` what a new one would be."""
        try:
            with self.glance() as people:
                key, model = self._model(people)
                return Setup(key, model, people.networks(model.extractor.networks))
        except EmptyStoreError:
            if not create:
                raise
        if default and self.asked is None:
            model = default
        else:
            self._new = model = self._new or resolve(self.asked)
        self._loaded = model.key, model
        return Setup(model.key, model, None)

    def open(self, *, create: bool = False) -> tuple[Setup, Engine]:
        setup = self.setup(create=create)
        with self._starting:
            if self._running is None or not _serves(*self._running, setup):
                self._running = setup, self.engine(setup, self.asked)
            return setup, self._running[1]

    def follow(self, model: AnyModel) -> None:
        """The user has moved the store to this model, so it replaces the one that they named."""
        if self.asked is not None:
            self.asked, self._new = model, None

    def engine(self, setup: Setup, asked: AnyModel) -> Engine:
        """An engine with the networks that were given, or else with exactly the store's own."""
        scorers = setup.model.backend.branches["telephone"].scorers
        usable = setup.model.extractor.only(scorers).networks
        wanted = {name: place for name, place in (setup.networks or {}).items() if name in usable}
        if isinstance(asked, Engine):
            engine = Engine.of(asked, self.neural)
        elif self.neural is not None or setup.networks is None or None in wanted.values():
            engine = Engine(setup.model, neural=self.neural)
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

    def _model(self, people: People) -> tuple[str, Model]:
        row, loaded = people.database.execute("SELECT key FROM model").fetchone(), self._loaded
        if row is None:
            raise nobody(self.path)
        if loaded is None or loaded[0] != row[0]:
            asked = None if self.asked is None else resolve(self.asked)
            if asked is not None and asked.key == row[0]:
                model = asked
            else:  # a model of format 1 has another key once it is migrated
                (data,) = people.database.execute("SELECT file FROM model").fetchone()
                model = Model.from_bytes(data, f"the model in {self.path}")
                if asked is not None and asked.key != model.key:
                    raise self._other_model()
            self._loaded = loaded = row[0], model
        return loaded

    def _other_model(self) -> StoreError:
        return StoreError(
            f"{self.path}: was made with another model; name no model, or upgrade the store to "
            "this one",
            code="other_model",
        )


def _serves(made_for: Setup, engine: Engine, setup: Setup) -> bool:
    """Whether an engine is still the right one, as it is after a store records its networks."""
    return made_for.key == setup.key and setup.networks in (made_for.networks, engine.networks)
