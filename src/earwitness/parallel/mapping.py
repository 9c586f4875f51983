"""What every kind of worker does: apply one function to many tasks."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from typing import Any

from earwitness.base.stored import defining_modules


class Workers:
    """Does the work on so many threads, or with one job in the calling thread."""

    def __init__(self, jobs: int = 1) -> None:
        self.jobs, self._threads = jobs, ThreadPoolExecutor(jobs)

    def map[T, R](self, function: Callable[[T], R], tasks: Iterable[T]) -> Iterator[R]:
        """Apply a function to every task; results come in order, and few are held at once."""
        if self.jobs == 1:
            return map(function, tasks)
        return in_order(lambda task: self._threads.submit(function, task), tasks, 2 * self.jobs)

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)


def in_order[T](submit: Callable[[T], Any], tasks: Iterable[T], ahead: int) -> Iterator[Any]:
    """The results of the futures that `submit` gives, with only so many waiting."""
    pending: deque[Any] = deque()
    for task in tasks:
        pending.append(submit(task))
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def portable[T, R](function: Callable[[T], R]) -> Callable[[T], R]:
    """The function for another process, which must know every stored class that this one does."""
    modules = defining_modules()

    def call(task: T) -> R:
        for name in modules:
            import_module(name)
        return function(task)

    return call
