"""What may be written where: an output replaces only an earlier output of its own kind.

Kinds are told by a file's first bytes, so whatever a recording, list, store or network is called,
and whether or not this job reads it, it is safe.
"""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from earwitness.base.errors import EarwitnessError, is_disk_full
from earwitness.base.types import PathLike


@dataclass(frozen=True)
class Kind:
    """A kind of file that Earwitness writes.

    Attributes:
        name: For messages.
        start: A pattern for how every such file begins, as any release wrote it.
        suffixes: The extensions that it may have, the usual one first.
        any_name: Whether it may also have any extension that promises no other format.
    """

    name: str
    start: bytes
    suffixes: tuple[str, ...]
    any_name: bool = False


_SCORE = rb"-?(\d+\.\d{6}|inf)"
_SCORE_TABLE = rb"model(id)?\t[^\n]*\n(\Z|[^\n]*\t(%b)?\r?\n)" % _SCORE
_SCORE_LINES = rb"((\S+ ){2}|(\S+ ){8})%b\r?\n" % _SCORE

MODEL = Kind("an Earwitness model", rb"(?s)PK\x03\x04.{26}model\.json", (".ewm", ".zip"), True)
SPEAKERS = Kind(
    "an export of speakers", rb"(?s)PK\x03\x04.{26}speakers\.json", (".ews", ".zip"), True
)
REPORT = Kind("an HTML report", rb"(?i)<!doctype html>", (".html", ".htm", ""))
SCORES = Kind("a score file", _SCORE_TABLE + b"|" + _SCORE_LINES, (".tsv", ".txt", ".csv"), True)
TRIALS = Kind(
    "a trial list",
    rb"\S+ \S+ (non)?target\n|model[\t,]test[\t,]label\n",
    (".txt", ".tsv", ".csv"),
    True,
)
EMBEDDINGS = Kind(
    "a file of embeddings", rb"(?s)PK\x03\x04.{26}ids\.npy|\S+ \0BFV ", (".npz", ".ark")
)
LABELS = Kind(
    "a label file",
    rb'File type = "ooTextFile"|\S+ \S+ \d+\.\d+ \d+\.\d+ \S|\d+ \d+ \S',
    (".TextGrid", ".ctm", ".lab"),
)
TURNS = Kind(
    "a file of turns",
    rb'File type = "ooTextFile"|SPEAKER \S+ \d+ \d+\.\d{3} \d+\.\d{3} <NA> |\[?\{"recording": ',
    (".rttm", ".TextGrid", ".json"),
)
COMPARISONS = Kind("a table of comparisons", rb"(\xef\xbb\xbf)?questioned,known,", (".csv",))
TABLE = Kind("a table of results", rb"system\teer\t|# The papers' tables", (".tsv", ".md"))
PLOT = Kind("a plot", rb"\x89PNG", (".png",))

_OTHER_FORMATS = re.compile(
    r"\.(wav|flac|mp[34]|m4a|aac|og[ag]|opus|sph|amr|gsm|aiff?|webm|wma"
    r"|pdf|docx?|xlsx?|ods|html?|xml|jsonl?|png|svg|jpe?g|txt|[ct]sv|scp|ark|rttm|textgrid"
    r"|gz|bz2|xz|zip|tar|db|sqlite3?|onnx|ew[ms]|pth?|pkl|safetensors|np[yz]|parquet|h5|mat)"
)
_START = 1 << 16  # bytes


def check_output(path: PathLike | None, kind: Kind, inputs: Iterable[PathLike | None] = ()) -> None:
    """Refuse an output that is misnamed, would destroy something, or could not be written.

    `atomic_write` always does this. A long job also does it first, so as not to work in vain.
    """
    if path is None:
        return
    try:
        if not is_stream(target := Path(path)):
            _check_place(target)
            if target.exists():
                _check_replaced(target, kind, inputs)
            _check_name(target, kind)
    except OSError as error:
        raise write_error(path, error) from error


def is_stream(path: Path) -> bool:
    """Whether it is a device, a pipe or an open descriptor, none of which can be replaced."""
    if re.fullmatch(r"/dev/(stdout|stderr|fd/\d+)", path.as_posix()):
        return True
    return path.exists() and not path.is_file() and not path.is_dir()


def write_error(path: PathLike, error: OSError) -> EarwitnessError:
    """A failure to write, in the user's terms."""
    message = f"{path}: cannot be written ({error.strerror})"
    if is_disk_full(error):
        return EarwitnessError(message, code="disk_full")
    return EarwitnessError(message, code="not_writable")


def _check_place(path: Path) -> None:
    if path.is_dir():
        raise _refusal(path, "is a folder; name a file to write")
    folder = next(parent for parent in Path(os.path.realpath(path)).parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise EarwitnessError(
            f"{path}: cannot be written, as {folder} is no writable folder", code="not_writable"
        )


def _check_replaced(path: Path, kind: Kind, inputs: Iterable[PathLike | None]) -> None:
    if any(each and Path(each).exists() and path.samefile(each) for each in inputs):
        raise _refusal(path, "is also an input; name another file to write")
    with path.open("rb") as file:
        start = file.read(_START)
    if start and not re.match(kind.start, start):
        raise _refusal(path, f"exists, and is not {kind.name}; name another file to write")


def _check_name(path: Path, kind: Kind) -> None:
    suffix = path.suffix.lower()
    if suffix in map(str.lower, kind.suffixes):
        return
    if not kind.any_name or _OTHER_FORMATS.fullmatch(suffix):
        usual = kind.suffixes[:1] if kind.any_name else filter(None, kind.suffixes)
        raise _refusal(path, f"is the wrong name for {kind.name}; end it in {' or '.join(usual)}")


def _refusal(path: Path, cause: str) -> EarwitnessError:
    return EarwitnessError(f"{path}: {cause}", code="refused_output")
