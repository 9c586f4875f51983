"""Text files as numbered lines, and lines as cells."""

import csv
import gzip
import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from earwitness.base.errors import FormatError
from earwitness.base.types import PathLike

type Line = tuple[int, str]
type Row = tuple[int, list[str]]

# What a spreadsheet would run as a formula, or a reader would drop or strip.
_NEEDS_GUARD = re.compile(r'"*[-=+@#\s]|[,;"]+\Z|.*\s\Z', re.DOTALL)
# A spreadsheet's error value at the start of a row is damaged data, not a comment.
_NO_CONTENT = re.compile(r'\s*#(?!N/A|[A-Z/0]+[!?])|([\s,;]|"")*\Z')


def line_error(
    path: PathLike, line: int, cause: str, *, code: str | None = None, option: str | None = None
) -> FormatError:
    return FormatError(f"{path}, line {line}: {cause}", code=code, option=option)


def unreadable(path: PathLike, error: OSError) -> FormatError:
    return FormatError(
        f"{path}: cannot be read ({error.strerror})",
        code="list_not_found" if isinstance(error, FileNotFoundError) else "unreadable_list",
    )


def read_lines(path: PathLike) -> Iterator[Line]:
    """Every line of a UTF-8 file, numbered from 1. A `.gz` is unpacked.

    The file is read once, so it may be a pipe.
    """
    opener = gzip.open if Path(path).suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
            yield from enumerate(file, 1)
    except UnicodeDecodeError as error:
        raise FormatError(
            f"{path}: is not UTF-8 text; save it as UTF-8", code="not_utf8"
        ) from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        cause = "is not a whole gzip file; copy it again, or drop .gz from its name"
        raise FormatError(f"{path}: {cause}", code="unreadable_list") from error
    except OSError as error:
        raise unreadable(path, error) from error


def has_content(line: str) -> bool:
    """False for blank lines, `#` comments and the empty rows of a spreadsheet."""
    return not _NO_CONTENT.match(line)


def split_rows(path: PathLike, lines: Iterable[Line], delimiter: str | None) -> Iterator[Row]:
    """The cells, not stripped, of each line with content. No delimiter means any white space."""
    lines = iter(lines)
    for number, line in lines:
        if not (line[0].isalnum() or has_content(line)):
            continue
        if '"' not in line:
            yield number, line.rstrip("\r\n").split(delimiter)
        elif delimiter is None:
            yield number, [a or b for a, b in re.findall(r'"([^"]+)"(?!\S)|(\S+)', line)]
        else:
            source = chain([line], (text for _, text in lines))
            reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=True)
            try:
                yield number, next(reader)
            except csv.Error as error:
                if reader.line_num > 1 or line.count('"') % 2:
                    raise line_error(path, number, "a quotation mark is not closed") from error
                # Text follows the closing mark, as in a transcript that opens with a quotation.
                yield number, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def as_cell(name: str) -> str:
    """A name as a TSV cell that a spreadsheet shows as text. Reading a table undoes this."""
    cell = "'" + name if _NEEDS_GUARD.match(name.lstrip("'")) else name
    return '"' + cell.replace('"', '""') + '"' if re.search(r'[\t\r\n",;]', cell) else cell


def from_cell(cell: str) -> str:
    """The text of a cell, without padding or the apostrophe that `as_cell` puts first."""
    guarded = cell.startswith("'") and _NEEDS_GUARD.match(cell.lstrip("'"))
    return composed(cell[1:] if guarded else cell.strip())


def composed(name: str) -> str:
    """One spelling of accented letters: macOS file names and typed text store them differently."""
    return unicodedata.normalize("NFC", name)
