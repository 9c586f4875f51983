"""Progress bars on standard error."""

import sys
from collections.abc import Iterable, Iterator


def track[T](items: Iterable[T], label: str | None, total: int) -> Iterator[T]:
    """Pass the items through, showing a bar if there is a label and a terminal to show it on."""
    if label is None or total < 2 or not sys.stderr.isatty():
        yield from items
        return
    import rich.console
    import rich.markup
    import rich.progress

    console = rich.console.Console(stderr=True)
    label = rich.markup.escape(label)
    yield from rich.progress.track(items, label, total, console=console, transient=True)


def track_bytes(chunks: Iterable[bytes], label: str, total: int | None) -> Iterator[bytes]:
    """Pass a download through, showing a bar if there is a terminal to show it on."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield from chunks
        return
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TransferSpeedColumn

    columns = label, BarColumn(), DownloadColumn(), TransferSpeedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task(label, total=total)
        for chunk in chunks:
            progress.advance(task, len(chunk))
            yield chunk
