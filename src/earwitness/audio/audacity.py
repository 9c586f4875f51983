"""Reading the labels that Audacity exports: a start, an end and a text on each line."""

import re
from collections.abc import Sequence

from earwitness.audio.rttm import Turn
from earwitness.base.errors import FormatError
from earwitness.base.types import PathLike

# Some versions write the decimal comma of the user's country. `1,250` could be either kind.
_TIME = r'"?(-?\d{1,9}(?:(?:\.|,(?!\d{3}\b))\d++)?(?:[eE][-+]?\d\d?)?)"?'
_TABBED = re.compile(rf"\s*+{_TIME} *+\t\s*+{_TIME} *+(?:\t(.*))?")
_SPACED = re.compile(rf"\s*+{_TIME}\s++{_TIME}(?:\s++(.*))?")
# Comments, empty rows, and the line of frequencies under a label made in a spectrogram.
_NO_LABEL = re.compile(r'\s*+(#(?!N/A|[A-Z/0]+[!?])|\\)|[\s,;"]*+$')


def is_audacity(lines: Sequence[str]) -> bool:
    return any(map(_label, lines))


def _label(line: str) -> re.Match[str] | None:
    return (_TABBED if "\t" in line else _SPACED).fullmatch(line)


def parse_audacity(lines: Sequence[str], path: PathLike) -> list[Turn]:
    """Each label that covers a stretch of time, with its text as the speaker."""
    turns, begun = [], False
    for number, line in enumerate(lines, 1):
        if label := _label(line):
            start, end = (float(time.replace(",", ".")) for time in label.group(1, 2))
            if end < start:
                raise FormatError(f"{path}, line {number}: the label ends before it starts")
            if start < end:
                turns.append(Turn(start, end, " ".join((label[3] or "").split()).strip('" ')))
            begun = True
        elif not _NO_LABEL.match(line) and (begun or re.search(r"^\d|\d.*\t|\t\d", line[:200])):
            raise FormatError(
                f"{path}, line {number}: expected a start and an end in seconds, and a name, "
                "with tabs between them"
            )
    return turns
