"""Trial lists and enrolments."""

import logging
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from earwitness.base.errors import FormatError
from earwitness.base.files import write_text
from earwitness.base.outputs import TRIALS
from earwitness.base.types import Ints, Mask, PathLike
from earwitness.corpus.cells import (
    NONTARGET_WORDS,
    SPOOF,
    TARGET_WORDS,
    keep_spelling,
    parse_channel,
    parse_label,
    parse_name,
    parse_sex,
)
from earwitness.corpus.lines import as_cell, from_cell
from earwitness.corpus.recording import without_suffix
from earwitness.corpus.schema import Layout, Schema, like, plain
from earwitness.corpus.table import Column, Table

log = logging.getLogger(__name__)

_MODEL = "model modelid enrol enroll enrolment enrollment enrolid enrollid reference"
_TEST = "test testid segmentid segment probe"
_is_label_word = like("|".join((*TARGET_WORDS, *NONTARGET_WORDS, "non.target", "bad", "spoof")))
_is_sphere = like(r"\S+(\.sph|:[ab]),?")
_MOST_BETWEEN = 6  # columns between the test and its label; ASVspoof 2021 has three
_RECORDING = "recording recordings segmentid segment utterance utterances file files filename path"
_is_numbered_recording = like(rf"({_RECORDING.replace(' ', '|')})\d+")

TRIAL_LIST = Schema(
    expected="`model test [target|nontarget]`, `1|0 enrol test`, or a header with model and test",
    headings={
        "model": f"{_MODEL} enrolfile enrollfile file1 path1 audio1 utt1 speaker speakerid",
        "test": f"{_TEST} testfile file2 path2 audio2 utt2 recording utterance file path",
        "side": "side channel",
        "label": "targettype label istarget target key truth same samespeaker answer",
        "sex": "sex gender",
    },
    required=("model", "test"),
    # Among further columns, which may hold flags of any kind, only a `LABEL` is taken for one.
    forms=(
        "model test label",
        "label model test",
        "model test side label ...",
        "model sex test label",
        "model sex test side LABEL ...",
        "model sex test LABEL ...",
        *(f"model test {'_ ' * between}LABEL ..." for between in range(_MOST_BETWEEN + 1)),
        "test _ _ _ _ sex side _ _ model _ _ _ _ _ label ...",
        "model test",
        "model sex test",
        "model sex test side",
        "model test label ...",
        "label model test ...",
    ),
    looks={
        "label": lambda cell: _is_label_word(cell) or cell in ("0", "1", "0.0", "1.0", "-1"),
        "LABEL": like("(non.?)?target|tgt|imp|impost[eo]r|spoof|bad"),
        "sex": like("[fm]|(fe)?male"),
        "side": like("[ab]"),
    },
    signs=(lambda row: _is_label_word(row.get("label", "")),),
)
_ENROLLMENTS = Schema(
    expected="`name recording...`, or a header with model and recording",
    headings={
        "model": f"{_MODEL} name speaker speakerid",
        "recording": f"{_RECORDING} recording1 utterance1 file1 path1",
        "side": "side channel",
    },
    required=("model", "recording"),
    forms=("model sex files ...", "model spheres ...", "model recording ..."),
    looks={
        # NIST's .trn has a space after the name and then commas, so the comma is not its delimiter.
        "model": lambda cell: " " not in cell or not _is_sphere(cell.split()[-1]),
        "sex": TRIAL_LIST.looks["sex"],
        "files": lambda cell: _is_sphere(cell) or without_suffix(cell) != cell,
        "spheres": _is_sphere,
    },
    ragged=True,
)


@dataclass(frozen=True, eq=False)
class Trials:
    """Trial `i` compares `models[model_index[i]]` with `tests[test_index[i]]`.

    Names are distinct. `is_target` and `sex` ("f", "m", or "" for unknown) have an entry for each
    trial, or are None where the list does not give them. `spoofs` counts the trials that the
    list labels `spoof`, which are not among these.
    """

    models: tuple[str, ...]
    tests: tuple[str, ...]
    model_index: Ints
    test_index: Ints
    is_target: Mask | None = None
    sex: NDArray[np.str_] | None = None
    spoofs: int = 0

    @classmethod
    def of(cls, pairs: Iterable[tuple[str, str]], is_target: ArrayLike | None = None) -> Trials:
        """Trials from (model, test) names."""
        models: dict[str, int] = {}
        tests: dict[str, int] = {}
        rows = [
            (models.setdefault(m, len(models)), tests.setdefault(t, len(tests))) for m, t in pairs
        ]
        index = np.array(rows, np.int32).reshape(-1, 2).T.copy()
        labels = None if is_target is None else np.asarray(is_target, bool)
        if labels is not None and labels.shape != (len(rows),):
            raise ValueError(f"{len(rows)} trials cannot have labels of shape {labels.shape}")
        return cls(tuple(models), tuple(tests), index[0], index[1], labels)

    def __len__(self) -> int:
        return len(self.model_index)

    def pair(self, trial: int) -> tuple[str, str]:
        """The model's and the test's name in one trial."""
        return self.models[self.model_index[trial]], self.tests[self.test_index[trial]]


def read_trials(path: PathLike, *, columns: str | None = None) -> Trials:
    """Read a trial list or key: Kaldi's, VoxCeleb's, NIST's, or a table with a header.

    A channel becomes part of the test's name, as in `abcd:A`. `columns` names those of a list
    without a header, in order: `label,_,model,test`.
    """
    table = Table(path, TRIAL_LIST, columns)
    return trials_from(table, table.columns(TRIAL_LIST.headings, {})[0])[0]


