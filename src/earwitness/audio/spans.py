"""Stretches of time: read as people type them, and combined."""

import math
import re

from earwitness.audio.source import Spans, merge_spans
from earwitness.base.errors import FormatError
from earwitness.base.types import Seconds

_TIME = r"(?:\d+(?::[0-5]?\d){0,2}(?:\.\d*)?|\.\d+)"
_RANGE = re.compile(rf"\s*+({_TIME})?\s*+[-–]\s*+({_TIME})?\s*+")


def parse_ranges(text: str) -> Spans:
    """Read one range or several, such as `0-20, 1:30-2:45`, as sorted and merged spans."""
    parts = re.split(r"[,;]", text.strip().rstrip(",;"))
    if not all(map(_RANGE.fullmatch, parts)):
        raise _not_a_range(text)
    return merge_spans(map(parse_range, parts))


def parse_range(text: str) -> tuple[Seconds, Seconds]:
    """Read `90-165`, `1:30-2:45.5`, `1:02:00-` or `-30` as (start, end); no end is `math.inf`."""
    match = _RANGE.fullmatch(text)
    if not match or not any(match.groups()):
        raise _not_a_range(text)
    start = _seconds(match[1]) if match[1] else 0.0
    end = _seconds(match[2]) if match[2] else math.inf
    if end <= start:
        raise FormatError(f"the range {text!r} must end after it starts", code="bad_range")
    return start, end


def _not_a_range(text: str) -> FormatError:
    return FormatError(
        f"{text!r} is not a range of time; write it as 90-165.5, 1:30-2:45, 90- or 0-20,45-60",
        code="bad_range",
    )


def _seconds(time: str) -> Seconds:
    return sum(float(part) * 60.0**place for place, part in enumerate(reversed(time.split(":"))))


def total_length(spans: Spans) -> Seconds:
    return sum(end - start for start, end in spans)


def intersect(spans: Spans, others: Spans) -> Spans:
    """What lies in both. Both are sorted and merged."""
    edges = [-math.inf, *(time for span in others for time in span), math.inf]
    holes = zip(edges[::2], edges[1::2], strict=True)
    return subtract(spans, tuple(holes))


def subtract(spans: Spans, holes: Spans) -> Spans:
    """What is left of `spans` outside `holes`. Both are sorted and merged."""
    left, index = [], 0
    for start, end in spans:
        while index < len(holes) and holes[index][0] < end:
            left.append((start, holes[index][0]))
            start = max(start, holes[index][1])
            if holes[index][1] > end:
                break
            index += 1
        left.append((start, end))
    # Sums of rounded times leave slivers, and a hole of no length parts nothing.
    return merge_spans((start, end) for start, end in left if end - start > 1e-6)


def from_joined(spans: Spans, line: Spans) -> Spans:
    """Times in the audio of `line`'s stretches joined end to end, as times in their file."""
    found, passed = [], 0.0
    for start, end in line:
        inside = intersect(spans, ((passed, passed + end - start),))
        found += [(a - passed + start, b - passed + start) for a, b in inside]
        passed += end - start
    return merge_spans((round(start, 6), round(end, 6)) for start, end in found)


def to_joined(spans: Spans, line: Spans) -> Spans:
    """The inverse of `from_joined`, for what lies within `line`."""
    found, passed = [], 0.0
    for start, end in line:
        found += [
            (a - start + passed, b - start + passed) for a, b in intersect(spans, ((start, end),))
        ]
        passed += end - start
    return merge_spans(found)
