"""Score files, ours and other tools', and matching them to a key."""

import logging
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from earwitness.base.errors import FormatError
from earwitness.base.files import atomic_write
from earwitness.base.outputs import SCORES
from earwitness.base.types import Floats, Ints, PathLike
from earwitness.corpus.lines import as_cell, composed, from_cell, line_error
from earwitness.corpus.recording import split_side, without_suffix
from earwitness.corpus.schema import Schema, like, plain
from earwitness.corpus.table import MISSING, Table
from earwitness.corpus.trials import TRIAL_LIST, Trials, trials_from

log = logging.getLogger(__name__)

type ScoreForm = Literal["tsv", "kaldi", "nist", "nist2006"]

# The Bayes threshold at NIST's 2006 costs: a miss 10, a false alarm 1, and 1% targets.
NIST_2006_THRESHOLD = math.log(0.99 / (10 * 0.01))
_NUMBER = r"[-+−]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?"
_BLOCK_ROWS = 8192
_SCORE_FILE = Schema(
    expected="`model test score`, `score enrol test`, or a header with model, test and scores",
    headings={**TRIAL_LIST.headings, "llr": "llr"},
    required=TRIAL_LIST.required,
    forms=(
        "model test score",
        "score model test",
        "model test score label",
        "model test label score",
        "model test side score",
        "model test score LABEL ...",
        "model test LABEL score ...",
        "model test _ LABEL score",
        "model speaker test score",
        "_ _ _ sex model test side _ score",
        "model test score label ...",
        "model test label score ...",
    ),
    looks={
        **TRIAL_LIST.looks,
        "score": like(rf"{_NUMBER}|[-+]?(nan|inf)|n/?a|"),
        "speaker": bool,
    },
    signs=(*TRIAL_LIST.signs, lambda row: re.search(r"[.,]\d", row.get("score", ""))),
)
_is_index = like(r"(unnamed|level|x|)\d*|(trial|row|line|pair|)(index|idx|id|no|nr|num|number|)")
# The names of the main column, the surest first.
_MAIN = ("llr", "score", r".*(llr|scores?|similarity|cos|cosine)|(llr|score|cos).*")
_is_condition = like(
    r"(enroll?|model|test|speech|)(duration|dur|length|seconds|frames|snr|age|year|fold)(s|db|\d|)"
)


@dataclass(frozen=True, eq=False)
class Scores:
    """One score a trial in each column, the main one first. NaN marks an unscored trial.

    Attributes:
        networks: Those from outside the model that are behind the scores. None for scores that
            were read from a file, since no form has room for them.
    """

    trials: Trials
    columns: dict[str, Floats]
    networks: list[str] | None = None


def read_scores(path: PathLike, key: Trials | None = None, *, columns: str | None = None) -> Scores:
    """Read a score file. Without a header, its one column is named `score`.

    Where names look like numbers, the names in `key` tell which end of a line is the score.
    `columns` names those of a file without a header, in order: `model,test,_,score`.
    """
    models, tests = (set(key.models), set(key.tests)) if key else (set(), set())
    signs = (lambda row: row["model"] in models and row["test"] in tests, *_SCORE_FILE.signs)
    table = Table(path, replace(_SCORE_FILE, signs=signs), columns)
    names, numbers = table.columns([*TRIAL_LIST.headings, "speaker"], _score_columns(table))
    trials, kept = trials_from(table, names)
    if speaker := names.get("speaker"):  # four columns: the claimed speaker, then the real one
        claimed = find_names(speaker.values, trials.models)[speaker.index[kept]]
        trials = replace(trials, is_target=claimed == trials.model_index)
    systems = [name for name in numbers if _rank(name) < len(_MAIN) or not _counts(numbers[name])]
    return Scores(trials, {name: numbers[name][kept] for name in main_first(systems or numbers)})


def main_first(names: Iterable[str]) -> list[str]:
    """The names of columns of scores, with the main one moved to the front.

    That is `llr`, or one that is called a score, or else the first that is not a condition of the
    trial, such as its duration.
    """
    names = list(names)
    main = min(names, key=_rank, default=None)
    return sorted(names, key=lambda name: name != main)