def write_trials(trials: Trials, path: PathLike) -> None:
    """Write labelled trials as Kaldi's `model test target|nontarget`.

    A `.tsv` or `.csv` gets a table with a header, as do names that the plain form cannot hold.
    """
    if trials.is_target is None:
        raise FormatError(f"{path}: only labelled trials can be written", code="unlabelled_trials")
    bare = all(name.split() == [as_cell(name)] for name in (*trials.models, *trials.tests))
    delimiter = {".tsv": "\t", ".csv": ","}.get(Path(path).suffix.lower(), " " if bare else "\t")
    rows = [] if delimiter == " " else [("model", "test", "label")]
    for trial, same in enumerate(trials.is_target):
        model, test = map(as_cell, trials.pair(trial))
        rows.append((model, test, "target" if same else "nontarget"))
    write_text(path, "".join(delimiter.join(row) + "\n" for row in rows), TRIALS)


def trials_from(table: Table, columns: Mapping[str, Column]) -> tuple[Trials, Mask | slice]:
    """The trials in a table's columns, and which rows they are: not the `bad` or `spoof` ones."""
    models, tests = columns["model"], columns["test"]
    table.convert(models, parse_name)
    table.convert(tests, parse_name)
    if side := columns.get("side"):
        suffixes = table.convert(side, _side_suffix)
        both = tests.index.astype(np.int64) * len(suffixes) + side.index
        used, index = np.unique(both, return_inverse=True)
        names = (tests.values[k // len(suffixes)] + suffixes[k % len(suffixes)] for k in used)
        tests = _distinct(names, index)
    kept: Mask | slice = slice(None)
    is_target, sex, spoofs = None, None, 0
    if label := columns.get("label"):
        labels = np.array(table.convert(label, parse_label), np.int8)[label.index]
        if labels.max() < 0:
            raise FormatError(
                f"{table.path}: every trial is marked bad or spoof", code="empty_list"
            )
        if spoofs := int((labels == SPOOF).sum()):
            log.warning("%s: %d spoof trials are set aside", table.path, spoofs)
        if labels.min() < 0:
            kept = labels >= 0
            models, tests = _subset(models, kept), _subset(tests, kept)
        is_target = labels[kept] == 1
    if sexes := columns.get("sex"):
        sex = np.array([s or "" for s in table.convert(sexes, parse_sex)])[sexes.index[kept]]
    trials = Trials(models.values, tests.values, models.index, tests.index, is_target, sex, spoofs)
    return trials, kept


def read_enrollments(path: PathLike) -> dict[str, tuple[str, ...]]:
    """Each model's recordings, from `name recording...` lines or NIST's enrolment lists.

    A name may have several lines, and a recording given twice counts once.
    """
    table = Table(path, _ENROLLMENTS)
    enrolled: dict[str, dict[str, None]] = {}
    spellings: dict[str, str] = {}
    for row, cells in enumerate(table.rows):
        try:
            name, recordings = _enrollment(table.layout, list(map(from_cell, cells)))
            keep_spelling(name, spellings)
        except ValueError as error:
            raise table.error(row, str(error)) from error
        enrolled.setdefault(name, {}).update(dict.fromkeys(recordings))
    return {name: tuple(recordings) for name, recordings in enrolled.items()}


def _enrollment(layout: Layout, cells: list[str]) -> tuple[str, list[str]]:
    roles = layout.roles
    if layout.header:
        names = _under_header(layout.header, roles["recording"], cells)
    else:
        names = _before_comment(cells[layout.width - 1 :])
        if "recording" not in roles and layout.delimiter is None:
            names = ",".join(names).split(",")
    if "sex" in roles:
        parse_sex(cells[roles["sex"]])
    if not any(names):
        raise ValueError("no recording is given")
    side = _side_suffix(cells[roles["side"]]) if "side" in roles else ""
    return parse_name(cells[roles["model"]]), [name + side for name in names if name]


def _under_header(header: list[str], first: int, cells: list[str]) -> list[str]:
    """The recordings in their column, in numbered ones, and in unnamed ones that follow those."""
    names, listing = [], False
    for column, cell in enumerate(_before_comment(cells)):
        heading = plain(header[column]) if column < len(header) else ""
        if not (unnamed := re.fullmatch(r"(unnamed|column|)\d*", heading)):
            listing = column == first or bool(_is_numbered_recording(heading))
        if listing:
            names += _several(cell) if heading.endswith("s") else [cell]
        elif cell and unnamed and not (column == 0 and cell.isdecimal()):  # pandas's index
            raise ValueError(f"{cell!r} is in a column without a name; give the column a heading")
    return names


def _several(cell: str) -> list[str]:
    """The names in a cell under a heading such as `recordings`. `Lee, Ann.wav` is one name."""
    names = [name.strip() for name in re.split("[,;|]", cell)]
    if len(names) == 1 and without_suffix(cell) != cell:
        names = cell.split()
    return names if len({without_suffix(name) == name for name in names if name}) == 1 else [cell]


def _before_comment(cells: list[str]) -> list[str]:
    return list(takewhile(lambda cell: not re.match(r"#( |$)", cell), cells))


def _side_suffix(text: str) -> str:
    channel = parse_channel(text)
    if channel and channel > 2:
        raise ValueError(f"{text!r} is not a side; write A or B")
    return ("", ":A", ":B")[channel or 0]


def _distinct(names: Iterable[str], index: Ints) -> Column:
    codes: dict[str, int] = {}
    merged = np.array([codes.setdefault(name, len(codes)) for name in names], np.int32)
    return Column(tuple(codes), merged[index])


def _subset(column: Column, rows: Mask) -> Column:
    used, index = np.unique(column.index[rows], return_inverse=True)
    return _distinct((column.values[code] for code in used), index)
