"""The workers and the disk space of one long job."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from earwitness.base.outputs import write_error
from earwitness.base.types import PathLike
from earwitness.parallel.dataset import Dataset, Item
from earwitness.parallel.mapping import Workers
from earwitness.parallel.workers import start_workers


@dataclass(frozen=True)
class Workspace:
    """The workers that a job runs on, and the folders that it keeps its results in.

    Attributes:
        cache: For results that a later run may use, each named by a digest of all that made it.
        scratch: For what only this run needs.
    """

    workers: Workers
    cache: Path
    scratch: Path

    def dataset[T](self, items: Sequence[Item[T]], batch: int = 16) -> Dataset[T]:
        return Dataset(items, self.workers, batch, self.scratch, self.cache / "trained")


@contextmanager
def open_workspace(
    jobs: int | None = None, scheduler: str | None = None, cache: PathLike | None = None
) -> Iterator[Workspace]:
    """Both folders hold voices, so are private to their owner. Only `cache` outlives the job.

    A cluster's workers must see the same files, so there the default place is the current folder.
    """
    with ExitStack() as stack:
        kept = None if cache is None else Path(cache).resolve() / f"v{version('earwitness')}"
        parent = kept or (Path.cwd() if scheduler else Path(tempfile.gettempdir()))
        try:
            parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder = tempfile.TemporaryDirectory(prefix=".earwitness-", dir=parent)
        except OSError as error:
            raise write_error(parent, error) from error
        scratch = Path(stack.enter_context(folder))
        workers = stack.enter_context(start_workers(jobs, scheduler, scratch))
        yield Workspace(workers, kept or scratch, scratch)
