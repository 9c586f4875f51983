"""The words that lists use for labels, sexes, channels and times."""

import math

from earwitness.base.types import Seconds, Sex
from earwitness.corpus.table import MISSING

TARGET_WORDS = ("target", "tgt", "true", "yes", "same", "genuine")
NONTARGET_WORDS = ("nontarget", "imp", "false", "no", "different", "impostor", "imposter")
WITHDRAWN, SPOOF = -1, -2
_LABELS = {
    **dict.fromkeys((*TARGET_WORDS, "1", "1.0", "t", "y"), 1),
    **dict.fromkeys((*NONTARGET_WORDS, "0", "0.0", "-1", "f", "n"), 0),
    **dict.fromkeys(("non-target", "non_target", "non target"), 0),
    "bad": WITHDRAWN,
    "spoof": SPOOF,
}
_SEXES: dict[str, Sex] = {"f": "f", "female": "f", "woman": "f", "m": "m", "male": "m", "man": "m"}
_SEXES |= {"female_feminine": "f", "male_masculine": "m"}  # Common Voice's
_CHANNELS = {"a": 1, "left": 1, "l": 1, "b": 2, "right": 2, "r": 2}


def parse_name(text: str) -> str:
    if not text:
        raise ValueError("a name is missing")
    return text


def keep_spelling(name: str, spellings: dict[str, str]) -> None:
    """Note a person's name, and refuse `ANN` after `Ann`, which may be one person or two."""
    known = spellings.setdefault(name.casefold(), name)
    if known != name:
        raise ValueError(f"{name!r} and {known!r} differ only in case; use one, or distinct names")


def parse_label(text: str) -> int:
    """1 for a target, 0 for a non-target, `SPOOF`, or `WITHDRAWN` for what NIST calls bad."""
    if text.lower() not in _LABELS:
        raise ValueError(f"{text!r} is not a label; write target or nontarget")
    return _LABELS[text.lower()]


def parse_sex(text: str) -> Sex | None:
    word = text.lower()
    if word not in (*_SEXES, *MISSING, "u", "unknown", "x", "other", "nonbinary", "non-binary"):
        raise ValueError(f"{text!r} is not a sex; write f, m or unknown")
    return _SEXES.get(word)


def parse_channel(text: str) -> int | None:
    """A channel counted from 1, or None for the whole file."""
    word = text.lower().removesuffix(".0")
    if word.isdecimal() and len(word) < 5 and int(word) > 0:
        return int(word)
    if word not in (*_CHANNELS, *MISSING):
        raise ValueError(f"{text!r} is not a channel; write A or B, or count from 1")
    return _CHANNELS.get(word)


def time_span(start: Seconds, end: Seconds) -> tuple[tuple[Seconds, Seconds], ...]:
    """The `spans` of a `Source`, where NaN stands for the start or the end of the file."""
    start = 0.0 if math.isnan(start) else start
    end = math.inf if math.isnan(end) else end
    if not 0 <= start < end:
        raise ValueError(f"{start:g} to {end:g} is not a time range; give start and end in seconds")
    return () if (start, end) == (0, math.inf) else ((start, end),)
