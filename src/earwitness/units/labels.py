"""Time-aligned labels: read for training, and written for other tools."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from earwitness.base.errors import FormatError
from earwitness.base.files import write_text
from earwitness.base.outputs import LABELS
from earwitness.base.types import PathLike, Seconds

Intervals: TypeAlias = Sequence[tuple[Seconds, Seconds, str]]

_TIMIT_TICKS, _HTK_TICKS = 16_000, 10_000_000  # a second


def read_labels(path: Path) -> Intervals:
    """Phones from TIMIT's `.PHN`, an HTK label file, or a TextGrid's tier of phones."""
    try:
        if path.suffix.lower() == ".textgrid":
            return _read_textgrid(path)
        lines = path.read_text(encoding="utf-8-sig").partition("///")[0].splitlines()
    except (OSError, UnicodeDecodeError) as error:
        raise FormatError(f"{path}: cannot be read as phone labels ({error})") from error
    ticks, intervals = _TIMIT_TICKS if path.suffix.lower() == ".phn" else _HTK_TICKS, []
    for number, cells in enumerate(map(str.split, lines), 1):
        if cells and (len(cells) < 3 or not (cells[0] + cells[1]).isdecimal()):
            raise FormatError(
                f"{path}: line {number}: expected `start end phone`, in whole numbers"
            )
        if cells:
            intervals.append((int(cells[0]) / ticks, int(cells[1]) / ticks, cells[2]))
    return intervals


def write_labels(
    intervals: Intervals, path: PathLike, *, duration: Seconds, tier: str, recording: str
) -> None:
    """Write a TextGrid, CTM or HTK label file, as the extension says."""
    match Path(path).suffix.lower():
        case ".textgrid":
            text = _textgrid(intervals, duration, tier)
        case ".ctm":
            file = "_".join(recording.split())
            text = "".join(f"{file} 1 {a:.2f} {b - a:.2f} {name}\n" for a, b, name in intervals)
        case ".lab":
            rows = (
                (round(a * _HTK_TICKS), round(b * _HTK_TICKS), name) for a, b, name in intervals
            )
            text = "".join(f"{start} {end} {name}\n" for start, end, name in rows)
        case _:
            raise FormatError(f"{path}: name the file .TextGrid, .ctm or .lab, to choose its form")
    write_text(path, text, LABELS)


def _read_textgrid(path: Path) -> Intervals:
    from praatio import textgrid
    from praatio.utilities.errors import PraatioException

    try:
        grid = textgrid.openTextgrid(str(path), includeEmptyIntervals=True, reportingMode="silence")
    except (PraatioException, LookupError, ValueError, AttributeError) as error:
        raise FormatError(f"{path}: is not a readable TextGrid") from error
    tiers = [tier for tier in grid.tiers if tier.tierType == "IntervalTier"]
    named = [tier for tier in tiers if "phon" in tier.name.lower()] or tiers
    if len(named) != 1:
        raise FormatError(f"{path}: needs exactly one interval tier with `phone` in its name")
    return [(start, end, label) for start, end, label in named[0].entries]


def _textgrid(intervals: Intervals, duration: Seconds, tier: str) -> str:
    from praatio import textgrid

    end = max(duration, intervals[-1][1] if intervals else 0)
    grid = textgrid.Textgrid(0, end)
    grid.addTier(textgrid.IntervalTier(tier, list(intervals), 0, end))
    with tempfile.TemporaryDirectory() as folder:  # praatio writes only to a path
        grid.save(draft := f"{folder}/grid", "long_textgrid", includeBlankSpaces=True)
        return Path(draft).read_text(encoding="utf-8")
