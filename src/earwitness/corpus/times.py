"""The columns of a manifest that say which stretch of a file a row means."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from earwitness.audio.source import MAX_HOURS, Spans
from earwitness.audio.spans import parse_ranges
from earwitness.base.errors import FormatError
from earwitness.base.types import Seconds
from earwitness.corpus.cells import time_span
from earwitness.corpus.schema import plain
from earwitness.corpus.table import parse_number

_WORDS = {
    "start": "start|begin|beginning|beg|onset|[tx]min",
    "end": "end|stop|finish|[tx]max",
    "offset": "offset",
    "duration": "duration|dur|length",
}
_UNITS = {
    "seconds": "s|secs?|seconds?",
    "ms": "ms|msecs?|millis|milliseconds?",
    "minutes": "mins?|minutes?",
    "samples": "samples?",
}
_PER_SECOND = {"": 1, "seconds": 1, "ms": 1000, "minutes": 1 / 60}
_UNIT = "|".join(f"(?P<{unit}>{words})" for unit, words in _UNITS.items())
_ROLE = "|".join(f"(?P<{role}>{words})" for role, words in _WORDS.items())
_HEADING = re.compile(
    rf"(?:segment|seg|clip|utterance|utt|audio|time|t)?(?:{_ROLE})(?:time)?(?:in)?(?:{_UNIT}|h*m+s+)?"
)
_ABOUT_TIME = re.compile(
    rf"\b({_WORDS['start']}|{_WORDS['end']}|offset)|^(from|to|t[01]|time|timestamp|range|span)\b"
)
_ABOUT_LENGTH = re.compile(r"\b(dur|len|(n|num) ?(samples|frames))")
# Dates, and numbers as long as a telephone's or a Unix time, are not places in a file.
_PLACE = r"(\d{1,9}([.,:]\d+){0,3}) ?[a-z]{0,7}"
_LIKE_TIME = re.compile(rf"[(\[]?{_PLACE}( ?[-–, ] ?{_PLACE})?[)\]]?")
_CLOCK = re.compile(r"(?:(\d{1,3}):)?(\d{1,4}):([0-5]?\d(?:[.,]\d+)?)")
_SPEECHBRAIN = {"wav", "start", "stop", "duration"}
_ROUNDING: Seconds = 1.0  # by which a duration may differ from the end less the start
_NAME_THE_UNIT = "name the unit in the headings, as in start_ms or start_sample"


class TimeError(ValueError):
    """Times that cannot be understood, as against a cell that is no number."""


@dataclass(frozen=True)
class TimeColumns:
    """The position and unit of `start`, `end` and `duration`. An unstated unit is seconds.

    A row of several stretches has them in the column `ranges` instead.
    """

    columns: dict[str, tuple[int, str]]
    decimal: str

    @classmethod
    def of(cls, header: Sequence[str], rows: Sequence[Sequence[str]]) -> TimeColumns:
        """Raises a `TimeError` if ignoring a column could give a row another person's speech."""
        columns, unknown = _named(header)
        if "offset" in columns:  # the start in NeMo's lists, but the end after an onset
            role = "end" if "start" in columns else "start"
            if role in columns or (
                role == "end" and "onset" not in plain(header[columns["start"][0]])
            ):
                unknown.append(columns["offset"][0])
            else:
                columns[role] = columns["offset"]
            del columns["offset"]
        open_ended = "start" in columns and not columns.keys() & {"end", "duration"}
        for at in unknown:
            words = _spaced(header[at])
            is_timed = _ABOUT_TIME.search(words) or (open_ended and _ABOUT_LENGTH.search(words))
            if is_timed and any(_LIKE_TIME.fullmatch(row[at].strip()) for row in rows):
                raise TimeError(
                    f"the column {header[at]!r} seems to hold times, but is not understood; name "
                    "it start, end or duration, with a unit as in start_ms, or else rename it"
                )
        if "start" not in columns and "duration" in columns:
            if "end" in columns:
                raise TimeError("there is an end and a duration, but no start; add that column")
            del columns["duration"]  # it is that of the whole file
        cells = [row[at] for at, _ in columns.values() for row in rows]
        if "ranges" in (headings := list(map(plain, header))):
            columns["ranges"] = headings.index("ranges"), ""
        times = cls(columns, "," if any("," in cell for cell in cells) else ".")
        if {heading.lower() for heading in header} >= _SPEECHBRAIN and times._count_samples(rows):
            in_samples = {role: (columns[role][0], "samples") for role in ("start", "end")}
            return cls(in_samples, times.decimal)
        return times

    @property
    def need_rate(self) -> bool:
        return any(unit == "samples" for _, unit in self.columns.values())

    def spans(self, row: Sequence[str], rate: float = math.nan) -> Spans:
        """The stretches that a row means, in a file with this sample rate."""
        start, end, duration = (self._seconds(row, r, rate) for r in ("start", "end", "duration"))
        if "ranges" in self.columns and (ranges := row[self.columns["ranges"][0]].strip()):
            if not (math.isnan(start) and math.isnan(end)):
                raise TimeError("there are both ranges and a start or an end; keep one kind")
            try:
                return parse_ranges(ranges)
            except FormatError as error:
                raise TimeError(str(error)) from error
        if end - start > duration + _ROUNDING:
            raise TimeError(f"{start:g} to {end:g} s is longer than {duration:g}; {_NAME_THE_UNIT}")
        if math.isnan(end):
            end = (0 if math.isnan(start) else start) + duration
        if start > MAX_HOURS * 3600 or end - start > MAX_HOURS * 3600:
            raise TimeError(f"{start:g} to {end:g} s is past {MAX_HOURS} hours; {_NAME_THE_UNIT}")
        return time_span(start, end)

    def _seconds(self, row: Sequence[str], role: str, rate: float) -> Seconds:
        if role not in self.columns:
            return math.nan
        at, unit = self.columns[role]
        if clock := _CLOCK.fullmatch(row[at].strip()):
            return (
                3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))
            )
        return parse_number(row[at], self.decimal) / _PER_SECOND.get(unit, rate)

    def _count_samples(self, rows: Iterable[Sequence[str]]) -> bool:
        """SpeechBrain's `duration` is in seconds, and is that of the row or of its whole file."""
        for row in rows:
            try:
                start, end, length = (
                    self._seconds(row, r, 1) for r in ("start", "end", "duration")
                )
            except ValueError:  # reported with its line, when the row is read
                continue
            if start % 1 == end % 1 == 0 and end - start > 2 * length + _ROUNDING:
                return True
        return False


def _named(header: Sequence[str]) -> tuple[dict[str, tuple[int, str]], list[int]]:
    """The time columns by role, and the positions of all other columns."""
    columns: dict[str, tuple[int, str]] = {}
    others = []
    for at, heading in enumerate(header):
        if not (match := _HEADING.fullmatch(re.sub(r"[\W_]", "", heading).lower())):
            others.append(at)
            continue
        role = next(role for role in _WORDS if match[role])
        if role in columns and role != "duration":
            first = header[columns[role][0]]
            raise TimeError(f"both {first!r} and {heading!r} give the {role}; rename one")
        columns.setdefault(role, (at, next((unit for unit in _UNITS if match[unit]), "")))
    return columns, others


def _spaced(heading: str) -> str:
    """`startFrame` and `start_frame` as `start frame`."""
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", heading).strip().lower()
