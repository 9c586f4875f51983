"""A manifest's entries, whatever its syntax, and the recordings that they become."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from earwitness.audio.source import Source, Spans
from earwitness.base.errors import AudioError
from earwitness.corpus.cells import keep_spelling, parse_sex
from earwitness.corpus.headers import sample_rate
from earwitness.corpus.lines import composed, line_error
from earwitness.corpus.paths import base_folder
from earwitness.corpus.recording import Recording, without_suffix
from earwitness.corpus.table import MISSING
from earwitness.corpus.times import TimeError


class Entry(NamedTuple):
    """One recording as a manifest gives it on a `line`. Its path may still be relative.

    Where times count samples, `spans_at` gives the spans for the file's sample rate.
    """

    line: int
    source: Source
    id: str = ""
    speaker: str = ""
    sex: str = ""
    session: str = ""
    text: str = ""
    spans_at: Callable[[float], Spans] | None = None
    condition: str = ""


@contextmanager
def at_line(path: Path, line: int) -> Iterator[None]:
    """Report a ValueError as a fault in a line of a manifest."""
    try:
        yield
    except TimeError as error:
        raise line_error(path, line, str(error), code="unclear_times") from error
    except ValueError as error:
        raise line_error(path, line, str(error)) from error


def recordings_of(path: Path, entries: Sequence[Entry]) -> list[Recording]:
    """The recordings of the manifest at `path`. One that is listed twice counts once."""
    base = base_folder(path.parent, (entry.source.path for entry in entries))
    recordings: dict[str, Recording] = {}
    spellings: dict[str, str] = {}
    rate_of = cache(sample_rate)
    for entry in entries:
        with at_line(path, entry.line):
            recording = _recording(base, entry, rate_of)
            keep_spelling(recording.speaker or "", spellings)
            if recordings.setdefault(recording.id, recording) != recording:
                raise ValueError(f"{recording.id!r} is listed twice, differently; keep one")
    return list(recordings.values())


def _recording(base: Path, entry: Entry, rate_of: Callable[[Path], float]) -> Recording:
    file = entry.source.path.as_posix()
    source = replace(entry.source, path=base / file)
    if "." not in file and not source.path.exists():
        raise ValueError(f"{file!r} is not an audio file")
    if entry.spans_at:
        try:
            source = replace(source, spans=entry.spans_at(rate_of(source.path)))
        except AudioError as error:
            raise ValueError(f"times count samples, whose rate is unknown: {error}") from error
    name = without_suffix(file)
    return Recording(
        composed(entry.id) or name + "".join(_marks(source)),
        source,
        composed(entry.speaker) or None,
        parse_sex(entry.sex),
        composed(entry.session) or (name if source.spans else None),
        " ".join(entry.text.split()) or None,
        condition=None if entry.condition.lower() in MISSING else composed(entry.condition),
    )


def _marks(source: Source) -> Iterable[str]:
    """What tells one part of a file from another, in an id."""
    if source.spans:
        yield f"@{source.spans[0][0]:.10g}-{source.spans[-1][1]:.10g}"
    if channel := source.channel:
        yield f":{'AB'[channel - 1] if channel <= 2 else channel}"
