"""Choosing part of a recording: a typed range of time, or one speaker's turns in a label file."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

from earwitness.audio.source import Spans, merge_spans
from earwitness.base.errors import FormatError
from earwitness.base.types import PathLike, Seconds

Turns: TypeAlias = dict[str, list[tuple[Seconds, Seconds]]]

_TIME = r"(?:\d+(?::[0-5]?\d){0,2}(?:\.\d*)?|\.\d+)"
_RANGE = re.compile(rf"\s*({_TIME})?\s*[-–]\s*({_TIME})?\s*")
_MOST_LISTED = 12


def parse_range(text: str) -> tuple[Seconds, Seconds]:
    """Read `90-165`, `1:30-2:45.5`, `1:02:00-` or `-30` as (start, end); no end is `math.inf`."""
    match = _RANGE.fullmatch(text)
    if not match or not any(match.groups()):
        raise FormatError(f"{text!r} is not a range of time; write it as 90-165, 1:30-2:45 or 90-")
    start = _seconds(match[1]) if match[1] else 0.0
    end = _seconds(match[2]) if match[2] else math.inf
    if end <= start:
        raise FormatError(f"the range {text!r} must end after it starts")
    return start, end


def read_turns(path: PathLike, speaker: str | None, *, recording: str | None = None) -> Spans:
    """The stretches in which `speaker`, and nobody else, talks, from an RTTM or a TextGrid.

    `speaker` may be None if there is only one. `recording`, a file's name or id, chooses among
    the recordings of an RTTM that covers several.
    """
    path = Path(path)
    try:
        data = path.read_bytes()
    except OSError as error:
        raise FormatError(f"{path}: cannot be read ({error.strerror})") from error
    # Praat saves in UTF-16 as soon as a label has an accent, which praatio reads by itself.
    if b"ooTextFile" in data[:80].replace(b"\0", b""):
        turns = _textgrid_turns(path, speaker)
    else:
        turns = _rttm_turns(path, data, recording)
    name = _choose(path, "speaker", speaker, turns)
    others = merge_spans(span for who, spans in turns.items() if who != name for span in spans)
    alone = _subtract(merge_spans(turns[name]), others)
    if not alone:
        raise FormatError(f"{path}: {name!r} never speaks alone; others here: {_list(turns, name)}")
    return alone


def _seconds(time: str) -> Seconds:
    return sum(float(part) * 60.0**place for place, part in enumerate(reversed(time.split(":"))))


def _list(names: Iterable[str], without: str | None = None) -> str:
    quoted = [repr(name) for name in sorted(names) if name != without]
    return ", ".join(quoted[:_MOST_LISTED] + ["..."] * (len(quoted) > _MOST_LISTED)) or "none"


def _choose(path: Path, kind: str, wanted: str | None, names: Iterable[str]) -> str:
    names = list(names)
    if not names:
        raise FormatError(f"{path}: holds no speaker turns; it must be an RTTM or a TextGrid")
    if wanted is None and len(names) > 1:
        raise FormatError(f"{path}: has several {kind}s; choose one of {_list(names)}")
    if wanted is not None and wanted not in names:
        raise FormatError(f"{path}: has no {kind} {wanted!r}; it has {_list(names)}")
    return names[0] if wanted is None else wanted


def _rttm_turns(path: Path, data: bytes, recording: str | None) -> Turns:
    """Read lines of `SPEAKER recording channel start duration _ _ speaker ...`."""
    try:
        lines = data.decode("utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise FormatError(f"{path}: is not a TextGrid, nor an RTTM in UTF-8") from error
    recordings: dict[str, Turns] = defaultdict(lambda: defaultdict(list))
    for number, line in enumerate(lines, 1):
        fields = line.split()
        if not fields or "SPEAKER" not in fields[0].upper() or fields[0][0] in ";#":
            continue
        try:
            start, duration, speaker = float(fields[3]), float(fields[4]), fields[7]
            if not (0 <= start < math.inf and 0 <= duration < math.inf):
                raise ValueError
        except (IndexError, ValueError) as error:
            raise FormatError(
                f"{path}, line {number}: expected "
                "SPEAKER recording channel start duration <NA> <NA> speaker"
            ) from error
        recordings[fields[1]][speaker].append((start, start + duration))
    if len(recordings) == 1:
        recording = None  # Diarisers often write a placeholder, and files get renamed.
    elif recording is not None and recording not in recordings:
        recording = next((key for key in recordings if key == Path(recording).stem), recording)
    return recordings[_choose(path, "recording", recording, recordings)]


def _textgrid_turns(path: Path, speaker: str | None) -> Turns:
    """Speakers are either the tiers, with any text marking speech, or the texts of one tier."""
    tiers = _read_tiers(path)
    by_tier = {
        name: [span for spans in tier.values() for span in spans] for name, tier in tiers.items()
    }
    if speaker is None:
        if len(tiers) != 1:
            return by_tier
        # A lone tier with several texts may hold sentences or people, and only the user knows.
        (tier,) = tiers.values()
        return tier if len(tier) == 1 else tier | by_tier
    holders = [name for name, tier in tiers.items() if speaker in tier]
    if speaker in tiers:
        return _without_annotations(by_tier, speaker)
    if len(holders) > 1:
        raise FormatError(
            f"{path}: {speaker!r} is in several tiers; choose one of {_list(holders)}"
        )
    if not holders:
        texts = _list({text for tier in tiers.values() for text in tier})
        raise FormatError(
            f"{path}: has no speaker {speaker!r}; its tiers are {_list(tiers)}; texts: {texts}"
        )
    return tiers[holders[0]]


def _without_annotations(by_tier: Turns, speaker: str) -> Turns:
    """Drop tiers that describe the speaker's own speech, such as words or phones.

    They are those that lie wholly within the speaker's turns and fill most of them, which another
    person's interjections do not.
    """
    own = merge_spans(by_tier[speaker])

    def describes(spans: Spans) -> bool:
        return not _subtract(spans, own) and _length(spans) > _length(own) / 2

    return {
        name: spans
        for name, spans in by_tier.items()
        if name == speaker or not describes(merge_spans(spans))
    }


def _read_tiers(path: Path) -> dict[str, Turns]:
    """Each interval tier that has any text, as the spans of each text."""
    from praatio import textgrid
    from praatio.utilities.errors import PraatioException

    try:
        grid = textgrid.openTextgrid(
            str(path), False, reportingMode="silence", duplicateNamesMode="rename"
        )
    except (PraatioException, AttributeError, LookupError, ValueError) as error:
        raise FormatError(
            f"{path}: is a damaged TextGrid, or is in neither UTF-8 nor UTF-16"
        ) from error
    tiers: dict[str, Turns] = {}
    for tier in grid.tiers:
        if isinstance(tier, textgrid.IntervalTier):
            for start, end, text in tier.entries:
                tiers.setdefault(tier.name, {}).setdefault(text, []).append((start, end))
    return tiers


def _length(spans: Spans) -> Seconds:
    return sum(end - start for start, end in spans)


def _subtract(spans: Spans, holes: Spans) -> Spans:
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
    # Sums of rounded times leave slivers.
    return tuple((start, end) for start, end in left if end - start > 1e-6)
