"""Praat's TextGrids, which are read in the long or the short text form and written in the long.

Both forms are one sequence of numbers and quoted texts. The words between them are comments.
"""

import codecs
import math
import re
import tempfile
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from earwitness.base.errors import FormatError
from earwitness.base.types import PathLike, Seconds

_TOKEN = re.compile(
    r"""
      "(?P<text>(?:[^"]++|"")*+)(?P<closed>"?)
    | (?<![^\s=])(?P<number>[-+]?\.?\d[^\s!"]*+)
    | !.*+
    | \[[\d\ ]*+\]
    """,
    re.VERBOSE,
)


class Tier(NamedTuple):
    """An interval tier. Each interval is (start, end, text), and its text may be empty."""

    name: str
    intervals: list[tuple[Seconds, Seconds, str]]


def is_textgrid(data: bytes) -> bool:
    """Whether a file's content begins as Praat's files do, in any encoding."""
    return bool(re.search(rb"oo(Text|Binary)File|Praat chrono", data[:400].replace(b"\0", b"")))


def read_textgrid(path: PathLike) -> list[Tier]:
    """A TextGrid's interval tiers, in order, with names and texts stripped and in NFC."""
    try:
        return parse_textgrid(Path(path).read_bytes(), path)
    except OSError as error:
        raise FormatError(f"{path}: cannot be read ({error.strerror})") from error


def parse_textgrid(data: bytes, path: PathLike) -> list[Tier]:
    """What `read_textgrid` gives for a file that holds `data`."""
    if data.startswith(b"ooBinaryFile"):
        raise FormatError(f"{path}: is in Praat's binary form; use Praat's Save as text file")
    # Praat saves in UTF-16 as soon as a label has an accent.
    wide = data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE))
    try:
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise FormatError(f"{path}: is in neither UTF-8 nor UTF-16; save it as UTF-8") from error
    values = _Values(re.sub(r"\r\n?", "\n", text), path)
    if not values.text().startswith("ooTextFile") or values.text() != "TextGrid":
        raise FormatError(f"{path}: is not a TextGrid as Praat's Save as text file writes it")
    values.number(), values.number()
    count = 0 if values.next is None and "<absent>" in text else values.number()
    tiers: list[Tier | None] = []
    while values.next is not None or len(tiers) < count:
        tiers.append(_tier(values))
    return [tier for tier in tiers if tier is not None]


def textgrid_text(tiers: Sequence[Tier], duration: Seconds) -> str:
    """The content of a file that holds these tiers."""
    from praatio import textgrid

    end = max(duration, *(tier.intervals[-1][1] for tier in tiers if tier.intervals), 0)
    grid = textgrid.Textgrid(0, end)
    for name, intervals in tiers:
        grid.addTier(textgrid.IntervalTier(name, intervals, 0, end))
    with tempfile.TemporaryDirectory() as folder:  # praatio writes only to a path
        grid.save(draft := f"{folder}/grid", "long_textgrid", includeBlankSpaces=True)
        return Path(draft).read_text(encoding="utf-8")


class _Values:
    """The numbers and texts of a file, taken one at a time. `next` is None at the end."""

    def __init__(self, content: str, path: PathLike) -> None:
        self._content, self._path, self._place = content, path, 0
        self._tokens: Iterator[re.Match[str]] = (
            token for token in _TOKEN.finditer(content) if token.lastgroup
        )
        self.next = next(self._tokens, None)

    def text(self) -> str:
        token = self._take("text", "a quoted text")
        if not token["closed"]:
            raise self.damaged("a quotation mark is not closed")
        return unicodedata.normalize("NFC", token["text"].replace('""', '"').strip())

    def number(self) -> float:
        word = self._take("number", "a number")["number"]
        try:
            if math.isfinite(value := float(word)):
                return value
        except ValueError:
            pass
        raise self.damaged(f"{word[:20]!r} is not a number such as 1.5")

    def damaged(self, cause: str) -> FormatError:
        line = self._content.count("\n", 0, self._place) + 1
        return FormatError(f"{self._path}, line {line}: is a damaged TextGrid: {cause}")

    def _take(self, kind: str, expected: str) -> re.Match[str]:
        token, self.next = self.next, next(self._tokens, None)
        if token is None:
            raise self.damaged(f"it ends where {expected} should follow")
        self._place = token.start()
        if token[kind] is None:
            raise self.damaged(f"expected {expected}")
        return token


def _tier(values: _Values) -> Tier | None:
    """The next tier, or None if it marks points. It may hold more than it says, but not less."""
    kind = values.text()
    if kind not in ("IntervalTier", "TextTier"):
        raise values.damaged(f"{kind[:20]!r} is not a kind of tier")
    name, _, _, count = values.text(), values.number(), values.number(), values.number()
    intervals: list[tuple[Seconds, Seconds, str]] = []
    while len(intervals) < count or (values.next and values.next["number"]):
        start = values.number()
        end = values.number() if kind == "IntervalTier" else start
        if end < start:
            raise values.damaged("an interval ends before it starts")
        intervals.append((start, end, values.text()))
    return Tier(name, sorted(intervals)) if kind == "IntervalTier" else None
