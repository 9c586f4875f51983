"""Where work runs: on this machine's threads, or on a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any, Protocol, TypeVar

from threadpoolctl import threadpool_limits

from earwitness.base.errors import EarwitnessError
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


@dataclass(frozen=True)
class _Threads:
    pool: ThreadPoolExecutor
    jobs: int

    def map(self, function: Callable[[T], R], tasks: Iterable[T]) -> Iterator[R]:
        return _in_order(lambda task: self.pool.submit(function, task), tasks, ahead=2 * self.jobs)


@dataclass(frozen=True)
class _Cluster:
    client: Any

    def map(self, function: Callable[[T], R], tasks: Iterable[T]) -> Iterator[R]:
        # The function holds the model. As a task's result it reaches each worker once, and unlike
        # scattered data it can be made again when the worker that held it dies.
        shared = self.client.submit(lambda: function, pure=False)
        call = partial(_call, defining_modules())
        submit = partial(self.client.submit, call, shared, pure=False)
        threads = sum(self.client.nthreads().values())
        # In a closure, a task is not searched for futures and rebuilt on the way.
        return _in_order(lambda task: submit(lambda: task), tasks, ahead=2 * threads + 2)


@contextmanager
def start_workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[Workers]:
    """Workers for one job: `jobs` threads, one per core by default, or a scheduler's cluster.

    BLAS keeps to one thread meanwhile, so results do not depend on the number of workers.
    """
    if jobs is not None and jobs < 1:
        raise EarwitnessError(f"the number of jobs must be at least 1, not {jobs}")
    jobs = jobs or _cores()
    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))
        if scheduler is not None:
            yield _Cluster(stack.enter_context(_connect(scheduler)))
        elif jobs == 1:
            yield Serial()
        else:
            pool = ThreadPoolExecutor(jobs)
            stack.callback(pool.shutdown, cancel_futures=True)
            yield _Threads(pool, jobs)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _connect(scheduler: str) -> Iterator[Any]:
    try:
        from dask import config
        from distributed import Client
    except ImportError as error:
        raise EarwitnessError("a scheduler needs Earwitness's `cluster` extra") from error
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise EarwitnessError(f"{scheduler}: no Dask scheduler answers there") from error
    # Dask takes a model of tens of megabytes for data sent by mistake.
    with client, config.set({"distributed.admin.large-graph-warning-threshold": "1GB"}):
        yield client


def _call(modules: list[str], function: Callable[[T], R], task: Callable[[], T]) -> R:
    for name in modules:
        import_module(name)
    return function(task())


def _in_order(submit: Callable[[T], Any], tasks: Iterable[T], ahead: int) -> Iterator[Any]:
    pending: deque[Any] = deque()
    for task in tasks:
        pending.append(submit(task))
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
