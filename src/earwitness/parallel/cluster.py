"""The workers of a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from earwitness.base.errors import EarwitnessError
from earwitness.parallel.mapping import Workers, in_order, portable


class _Cluster(Workers):
    def __init__(self, client: Any) -> None:
        super().__init__()
        self.client = client

    def map[T, R](self, function: Callable[[T], R], tasks: Iterable[T]) -> Iterator[R]:
        # The function holds the model. As a task's result it reaches each worker once, and unlike
        # scattered data it can be made again when the worker that held it dies.
        whole = portable(function)
        shared = self.client.submit(lambda: whole, pure=False)
        submit = partial(self.client.submit, _call, shared, pure=False)
        threads = sum(self.client.nthreads().values())
        # In a closure, a task is not searched for futures and rebuilt on the way.
        return in_order(lambda task: submit(lambda: task), tasks, ahead=2 * threads + 2)


@contextmanager
def connect(scheduler: str) -> Iterator[Workers]:
    try:
        from dask import config
        from distributed import Client
    except ImportError as error:
        raise EarwitnessError(
            "a scheduler needs Earwitness's `cluster` extra", code="missing_extra"
        ) from error
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise EarwitnessError(f"{scheduler}: no Dask scheduler answers there") from error
    # Dask takes a model of tens of megabytes for data sent by mistake.
    with client, config.set({"distributed.admin.large-graph-warning-threshold": "1GB"}):
        yield _Cluster(client)


def _call[T, R](function: Callable[[T], R], task: Callable[[], T]) -> R:
    return function(task())
