"""Choosing where work runs: on this machine's threads or processes, or on a Dask cluster."""

import multiprocessing
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

from earwitness.base.errors import EarwitnessError
from earwitness.parallel.blas import one_blas_thread
from earwitness.parallel.cluster import connect
from earwitness.parallel.mapping import Workers
from earwitness.parallel.processes import Processes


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
    jobs = jobs or cores()
    pool: AbstractContextManager[Workers]
    if scheduler is not None:
        pool = connect(scheduler)
    elif jobs == 1 or scratch is None or multiprocessing.current_process().daemon:
        pool = closing(Workers(jobs))  # a daemon may have no children
    else:
        pool = closing(Processes(jobs, scratch))
    with one_blas_thread(), pool as workers:
        yield workers


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
