"""Collections too large for memory, and the map-and-add by which everything is trained."""

import operator
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path
from typing import Any, Protocol, Self, cast

import numpy as np

from earwitness.base.progress import track
from earwitness.base.stored import deserialise, digest, remembered
from earwitness.parallel.mapping import Workers


class Addable(Protocol):
    def __add__(self, other: Self, /) -> Self: ...


class Item[T](Protocol):
    """A small description of something large, which any worker can load."""

    @property
    def key(self) -> str:
        """Equal keys promise equal content."""
        ...

    def load(self) -> T: ...


class Recipe[T, R](Protocol):
    """Settings that can train something storable."""

    @property
    def key(self) -> str: ...

    def train(self, data: Dataset[T]) -> R: ...


@dataclass(frozen=True)
class _Held[T]:
    value: T
    key: str = field(default_factory=lambda: secrets.token_hex(16))

    def load(self) -> T:
        return self.value


@dataclass(frozen=True)
class _Spilled:
    path: Path

    @property
    def key(self) -> str:
        return self.path.name

    def load(self) -> Any:
        return deserialise(self.path.read_bytes())


@dataclass(frozen=True)
class _Group[T]:
    items: Sequence[Item[T]]

    @property
    def key(self) -> str:
        return digest([item.key for item in self.items])

    def load(self) -> Iterator[T]:
        return (item.load() for item in self.items)


@dataclass(frozen=True, eq=False)
class Dataset[T]:
    """Items, and the workers that go through them.

    Work is cut into batches of a fixed size and added in order, so no result depends on the
    number of workers. Functions may run in another process: they must capture no dataset.
    A dataset leads to no items but its own, so a recipe hears only what it is handed.

    Attributes:
        batch: Items a task.
        scratch: Folder for `spill`, or None to keep spilled values in memory.
        cache: Folder where `trained` keeps its results for later runs, if any.
        shared: For each recipe that is not to be trained on these items, the key of its result.
    """

    items: Sequence[Item[T]]
    workers: Workers = field(default_factory=Workers)
    batch: int = 16
    scratch: Path | None = None
    cache: Path | None = None
    shared: dict[str, str] = field(default_factory=dict)
    _trained: dict[str, Any] = field(default_factory=dict)

    @staticmethod
    def of[V](values: Iterable[V], *, batch: int = 16) -> Dataset[V]:
        """A dataset of values that are already in memory."""
        return Dataset([_Held(value) for value in values], batch=batch)

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[T]:
        """Load the items one by one, in the calling thread."""
        return (item.load() for item in self.items)

    def where(self, keep: Callable[[T], bool]) -> Dataset[T]:
        """The items that pass a cheap test."""
        return replace(self, items=[item for item in self.items if keep(item.load())])

    def sharing(
        self, recipes: Iterable[Recipe[T, Any]], teachers: Dataset[T] | None = None
    ) -> Dataset[T]:
        """These items, with recipes trained now, on them or on `teachers`, for all their parts."""
        source, shared = self if teachers is None else teachers, dict(self.shared)
        for recipe in recipes:
            shared[recipe.key] = source._key(recipe)
            self._trained[shared[recipe.key]] = source.trained(recipe)
        return replace(self, shared=shared)

    def sample(self, count: int) -> Dataset[T]:
        """At most `count` items, chosen at random but always alike, in their order."""
        chosen = np.sort(np.random.default_rng(0).permutation(len(self))[:count])
        return replace(self, items=[self.items[index] for index in chosen])

    def groups(self, size: int) -> Dataset[Iterator[T]]:
        """Consecutive items taken together, for statistics that are matrix work."""
        groups = [_Group(self.items[i : i + size]) for i in range(0, len(self), size)]
        return Dataset(groups, self.workers, 1, self.scratch)

    def map[R](self, function: Callable[[T], R], label: str | None = None) -> list[R]:
        """The function's result for each item. Keep results small: they are all returned."""
        batches = self._run(lambda values: [function(value) for value in values], label)
        return [result for batch in batches for result in batch]

    def sum[S: Addable](self, accumulate: Callable[[T], S], label: str | None = None) -> S:
        """The sum of each item's statistics, over a dataset that is not empty."""
        parts = self._run(lambda values: reduce(operator.add, map(accumulate, values)), label)
        return reduce(operator.add, parts)

    def spill[R](
        self, pack: Callable[[Iterator[T]], R], label: str | None = None, *, batch: int = 0
    ) -> Dataset[R]:
        """Pack each batch into one storable value on disk, to go through many times cheaply."""
        folder = self.scratch

        def write(values: Iterator[T]) -> Item[R]:
            if folder is None:
                return _Held(pack(values))
            path = folder / secrets.token_hex(16)
            remembered(path, lambda: pack(values))
            return _Spilled(path)

        items = list(replace(self, batch=batch or self.batch)._run(write, label))
        return Dataset(items, self.workers, 1, self.scratch)

    def trained[R](self, recipe: Recipe[T, R]) -> R:
        """Train a recipe on these items, once, however many systems or runs ask for it."""
        key = self._key(recipe)
        if key not in self._trained:
            path = self.cache / key if self.cache else None
            self._trained[key] = remembered(path, lambda: recipe.train(self))
        return cast(R, self._trained[key])

    def _key(self, recipe: Recipe[T, Any]) -> str:
        keys = [recipe.key, *self.shared.values(), *(item.key for item in self.items)]
        return self.shared.get(recipe.key) or digest(keys)

    def _run[R](self, function: Callable[[Iterator[T]], R], label: str | None) -> Iterator[R]:
        tasks = [self.items[i : i + self.batch] for i in range(0, len(self), self.batch)]
        results = self.workers.map(lambda task: function(item.load() for item in task), tasks)
        return track(results, label, len(tasks))
