"""The case file: TOML that names every recording and choice, so that a run can be repeated."""

import datetime
import hashlib
import tomllib
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from earwitness.audio.excerpt import excerpt
from earwitness.audio.source import Source
from earwitness.base.errors import EarwitnessError, FormatError
from earwitness.base.types import PathLike
from earwitness.case.brief import Case, Particulars, Party, gather
from earwitness.case.exhibit import sha256
from earwitness.corpus.cells import parse_channel
from earwitness.hub.catalogue import EMBEDDERS, NONE
from earwitness.stats.detection import Costs

type _Form = tuple[tuple[type, ...], str]

_TEXT: _Form = (str,), "text in quotes"
_NAME: _Form = (str, int), "text in quotes"
_NUMBER: _Form = (float, int), "a number without quotes, such as 0.01"
_COUNT: _Form = (int,), "a whole number above 0, without quotes"
_COSTS = {"prior": "prior", "miss_cost": "miss", "false_accept_cost": "false_accept"}
_RECORDING = {
    **dict.fromkeys(("file", "range", "turns", "encoding", "sha256"), _TEXT),
    **dict.fromkeys(("name", "channel", "talker", "recording"), _NAME),
    **dict.fromkeys(("voices", "rate", "interleaved"), _COUNT),
}
_SECTIONS = {"known": _RECORDING | {"speaker": _NAME}, "questioned": _RECORDING}
_TOP = {
    "case": _NAME,
    "date": ((datetime.date,), "a date without quotes, such as 2027-01-31"),
    **dict.fromkeys(("examiner", "background", "population", "model", "neural", "store"), _TEXT),
    **dict.fromkeys((*_COSTS, "false_accept_rate"), _NUMBER),
    **{name: ((list, dict), f"sections that each begin with [[{name}]]") for name in _SECTIONS},
}
_LARGEST = 1 << 20  # bytes


def read_case(path: PathLike) -> Case:
    """Read a case file. The files that it names are found from its own folder."""
    path = Path(path)
    data, document = _parse(path)
    top = _Table.checked(document, _TOP, str(path), path.parent)
    neural = top.text("neural")
    costs = {name: top.values[key] for key, name in _COSTS.items() if key in top.values}
    return Case(
        _parties(top.sections("known")),
        _parties(top.sections("questioned")),
        Particulars(
            date=top.values.get("date"),
            **{key: top.text(key) for key in ("case", "examiner", "background", "population")},
        ),
        top.path("model"),
        neural if neural == NONE or neural in EMBEDDERS else top.path("neural"),
        top.path("store"),
        Costs(**costs) if costs else None,
        top.values.get("false_accept_rate"),
        (path.name, hashlib.sha256(data).hexdigest()),
    )


def _parse(path: Path) -> tuple[bytes, dict[str, Any]]:
    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST + 1)
    except OSError as error:
        code = "file_not_found" if isinstance(error, FileNotFoundError) else "file_unreadable"
        raise FormatError(f"{path}: cannot be read ({error.strerror})", code=code) from error
    if len(data) > _LARGEST:
        raise FormatError(f"{path}: is not a case file, as it is larger than 1 MB")
    try:
        return data, tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise FormatError(f"{path}: is not a case file in UTF-8; save it as UTF-8") from error
    except tomllib.TOMLDecodeError as error:
        raise FormatError(
            f"{path}: is not valid TOML: {error}; text needs straight quotes, a path needs / "
            "between folders, and each recording begins with [[known]] or [[questioned]]"
        ) from error


def _parties(sections: list[_Table]) -> tuple[Party, ...]:
    """Those with recordings, and then those who are enrolled."""
    enrolled = [each for each in sections if each.text("speaker")]
    for each in enrolled:
        if len(each.values) > 1:
            raise each.fault("names an enrolled speaker, so it takes no other key")
    heard = gather((each.text("name"), each.source()) for each in sections if each not in enrolled)
    return *heard, *(Party(each.text("speaker"), ()) for each in enrolled)


@dataclass(frozen=True)
class _Table:
    """Keys whose values have the right form. Messages say `where` they stand."""

    values: dict[str, Any]
    where: str
    folder: Path

    @staticmethod
    def checked(values: object, forms: dict[str, _Form], where: str, folder: Path) -> _Table:
        if not isinstance(values, dict):
            raise FormatError(f'{where}: must be a section, with a line such as file = "a.wav"')
        table = _Table(values, where, folder)
        for key, value in values.items():
            if key not in forms:
                if key in _TOP:
                    raise table.fault(f"{key} belongs at the top of the file, above every section")
                near = get_close_matches(key.lower(), forms, 1)
                advice = f"did you mean {near[0]}?" if near else f"it takes {', '.join(forms)}"
                raise table.fault(f"has no key {key!r}; {advice}")
            types, wanted = forms[key]
            if type(value) not in types or (forms[key] is _COUNT and value < 1):
                raise table.fault(f"{key} must be {wanted}")
        return table

    def fault(self, cause: str) -> FormatError:
        return FormatError(f"{self.where}: {cause}")

    def sections(self, name: str) -> list[_Table]:
        if not (found := self.values.get(name)):
            raise self.fault(f"has no [[{name}]] section")
        return [
            _Table.checked(each, _SECTIONS[name], f"{self.where}, {name} {number}", self.folder)
            for number, each in enumerate(found if isinstance(found, list) else [found], 1)
        ]

    def text(self, key: str) -> str | None:
        return str(self.values.get(key, "")).strip() or None

    def path(self, key: str) -> Path | None:
        if any(letter < " " for letter in self.values.get(key, "")):  # as in "calls\new.wav"
            raise self.fault(f"{key} has a backslash that TOML takes for an escape; write /")
        text = self.text(key)
        return None if text is None else self.folder / text

    def source(self) -> Source:
        if (path := self.path("file")) is None:
            raise self.fault('names no recording; add a line such as file = "a.wav"')
        turns, wanted, counts = self.path("turns"), self.text("sha256"), self.values
        try:
            source = excerpt(
                Source(
                    path,
                    encoding=self.text("encoding"),
                    rate=counts.get("rate"),
                    interleaved=counts.get("interleaved", 1),
                ),
                channel=parse_channel(self.text("channel") or ""),
                times=self.text("range"),
                turns=turns,
                talker=self.text("talker"),
                recording=self.text("recording"),
                voices=counts.get("voices"),
            )
            found = sha256(source) if wanted else None
        except ValueError as error:
            raise self.fault(str(error)) from error
        except EarwitnessError as error:
            raise type(error)(f"{self.where}: {error}", code=error.code) from error
        if wanted and found != wanted.lower():
            raise FormatError(
                f"{self.where}: {path} is not the file that the case names: its SHA-256 is {found}",
                code="other_recording",
            )
        return source