def _rank(name: str) -> int:
    ranks = (rank for rank, pattern in enumerate(_MAIN) if re.fullmatch(pattern, plain(name)))
    return next(ranks, len(_MAIN) + bool(_is_condition(plain(name))))


def _counts(column: Floats) -> bool:
    """Whether a column numbers the rows, under whatever name."""
    return len(column) > 2 and column[0] in (0, 1) and bool((np.diff(column) == 1).all())


def _score_columns(table: Table) -> dict[str, int]:
    """`llr`, then every other named column that is neither text nor an index."""
    roles, header = table.roles, table.layout.header
    if header is None:
        if "score" not in roles:
            cause = "one of the columns must be named score"
            raise FormatError(f"{table.path}: {cause}", code="unknown_columns", option="columns")
        return {"score": roles["score"]}
    columns = {"llr": roles["llr"]} if "llr" in roles else {}
    for column, name in enumerate(map(from_cell, header)):
        cells = {row[column].strip().lower() for row in table.sample}.difference(MISSING)
        is_text = cells and not any(re.fullmatch(_NUMBER, cell) for cell in cells)
        if name in columns and column != columns[name]:
            raise line_error(table.path, table.layout.start, f"two columns are named {name!r}")
        is_index = not name or (_is_index(plain(name)) and not re.search("[.,]", "".join(cells)))
        if not (is_text or is_index or column in roles.values()):
            columns[name] = column
    if not columns:
        raise line_error(table.path, table.layout.start, "no column holds scores", code="no_scores")
    return columns


def write_scores(
    scores: Scores,
    path: PathLike,
    form: ScoreForm = "tsv",
    *,
    threshold: float = NIST_2006_THRESHOLD,
    conditions: tuple[str, str] = ("1conv4w", "1conv4w"),
) -> None:
    """Write scores in the trials' order, to six decimals.

    Only `tsv` holds every column and the unscored trials; the others hold the first column.
    `threshold` and the training and test `conditions` fill in the fields of `nist2006`.
    """
    trials, columns = scores.trials, list(scores.columns.values())
    rows = np.arange(len(trials))
    if form != "tsv":
        columns = columns[:1]
        rows = np.flatnonzero(~np.isnan(columns[0]))
        if len(rows) < len(trials):
            log.warning("%s: %d unscored trials are left out", path, len(trials) - len(rows))
    models, tests = list(map(as_cell, trials.models)), list(map(as_cell, trials.tests))
    sides = list(map(split_side, trials.tests))
    header, delimiter = "", " "
    before: list[NDArray[Any]] = []
    after: list[NDArray[Any]] = []
    if form == "tsv":
        header, delimiter = "\t".join(["model", "test", *map(as_cell, scores.columns)]), "\t"
    elif form == "nist" and not any(side for _, side in sides):  # SRE21 has no sides
        header, delimiter = "modelid\tsegmentid\tLLR", "\t"
    elif form == "nist":
        header, delimiter = "modelid\tsegmentid\tside\tLLR", "\t"
        tests = [f"{as_cell(name)}\t{(side or 'a').lower()}" for name, side in sides]
    elif form == "kaldi":
        models, tests = _words(path, trials.models), _words(path, trials.tests)
    elif form == "nist2006":
        if trials.sex is None or (trials.sex == "").any():
            raise FormatError(
                f"{path}: this form needs each trial's sex, as an .ndx list gives it", option="form"
            )
        models = _words(path, trials.models)
        _words(path, trials.tests)
        tests = [f"{without_suffix(name)} {(side or 'a').lower()}" for name, side in sides]
        before = [np.broadcast_to(" n ".join(conditions), len(trials)), trials.sex]
        after = [np.where(columns[0] >= threshold, "t", "f")]
    else:
        raise FormatError(f"{path}: {form!r} is not a form; choose tsv, kaldi, nist or nist2006")
    names = np.array(models, object)[trials.model_index], np.array(tests, object)[trials.test_index]
    with atomic_write(path, SCORES) as file:
        file.write(f"{header}\n".encode() if header else b"")
        for text in _lines([*before, *names, *after], columns, rows, delimiter):
            file.write(text.encode())


