"""From two RTTM files to the diarization errors that `earwitness evaluate` shows."""

import logging
import math
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from earwitness.audio.rttm import Turn, parse_rttm
from earwitness.audio.source import Spans
from earwitness.base.errors import EarwitnessError, FormatError
from earwitness.base.types import PathLike, Seconds
from earwitness.corpus.lines import composed, has_content, line_error, read_lines
from earwitness.evaluation.diarization import DiarizationErrors, diarization_errors
from earwitness.evaluation.inputs import rttms_in
from earwitness.voices.diarization import Diarization

log = logging.getLogger(__name__)

type Turns = PathLike | Diarization | Sequence[Diarization] | Mapping[str, Sequence[Turn]]
"""An RTTM file, a folder of them, what `diarize` gave, or each recording's turns by its name."""

_REGION = re.compile(r"(\S.*?)\s+\S+\s+(\d+\.?\d*)\s+(\d+\.?\d*)")


@dataclass(frozen=True)
class DiarizationEvaluation(DiarizationErrors):
    """The errors in all the recordings together, those in each, and how they were counted."""

    by_recording: dict[str, DiarizationErrors] = field(default_factory=dict, repr=False)
    collar: Seconds = 0.0
    overlap: bool = True

    def to_json(self) -> dict[str, Any]:
        each = {name: errors.to_json() for name, errors in self.by_recording.items()}
        return {**super().to_json(), "by_recording": each}


def evaluate_diarization(
    found: Turns,
    reference: Turns,
    *,
    collar: Seconds = 0.0,
    overlap: bool = True,
    uem: PathLike | Mapping[str, Spans] | None = None,
) -> DiarizationEvaluation:
    """Measure the turns that a system `found` in each recording of the `reference`.

    `collar` is forgiven on each side of the reference's boundaries, so it is half of pyannote's.
    Without `overlap`, stretches with several people are not scored. A `uem` names the recordings
    and the times to score.
    """
    if not 0 <= collar < math.inf:
        raise EarwitnessError(f"a collar must be 0 seconds or more, not {collar}", option="collar")
    ours, truth = _turns(found), _turns(reference)
    regions = _read_uem(uem) if isinstance(uem, str | os.PathLike) else uem
    regions = None if regions is None else _by_name(regions.items())
    names = sorted(truth if regions is None else regions)
    for other, own in (("the system's turns", ours), ("the UEM", regions)):
        if own is not None and not own.keys() & truth.keys():
            raise FormatError(
                f"{other} and the reference have no recording in common; "
                f"they have {_some(own)} and {_some(truth)}",
                code="no_such_recording",
            )
    if absent := [name for name in names if name in truth and name not in ours]:
        log.warning("No turns were found in %s, so all the speech there is missed", _some(absent))
    if regions is None and (extra := ours.keys() - truth.keys()):
        log.warning("The reference lacks %s, so the turns there are not scored", _some(extra))
    each = {
        name: diarization_errors(
            truth.get(name, ()),
            ours.get(name, ()),
            collar=collar,
            overlap=overlap,
            within=None if regions is None else regions[name],
        )
        for name in names
    }
    total = sum(each.values(), DiarizationErrors())
    return DiarizationEvaluation(**vars(total), by_recording=each, collar=collar, overlap=overlap)


def _turns(given: Turns) -> dict[str, Sequence[Turn]]:
    if isinstance(given, Mapping):
        return _by_name(given.items())
    if not isinstance(given, str | os.PathLike):
        listed = [given] if isinstance(given, Diarization) else given
        return _by_name((each.recording, each.turns) for each in listed)
    files = rttms_in(Path(given)) if Path(given).is_dir() else [Path(given)]
    parsed = (parse_rttm([line for _, line in _lines(file)], file) for file in files)
    recordings = _by_name((item for each in parsed for item in each.items()), f"{given}: ")
    if not recordings:
        raise FormatError(f"{given}: holds no speaker turns; it must be an RTTM", code="no_turns")
    return dict(recordings)


def _by_name[T](items: Iterable[tuple[str, T]], where: str = "") -> dict[str, T]:
    """Recordings by their names as an RTTM is meant to hold them, with `_` for spaces."""
    found = {}
    for given, value in items:
        if (name := "_".join(composed(given).split())) in found:
            raise FormatError(f"{where}two recordings are called {name!r}; keep one")
        found[name] = value
    return found


def _read_uem(path: PathLike) -> dict[str, Spans]:
    regions: dict[str, Spans] = defaultdict(tuple)
    for number, line in _lines(path):
        if has_content(line) and not line.startswith(";"):
            row = _REGION.fullmatch(line)
            if not row or float(row[2]) > float(row[3]):
                raise line_error(path, number, "expected `recording channel start end`")
            regions[row[1]] += ((float(row[2]), float(row[3])),)
    if not regions:
        raise FormatError(f"{path}: names no times to score", code="empty_list")
    return dict(regions)


def _lines(path: PathLike) -> list[tuple[int, str]]:
    """Files that were joined have byte order marks in the middle."""
    return [(n, line.replace("\ufeff", "").strip()) for n, line in read_lines(path)]


def _some(names: Iterable[str]) -> str:
    first, *rest = sorted(names) or [""]
    return f"{first!r} and {len(rest):,} more" if rest else repr(first)
