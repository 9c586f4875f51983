"""Worker processes on this machine, for jobs long enough to repay starting them.

Threads lose much of their time to the GIL, which FFmpeg takes about ten times for each packet.
"""

import os
import pickle
import secrets
import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from earwitness.base.collector import collect_seldom
from earwitness.base.errors import EarwitnessError
from earwitness.base.files import atomic_write
from earwitness.parallel.mapping import Workers, in_order, portable

T = TypeVar("T")
R = TypeVar("R")

_IDLE = 300  # seconds after which a worker leaves, so that none outlives a parent that was killed
_SAFE_PATH = "PYTHONSAFEPATH"  # without it, a new Python imports from the current folder first
# loky would take a worker's model and features for a leak, and restart it.
_ENVIRONMENT = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15", "OPENBLAS_NUM_THREADS": "1", _SAFE_PATH: "1"}


@dataclass(frozen=True)
class _Processes:
    pool: Any
    jobs: int
    scratch: Path

    def map(self, function: Callable[[T], R], tasks: Iterable[T]) -> Iterator[R]:
        import cloudpickle
        from loky import BrokenProcessPool

        # The function holds the model. From a file, it reaches each worker once.
        path = self.scratch / secrets.token_hex(16)
        with atomic_write(path, durable=False) as file:
            cloudpickle.dump(portable(function), file)
        try:
            yield from in_order(partial(self.pool.submit, _call, path), tasks, 2 * self.jobs)
        except BrokenProcessPool as error:
            raise EarwitnessError(
                "a worker process died; if memory ran out, use fewer jobs",
                code="worker_died",
                option="jobs",
            ) from error
        path.unlink()


@contextmanager
def start_processes(jobs: int, scratch: Path) -> Iterator[Workers]:
    """Unlike those of `multiprocessing`, they do not run the caller's script again."""
    from loky import ProcessPoolExecutor

    with _safe_path():  # the pool's own helpers do not get `env`, and the first task starts them
        pool = ProcessPoolExecutor(jobs, timeout=_IDLE, initializer=_prepare, env=_ENVIRONMENT)
        pool.submit(int)
    try:
        yield _Processes(pool, jobs, scratch)
    finally:
        pool.shutdown(kill_workers=True)


@contextmanager
def _safe_path() -> Iterator[None]:
    given = _SAFE_PATH in os.environ
    os.environ.setdefault(_SAFE_PATH, "1")
    try:
        yield
    finally:
        if not given:
            os.environ.pop(_SAFE_PATH, None)


def _prepare() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends its workers
    collect_seldom()


def _call(path: Path, task: Any) -> Any:
    return _load(path)(task)


@lru_cache(maxsize=1)
def _load(path: Path) -> Any:
    function = pickle.loads(path.read_bytes())
    threadpool_limits(1)
    return function
