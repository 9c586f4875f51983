"""Choosing where work runs: on this machine's threads or processes, or on a Dask cluster."""

import multiprocessing
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

from threadpoolctl import threadpool_limits

from earwitness.base.errors import EarwitnessError
from earwitness.parallel.cluster import connect
from earwitness.parallel.mapping import Serial, Workers, in_order
from earwitness.parallel.processes import start_processes

T = TypeVar("T")
R = TypeVar("R")

MANY_TASKS = 200
"""Tasks in one list, usually recordings, from which processes repay their start."""


@dataclass(frozen=True)
class _Threads:
    pool: ThreadPoolExecutor
    jobs: int

    def map(self, function: Callable[[T], R], tasks: Iterable[T]) -> Iterator[R]:
        return in_order(lambda task: self.pool.submit(function, task), tasks, ahead=2 * self.jobs)


@dataclass
class _Growing:
    """Threads until the first long list of tasks, and processes from then on."""

    threads: Workers
    start: Callable[[], Workers]
    processes: Workers | None = None

    def map(self, function: Callable[[T], R], tasks: Iterable[T]) -> Iterator[R]:
        if self.processes is None:
            rest = iter(tasks)
            first = list(islice(rest, MANY_TASKS))
            if len(first) < MANY_TASKS:
                return self.threads.map(function, first)
            self.processes, tasks = self.start(), chain(first, rest)
        return self.processes.map(function, tasks)


@contextmanager
def start_workers(
    jobs: int | None = None, scheduler: str | None = None, scratch: Path | None = None
) -> Iterator[Workers]:
    """Workers for one job: `jobs` of them here, one per core by default, or a scheduler's.

    Those here are threads, unless the job is long and has a private `scratch` folder.
    BLAS keeps to one thread meanwhile, so results do not depend on the number of workers.
    """
    if jobs is not None and jobs < 1:
        raise EarwitnessError(f"the number of jobs must be at least 1, not {jobs}")
    jobs = jobs or _cores()
    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))
        if scheduler is not None:
            yield stack.enter_context(connect(scheduler))
        elif jobs == 1:
            yield Serial()
        else:
            threads = _Threads(ThreadPoolExecutor(jobs), jobs)
            stack.callback(threads.pool.shutdown, cancel_futures=True)
            if scratch is None or multiprocessing.current_process().daemon:  # may have no children
                yield threads
            else:
                yield _Growing(threads, lambda: stack.enter_context(start_processes(jobs, scratch)))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
