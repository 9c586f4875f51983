"""The one reader of tables: manifests, trial lists, enrolments and score files."""

import math
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, dropwhile, islice

import numpy as np

from earwitness.base.errors import FormatError
from earwitness.base.types import Floats, Ints, PathLike
from earwitness.corpus.layout import find_layout
from earwitness.corpus.lines import (
    Line,
    Row,
    from_cell,
    has_content,
    line_error,
    read_lines,
    split_rows,
)
from earwitness.corpus.schema import Schema

SAMPLE_LINES = 300
# Blocks this small stay in the cache, and are gone before the garbage collector looks at them.
BLOCK_ROWS = 128
MISSING = ("", "na", "n/a", "#n/a", "nan", "none", "null", "-")


@dataclass(frozen=True)
class Column:
    """A column of text: row `i` holds `values[index[i]]`, and values are distinct."""

    values: tuple[str, ...]
    index: Ints


class Table:
    """A table that has been opened and whose layout is known. Its rows can be read once.

    `columns` names those of a file without a header. `lines` are the file's, if it is open already.
    """

    def __init__(
        self,
        path: PathLike,
        schema: Schema,
        columns: str | None = None,
        *,
        lines: Iterator[Line] | None = None,
    ) -> None:
        lines = lines or read_lines(path)
        head = list(islice(dropwhile(lambda line: not has_content(line[1]), lines), SAMPLE_LINES))
        self.path = path
        self.layout = layout = find_layout(path, head, schema, columns)
        self.roles = {role.lower(): column for role, column in layout.roles.items()}
        self._line_of_row = array("i")
        body = dropwhile(lambda line: line[0] <= self.layout.start, chain(head, lines))
        rows = self._shaped(split_rows(path, body, self.layout.delimiter))
        self.sample = list(islice(rows, SAMPLE_LINES))
        if not self.sample:
            raise FormatError(f"{path}: has a header but no rows", code="empty_list")
        self.rows = chain(self.sample, rows)

    def _shaped(self, rows: Iterable[Row]) -> Iterator[list[str]]:
        width, header, note_line = self.layout.width, self.layout.header, self._line_of_row.append
        for number, cells in rows:
            shaped = cells if len(cells) == width else self.layout.shape(cells)
            if shaped is None:
                cause = f"has {len(cells)} columns, not {width}; quote any name with a separator "
                raise line_error(self.path, number, cause + "in it, and start comments with #")
            if shaped != header:  # files that were joined repeat it
                note_line(number)
                yield shaped

    def line(self, row: int) -> int:
        """The line of a row, counted from 0, that has been read."""
        return self._line_of_row[row]

    def error(self, row: int, cause: str) -> FormatError:
        return line_error(self.path, self.line(row), cause)

    def columns(
        self, texts: Iterable[str], numbers: Mapping[str, int]
    ) -> tuple[dict[str, Column], dict[str, Floats]]:
        """Whole columns, compactly: those of the roles `texts` that it has, and `numbers`."""
        roles = self.roles
        coded = {role: (_Codes(), array("i")) for role in texts if role in roles}
        values = {name: array("d") for name in numbers}
        decimal = self.decimal_mark(numbers.values())
        done = 0
        while block := list(islice(self.rows, BLOCK_ROWS)):
            cells = list(zip(*block, strict=False))
            for role, (codes, index) in coded.items():
                index.fromlist(list(map(codes.__getitem__, cells[roles[role]])))
            for name, column in numbers.items():
                values[name].fromlist(self._numbers(cells[column], done, decimal))
            done += len(block)
        return (
            {role: Column(tuple(c.tidied), np.asarray(i)) for role, (c, i) in coded.items()},
            {name: np.asarray(column) for name, column in values.items()},
        )

    def decimal_mark(self, columns: Iterable[int]) -> str:
        """A file keeps to one mark, so `1,234` among `5.6` is refused and not guessed at."""
        return "," if any("," in row[c] for c in columns for row in self.sample) else "."

    def _numbers(self, cells: Sequence[str], first_row: int, decimal: str) -> list[float]:
        if decimal == ".":
            with suppress(ValueError):
                numbers = list(map(float, cells))
                if math.isfinite(sum(numbers)):
                    return numbers
        numbers = []
        for row, cell in enumerate(cells, first_row):
            try:
                numbers.append(parse_number(cell, decimal))
            except ValueError as error:
                raise self.error(row, str(error)) from error
        return numbers

    def convert[T](self, column: Column, parse: Callable[[str], T]) -> list[T]:
        """Parse each distinct value. A ValueError is reported at the first line that holds it."""
        parsed = []
        for code, value in enumerate(column.values):
            try:
                parsed.append(parse(value))
            except ValueError as error:
                raise self.error(int(np.argmax(column.index == code)), str(error)) from error
        return parsed


class _Codes(dict[str, int]):
    """Numbers the distinct texts of cells as they are met, tidying each spelling only once."""

    def __init__(self) -> None:
        self.tidied: dict[str, int] = {}

    def __missing__(self, cell: str) -> int:
        code = self[cell] = self.tidied.setdefault(from_cell(cell), len(self.tidied))
        return code


def parse_number(cell: str, decimal: str = ".") -> float:
    """A finite number, or NaN for a cell that says there is none."""
    text = cell.strip()
    if text.lower() in MISSING:
        return math.nan
    if {".": ",", ",": "."}[decimal] in text:
        raise ValueError(f"{text!r}: the file mixes points and commas in numbers; use only points")
    with suppress(ValueError):
        number = float(text.replace(",", ".").replace("−", "-"))
        if not math.isinf(number):
            return number
    raise ValueError(f"{text!r} is not a finite number")
