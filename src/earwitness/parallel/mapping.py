"""What every kind of worker does: apply one function to many tasks."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from typing import Any, Protocol, TypeVar

from earwitness.base.stored import defining_modules

T = TypeVar("T")
R = TypeVar("R")


class Workers(Protocol):
    def map(self, function: Callable[[T], R], tasks: Iterable[T]) -> Iterator[R]:
        """Apply a function to every task; results come in order, and few are held at once."""
        ...


class Serial:
    """Does the work in the calling thread."""

    def map(self, function: Callable[[T], R], tasks: Iterable[T]) -> Iterator[R]:
        return map(function, tasks)


def in_order(submit: Callable[[T], Any], tasks: Iterable[T], ahead: int) -> Iterator[Any]:
    """The results of the futures that `submit` gives, with only so many waiting."""
    pending: deque[Any] = deque()
    for task in tasks:
        pending.append(submit(task))
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def portable(function: Callable[[T], R]) -> Callable[[T], R]:
    """The function for another process, which must know every stored class that this one does."""
    modules = defining_modules()

    def call(task: T) -> R:
        for name in modules:
            import_module(name)
        return function(task)

    return call
