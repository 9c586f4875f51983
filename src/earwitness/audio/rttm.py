"""Reading RTTM: `SPEAKER recording channel start duration <NA> <NA> speaker <NA> <NA>`."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from earwitness.base.errors import FormatError
from earwitness.base.types import PathLike, Seconds

_NUMBER = re.compile(r"[-+]?(\d++\.?\d*+|\.\d++)([eE][-+]?\d++)?")
_CHANNEL = re.compile(r"\d{1,3}|[AB]|<NA>", re.IGNORECASE)
_NOTHING = ("<NA>", "NA")
_OTHER_TYPES = re.compile(
    r"SPKR-INFO|SEGMENT|NOSCORE|NO_RT_METADATA|LEXEME|NON-LEX|NON-SPEECH|FILLER|EDIT|IP|SU|CB|A/P"
)


class Turn(NamedTuple):
    """One stretch of one person's speech. `channel` counts from 1, and is None if it is unknown."""

    start: Seconds
    end: Seconds
    speaker: str
    channel: int | None = None


def parse_rttm(lines: Sequence[str], path: PathLike) -> dict[str, list[Turn]]:
    """The turns of each recording. Names of recordings and of people may hold spaces."""
    rows = []
    for number, line in enumerate(lines, 1):
        fields = line.split()
        if not fields or fields[0][0] in ";#" or _OTHER_TYPES.fullmatch(kind := fields[0].upper()):
            continue
        if kind == "SPEAKER" and (row := _row(fields)):
            if any(word.endswith("SPEAKER") for word in row[4][:-7]):
                raise FormatError(
                    f"{path}, line {number}: holds several turns; start a new line at each SPEAKER"
                )
            rows.append(row)
        elif "SPEAKER" in kind or "<NA>" in line or "SPEAKER" in fields:
            raise FormatError(
                f"{path}, line {number}: expected "
                "SPEAKER recording channel start duration <NA> <NA> speaker"
            )
    recordings = defaultdict(list)
    for row, name in zip(rows, _names([row[4] for row in rows]), strict=True):
        recordings[row[0]].append((*row[1:4], name))
    return {recording: _with_channels(turns) for recording, turns in recordings.items()}


def _row(fields: list[str]) -> tuple[str, Seconds, Seconds, str, list[str]] | None:
    """A line's recording, start, end and channel, and the words from the speaker's name on."""
    for at in range(2, len(fields) - 5):
        channel, start, duration, after = fields[at : at + 4]
        if _NUMBER.fullmatch(start) and _NUMBER.fullmatch(duration) and not _NUMBER.match(after):
            end = float(start) + float(duration)
            if not (_CHANNEL.fullmatch(channel) and 0 <= float(start) <= end < math.inf):
                return None
            return " ".join(fields[1:at]).strip('"'), float(start), end, channel, fields[at + 5 :]
    return None


def _names(tails: list[list[str]]) -> list[str]:
    """Part each name from the two optional fields after it, a confidence and a look-ahead time.

    A whole number belongs to the name, as in `Speaker 1 <NA>`, unless its column is seen to hold
    confidences: fractions on other lines, or a 1 after each of several names.
    """
    tails = [_without_remark(tail) for tail in tails]
    extras = [_count_extras(tail) for tail in tails]
    scored = [n for tail, n in zip(tails, extras, strict=True) if n and tail[-n] not in _NOTHING]
    names = []
    for tail, count in zip(tails, extras, strict=True):
        if scored and count < scored[0] < len(tail) and _NUMBER.fullmatch(tail[-scored[0]]):
            count = scored[0]
        names.append(" ".join(tail[: len(tail) - count]).strip('"'))
    if len(set(names)) > 1 and max(extras) < 2 and all(name.endswith(" 1") for name in names):
        return [name.removesuffix(" 1") for name in names]
    return names


def _without_remark(tail: list[str]) -> list[str]:
    """`<NA>` ends a name, so whatever follows the fields after it is a remark."""
    if "<NA>" not in tail[1:]:
        return tail
    end = tail.index("<NA>", 1) + 1
    has_another = end < len(tail) and (_is_extra(tail[end]) or tail[end].isdecimal())
    return tail[: end + has_another]


def _count_extras(tail: list[str]) -> int:
    """How many of the last two words are surely no part of the name."""
    if len(tail) > 2 and _is_extra(tail[-2]) and (_is_extra(tail[-1]) or tail[-1].isdecimal()):
        return 2
    return int(len(tail) > 1 and _is_extra(tail[-1]))


def _is_extra(word: str) -> bool:
    return word.upper() in _NOTHING or (bool(_NUMBER.fullmatch(word)) and not word.isdecimal())


def _with_channels(turns: Sequence[tuple[Seconds, Seconds, str, str]]) -> list[Turn]:
    """Diarisers put 0 or 1 on every line whatever they heard, so that alone says nothing."""
    letters = {"A": 1, "B": 2}
    numbers = {
        word: int(word) if word.isdecimal() else letters.get(word.upper())
        for word in {turn[2] for turn in turns}
    }
    if set(numbers) <= {"0"} or set(numbers) <= {"1"}:
        numbers = {}
    elif 0 in numbers.values():
        numbers = {word: n + 1 for word, n in numbers.items() if n is not None}
    return [Turn(start, end, name, numbers.get(word)) for start, end, word, name in turns]
