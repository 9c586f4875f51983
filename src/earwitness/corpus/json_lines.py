"""Files of JSON objects: one a line, or all in one array, or in one object under their ids."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from earwitness.corpus.lines import Line, line_error
from earwitness.corpus.table import parse_number

type Object = dict[str, Any]

_COMMENT = re.compile(r"\s*(#|//)")
_GAP = re.compile(r"[\s,\[\]\ufeff]*")  # between objects, whether or not an array holds them


def is_json(line: str) -> bool:
    """Whether a line opens an object, or an array of them."""
    return bool(re.match(r"""\[?\s*\{\s*(["'}]|$)|\[\]?$""", line.strip()))


def read_objects(path: Path, lines: Iterable[Line]) -> Iterator[tuple[int, Object]]:
    """Each object, after the line on which it starts."""
    text = "".join(
        "\n" if _COMMENT.match(line) else line.rstrip("\r\n") + "\n" for _, line in lines
    )
    decode, line, start, end = json.JSONDecoder().raw_decode, 1, 0, 0
    while (gap := _GAP.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            value, end = decode(text, start)
        except json.JSONDecodeError as error:
            cause = f"is not JSON ({error.msg}: column {error.colno})"
            raise line_error(path, error.lineno, cause) from error
        except (ValueError, RecursionError) as error:
            raise line_error(path, line, "holds too long a number, or nests too deep") from error
        if not isinstance(value, dict):
            raise line_error(path, line, "expected a JSON object for each recording")
        if value and all(isinstance(each, dict) for each in value.values()):
            yield from ((line, {"id": id, **each}) for id, each in value.items())
        else:
            yield line, value


def as_text(value: object) -> str:
    """A value as a table's cell would hold it."""
    text = "" if value is None else str(value)
    if re.search("[\ud800-\udfff]", text):
        raise ValueError(f"{text!a} holds half of a character")
    return text


def as_number(value: object) -> float:
    """A number, which may be in quotation marks."""
    if math.isnan(number := parse_number(as_text(value))):
        raise ValueError(f"expected a number, not {value!r}")
    return number
