"""Worker processes on this machine, for jobs long enough to repay starting them.

Threads lose much of their time to the GIL, which FFmpeg takes about ten times for each packet.
"""

import os
import pickle
import secrets
import shutil
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from earwitness.base.collector import collect_seldom
from earwitness.base.errors import EarwitnessError
from earwitness.base.files import atomic_write
from earwitness.parallel.mapping import Workers, in_order, portable

MANY_TASKS = 200
"""Tasks in one list, usually recordings, from which processes repay their start."""

_SAFE_PATH = "PYTHONSAFEPATH"  # without it, a new Python imports from the current folder first
# loky would take a worker's model and features for a leak, and restart it.
_ENVIRONMENT = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15", "OPENBLAS_NUM_THREADS": "1", _SAFE_PATH: "1"}


class Processes(Workers):
    """Threads until the first long list of tasks, and processes from then on.

    Unlike those of `multiprocessing`, they do not run the caller's script again.
    """

    def __init__(self, jobs: int, scratch: Path) -> None:
        super().__init__(jobs)
        self.scratch = scratch
        self.pool: Any = None

    def map[T, R](self, function: Callable[[T], R], tasks: Iterable[T]) -> Iterator[R]:
        if self.pool is None:
            rest = iter(tasks)
            first = list(islice(rest, MANY_TASKS))
            if len(first) < MANY_TASKS:
                return super().map(function, first)
            self._start()
            tasks = chain(first, rest)
        return self._map(function, tasks)

    def close(self) -> None:
        super().close()
        if self.pool is not None:
            self.pool.shutdown(kill_workers=True)

    def _start(self) -> None:
        from loky import ProcessPoolExecutor

        prepare = partial(_prepare, os.getpid(), self.scratch)
        with _safe_path():  # the pool's helpers do not get `env`, and the first task starts them
            self.pool = ProcessPoolExecutor(self.jobs, initializer=prepare, env=_ENVIRONMENT)
            self.pool.submit(int)

    def _map[T, R](self, function: Callable[[T], R], tasks: Iterable[T]) -> Iterator[R]:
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
def _safe_path() -> Iterator[None]:
    given = _SAFE_PATH in os.environ
    os.environ.setdefault(_SAFE_PATH, "1")
    try:
        yield
    finally:
        if not given:
            os.environ.pop(_SAFE_PATH, None)


def _prepare(parent: int, scratch: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends its workers
    threading.Thread(target=_end_with, args=(parent, scratch), daemon=True).start()
    collect_seldom()


def _end_with(parent: int, scratch: Path) -> None:
    """A parent that was killed can neither end its workers nor remove their voiceprints."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(1)


def _call(path: Path, task: Any) -> Any:
    return _load(path)(task)


@lru_cache(maxsize=1)
def _load(path: Path) -> Any:
    function = pickle.loads(path.read_bytes())
    threadpool_limits(1)
    return function
