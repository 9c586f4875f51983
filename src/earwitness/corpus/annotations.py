"""The label files that lie beside recordings. They hold timed phones, or else words."""

import re
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

from earwitness.audio.textgrid import read_textgrid
from earwitness.base.errors import FormatError
from earwitness.base.types import Seconds
from earwitness.corpus.lines import has_content, line_error, read_lines

type Intervals = Sequence[tuple[Seconds, Seconds, str]]

SUFFIXES = (".phn", ".textgrid", ".lab")
"""The preferred first."""
TIMIT_TICKS, HTK_TICKS = 16_000, 10_000_000  # a second

_PHONE_TIER = re.compile(r"(?<![a-z])phon|phone(?:me)?s$|^mau$", re.IGNORECASE)
_WORD_TIER = re.compile(r"word|^ort|transcri|text|utterance|sentence", re.IGNORECASE)
_OWN_TIERS = ("alisp", "syllables")  # what `segment` writes, besides phones
_TIMED = re.compile(r"\s*[-+.\d][-+.,e\d]*[\s,;]+[.\d][-+.,e\d]*[\s,;]")
_HTK_LINE = re.compile(r"\s*(\d{1,15})\s+(\d{1,15})\s+(\S+)")
_SHORTEST_FILE: Seconds = 0.02


class Annotation(NamedTuple):
    """What a label file holds. Either may be empty."""

    phones: Intervals = ()
    text: str = ""


def read_annotation(path: Path) -> Annotation:
    """Read TIMIT's `.PHN`, a TextGrid, or a `.lab`: HTK's labels or an aligner's transcript."""
    suffix = path.suffix.lower()
    if suffix == ".textgrid":
        return _from_textgrid(path)
    lines = []
    for number, line in read_lines(path):
        if line.startswith("///"):  # HTK's alternatives follow
            break
        if has_content(line):
            lines.append((number, line))
    if suffix == ".lab" and not any(_TIMED.match(line) for _, line in lines):
        return Annotation(text=" ".join(word for _, line in lines for word in line.split()))
    ticks, intervals = TIMIT_TICKS if suffix == ".phn" else HTK_TICKS, []
    for number, line in lines:
        if not (cells := _HTK_LINE.match(line)) or int(cells[1]) > int(cells[2]):
            raise line_error(path, number, "expected `start end phone`, in whole numbers")
        intervals.append((int(cells[1]) / ticks, int(cells[2]) / ticks, cells[3]))
    if suffix == ".phn":
        return Annotation(intervals)
    if max(end for _, end, _ in intervals) >= _SHORTEST_FILE:
        return _phones_or_words(intervals)
    if len(lines) == 1:  # a transcript that opens with two numbers
        return Annotation(text=" ".join(lines[0][1].split()))
    raise FormatError(f"{path}: its times are too small for HTK's, which count 100 ns")


def _from_textgrid(path: Path) -> Annotation:
    tiers = [tier for tier in read_textgrid(path) if tier.name not in _OWN_TIERS]
    phones = [tier for tier in tiers if _PHONE_TIER.search(tier.name)]
    words = [tier for tier in tiers if _WORD_TIER.search(tier.name)]
    if len(phones) == 1:
        return Annotation(phones[0].intervals)
    if words and not phones:
        return Annotation(text=_text(words[0].intervals))
    if len(tiers) > 1:
        raise FormatError(f"{path}: needs exactly one interval tier with `phone` in its name")
    return _phones_or_words(tiers[0].intervals) if tiers else Annotation()


def _phones_or_words(intervals: Intervals) -> Annotation:
    """Labels of no stated kind are words if most are long, both in time and in letters."""
    spoken = [(end - start, len(label)) for start, end, label in intervals if label]
    if not spoken:
        return Annotation()
    seconds, letters = map(median, zip(*spoken, strict=True))
    if seconds >= 0.2 and letters >= 3:
        return Annotation(text=_text(intervals))
    return Annotation(intervals)


def _text(intervals: Intervals) -> str:
    return " ".join(word for _, _, label in intervals for word in label.split())