def _words(path: PathLike, names: Sequence[str]) -> list[str]:
    for name in names:
        if re.search(r'\s|^[#"]', name):
            raise FormatError(
                f"{path}: this form cannot hold the name {name!r}; use the tsv form", option="form"
            )
    return list(names)


def _lines(
    texts: list[NDArray[Any]], numbers: list[Floats], rows: Ints, delimiter: str
) -> Iterator[str]:
    for first in range(0, len(rows), _BLOCK_ROWS):
        block = rows[first : first + _BLOCK_ROWS]
        cells = [column[block].tolist() for column in texts]
        for column in numbers:
            cells.append(["" if math.isnan(x) else f"{x:.6f}" for x in column[block].tolist()])
        yield "\n".join(map(delimiter.join, zip(*cells, strict=True))) + "\n"


def align(scores: Scores, key: Trials) -> Scores:
    """The scores of the key's trials, in its order and with its labels; NaN where there is none."""
    have = scores.trials
    model = find_names(have.models, key.models, loosely=True)[have.model_index]
    test = find_names(have.tests, key.tests, loosely=True)[have.test_index]
    rows = np.flatnonzero((model >= 0) & (test >= 0))
    codes = model[rows].astype(np.int64) * len(key.tests) + test[rows]
    del model, test
    wanted = key.model_index.astype(np.int64) * len(key.tests) + key.test_index
    order, key_order = np.argsort(codes), np.argsort(wanted)
    rows, codes, wanted = rows[order], codes[order], wanted[key_order]
    del order
    _refuse_conflicts(have, rows, codes, list(scores.columns.values()), "scores")
    if key.is_target is not None:
        _refuse_conflicts(key, key_order, wanted, [key.is_target], "labels in the key")
    place = np.searchsorted(codes, wanted)
    found = np.append(codes, -1)[place] == wanted
    if not found.any():
        examples = " and ".join(str(t.pair(0)) for t in (have, key) if len(t))
        raise FormatError(
            f"the scores and the key have no trial in common; they start {examples}",
            code="no_common_trials",
        )
    source, target = rows[place[found]], key_order[found]
    columns = {name: np.full(len(key), np.nan) for name in scores.columns}
    for name, column in columns.items():
        column[target] = scores.columns[name][source]
    if key.sex is None and have.sex is not None:
        sex = np.full(len(key), "")
        sex[target] = have.sex[source]
        key = replace(key, sex=sex)
    return Scores(key, columns)


def _refuse_conflicts(
    trials: Trials, rows: Ints, codes: Ints, columns: list[NDArray[Any]], what: str
) -> None:
    """`codes` are sorted and name the trial in each of `rows`."""
    repeats = np.flatnonzero(codes[1:] == codes[:-1])
    for column in columns:
        first, second = column[rows[repeats]], column[rows[repeats + 1]]
        differ = (first != second) & ~(np.isnan(first) & np.isnan(second))
        if differ.any():
            pair = trials.pair(int(rows[repeats[differ][0]]))
            raise FormatError(
                f"the trial {pair} has two different {what}; keep one", code="conflicting_trials"
            )


def find_names(names: Sequence[str], among: Sequence[str], *, loosely: bool = False) -> Ints:
    """Where each name is in `among`, or -1.

    `loosely`, a name that is absent may match the only one that differs from it by no more than
    an audio extension and `:A`, which tools keep or drop as they please.
    """
    exact = {name: position for position, name in enumerate(among)}
    positions = np.array([exact.get(name, -1) for name in names], np.int32)
    if loosely and (positions < 0).any():
        taken = set(positions.tolist())
        bare: dict[tuple[str, str], int] = {}
        for position, form in enumerate(map(_bare, among)):
            bare[form] = -1 if form in bare or position in taken else position
        for missing in np.flatnonzero(positions < 0).tolist():
            positions[missing] = bare.get(_bare(names[missing]), -1)
    return positions


def _bare(name: str) -> tuple[str, str]:
    name, side = split_side(composed(name))
    return without_suffix(name), side or "A"
