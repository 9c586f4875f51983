"""Who appears where, and the manifest that says so."""

import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from earwitness.archive.archive import Appearance, Archive, Survey
from earwitness.archive.grouping import group
from earwitness.audio.source import Spans
from earwitness.base.files import write_text
from earwitness.base.outputs import Kind, is_stream
from earwitness.base.types import PathLike
from earwitness.corpus.lines import as_cell

_log = logging.getLogger(__name__)

_HEADER = "path,speaker,voice,channel,ranges,seconds,llr,id"
MANIFEST = Kind("a list of who appears where", _HEADER.encode(), (".csv",))


@dataclass(frozen=True)
class Member(Appearance):
    """A voice in an archive, with the person whom clustering gave it to.

    Attributes:
        speaker: The name that was made up for this voice's person, such as `person-07`.
        llr: The weakest link between this voice and the person's others, as a mean of ratios. It is
            None if there are no others.
    """

    speaker: str
    llr: float | None

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"speaker": self.speaker, "llr": self.llr}


@dataclass(frozen=True)
class Clusters:
    """The result of grouping an archive's voices by person.

    Attributes:
        rows: Each voice of each recording, in the order of the recordings.
    """

    rows: list[Member]
    survey: Survey

    @property
    def people(self) -> dict[str, list[Member]]:
        """Each person's voices, starting with the person who has most."""
        people: dict[str, list[Member]] = {}
        for row in sorted(self.rows, key=lambda row: row.speaker):
            people.setdefault(row.speaker, []).append(row)
        return people

    def to_json(self) -> dict[str, Any]:
        rows = [row.to_json() for row in self.rows]
        return {"people": len(self.people), "rows": rows} | self.survey.to_json()

    def save(self, path: PathLike) -> None:
        """Write a CSV manifest. Its paths are relative if the audio is under its own folder."""
        base = None if is_stream(Path(path)) else Path(path).absolute().parent
        lines = [_HEADER]
        for row in self.rows:
            line = ",".join(_cells(row, base))
            if line.encode(errors="replace").decode() == line:
                lines.append(line)
            else:
                _log.warning("%s: is left out of %s, as its name is not UTF-8", row.path, path)
        write_text(path, "\n".join(lines) + "\n", MANIFEST)


def sort_out(archive: Archive) -> Clusters:
    grouping = group(archive.ratios, archive.sketches, label="Comparing")
    groups = sorted(grouping.groups.values(), key=len, reverse=True)
    digits = len(str(len(groups)))
    names = {i: f"person-{n:0{digits}}" for n, own in enumerate(groups, 1) for i in own.tolist()}
    rows = [
        Member(**vars(each), speaker=names[i], llr=None if math.isnan(llr) else llr)
        for i, (each, llr) in enumerate(
            zip(archive.appearances, grouping.llr.tolist(), strict=True)
        )
    ]
    return Clusters(rows, archive.survey)


def _cells(row: Member, base: Path | None) -> Iterator[str]:
    path = row.path.absolute()
    text = (path.relative_to(base) if base and path.is_relative_to(base) else path).as_posix()
    # A spreadsheet takes nothing that starts with a dot and a slash for a formula or a number.
    yield as_cell(text if text[0].isalpha() or text[0] == "/" else f"./{text}")
    yield from (row.speaker, row.voice.name, str(row.channel or ""))
    yield as_cell(_ranges(row.recording.source.spans if row.sole else row.voice.alone or row.turns))
    yield f"{row.voice.seconds:.1f}"
    yield "" if row.llr is None else f"{row.llr:.2f}"
    yield as_cell(f"{row.recording.id}#{row.voice.name}")


def _ranges(spans: Spans) -> str:
    times = ([f"{time:.2f}" if time < math.inf else "" for time in span] for span in spans)
    return ", ".join(f"{start}-{end}" for start, end in times if start != end)
