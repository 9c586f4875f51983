"""Time-aligned labels: read for training, and written for other tools."""

from pathlib import Path

from earwitness.audio.textgrid import Tier, textgrid_text
from earwitness.base.errors import FormatError
from earwitness.base.files import write_text
from earwitness.base.outputs import LABELS
from earwitness.base.types import PathLike, Seconds
from earwitness.corpus.annotations import HTK_TICKS, Intervals, read_annotation


def read_labels(path: Path) -> Intervals:
    """Phones from TIMIT's `.PHN`, an HTK label file, or a TextGrid's tier of phones."""
    phones, text = read_annotation(path)
    if not phones:
        cause = "holds words, not timed phones" if text else "holds no timed phones"
        raise FormatError(f"{path}: {cause}", code="no_phones")
    return phones


def write_labels(
    intervals: Intervals,
    path: PathLike,
    *,
    duration: Seconds,
    tier: str,
    recording: str,
    channel: int = 1,
) -> None:
    """Write a TextGrid, CTM or HTK label file, as the extension says."""
    match Path(path).suffix.lower():
        case ".textgrid":
            text = textgrid_text([Tier(tier, list(intervals))], duration)
        case ".ctm":
            file = "_".join(recording.split())
            text = "".join(
                f"{file} {channel} {a:.2f} {b - a:.2f} {name}\n" for a, b, name in intervals
            )
        case ".lab":
            rows = ((round(a * HTK_TICKS), round(b * HTK_TICKS), name) for a, b, name in intervals)
            text = "".join(f"{start} {end} {name}\n" for start, end, name in rows)
        case _:
            raise FormatError(f"{path}: name the file .TextGrid, .ctm or .lab, to choose its form")
    write_text(path, text, LABELS)
