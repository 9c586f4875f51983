"""Reading what is to be measured or fused: keys, scores and embeddings, matched to each other."""

import logging
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from earwitness.base.errors import CorpusError, EarwitnessError
from earwitness.base.types import Floats, Mask, PathLike
from earwitness.corpus.embeddings import SUFFIXES, Embeddings, read_embeddings
from earwitness.corpus.read import read_corpus
from earwitness.corpus.recording import Corpus
from earwitness.corpus.scores import Scores, align, main_first, read_scores
from earwitness.corpus.trials import Trials, read_enrollments, read_trials
from earwitness.evaluation.cosines import Enrollments, cosines

log = logging.getLogger(__name__)

_RTTM_NAME = re.compile(r"[^.].*\.rttm(\.gz)?", re.IGNORECASE)
_RTTM_LINE = re.compile(rb"(?m)^\W{0,9}(SPEAKER|SPKR-INFO)\s.*<NA>")

type Scored = Scores | Embeddings | PathLike
"""What one system made of some trials: its scores or its embeddings, or the file of either."""

type ForEach = str | Sequence[str | None] | None
"""One choice for every file, or one for each."""


def read_system(
    source: Scored,
    trials: Trials | None,
    name: str,
    *,
    columns: str | None = None,
    enrollments: Enrollments | PathLike | None = None,
) -> Scores:
    """One system's scores, in the order of the `trials` called `name` if there are any.

    Embeddings are scored by their cosines.
    """
    given: Scores | Embeddings
    if isinstance(source, Scores | Embeddings):
        given = source
    elif Path(source).suffix.lower() in SUFFIXES:
        given = read_embeddings(source)
    else:
        given = read_scores(source, trials, columns=columns)
    own = called(source, "the scores" if isinstance(given, Scores) else "the embeddings")
    if trials is None and isinstance(given, Scores):
        return given
    if trials is None:
        cause = "embeddings need a list of the trials to score"
        raise CorpusError(f"{own}: {cause}", code="unlabelled_trials", option="key")
    if isinstance(enrollments, str | os.PathLike):
        enrollments = read_enrollments(enrollments)
    try:
        if isinstance(given, Embeddings):
            return Scores(trials, {"cosine": cosines(given, trials, enrollments or {})})
        return given if given.trials is trials else align(given, trials)
    except EarwitnessError as error:
        message = f"{own} against {name}: {error}"
        raise type(error)(message, code=error.code, option=error.option) from error


def side_by_side(
    sources: Sequence[Scored],
    trials: Trials | None,
    name: str,
    *,
    system: ForEach = None,
    columns: ForEach = None,
    enrollments: Enrollments | PathLike | None = None,
) -> Scores:
    """The main column of each source, under the source's name, on the `trials` or the first's."""
    if isinstance(enrollments, str | os.PathLike):
        enrollments = read_enrollments(enrollments)
    chosen = for_each(system, len(sources), "system"), for_each(columns, len(sources), "columns")
    found: dict[str, Floats] = {}
    for number, (source, column, form) in enumerate(zip(sources, *chosen, strict=True), 1):
        own = called(source, f"system {number}")
        table = read_system(source, trials, name, columns=form, enrollments=enrollments)
        name = own if trials is None else name
        trials, main = table.trials, _ordered(table, own, column)[0]
        title = own if column is None else f"{own}:{column}"
        found[title if title not in found else f"{title} ({number})"] = table.columns[main]
    if trials is None:
        raise EarwitnessError("no scores were given")
    return Scores(trials, found)


def in_common(table: Scores) -> Scores:
    """Labelled scores, with none left on a trial that any system did not score."""
    is_target = labels(table.trials, next(iter(table.columns)))
    gaps = {name: np.isnan(column) for name, column in table.columns.items()}
    either = np.logical_or.reduce(list(gaps.values()))
    if kind := lacking(is_target[~either]):
        raise CorpusError(
            f"no {kind} trial has a score in each of {', '.join(gaps)}", code="no_common_trials"
        )
    for name, gap in gaps.items():
        if gap.any():
            log.warning("%s: has no score for %d trials, which are left out", name, gap.sum())
    columns = {name: np.where(either, np.nan, column) for name, column in table.columns.items()}
    return Scores(table.trials, columns)


def for_each(values: ForEach, count: int, option: str) -> list[str | None]:
    """A choice for each of so many files, from one for all or one each. "-" is no choice."""
    given = [values] if isinstance(values, str) else list(values or [None])
    if len(given) not in (1, count):
        raise EarwitnessError(
            f"give one choice, or one for each of {count} files with - for none", option=option
        )
    return [None if value == "-" else value for value in given] * (count // len(given))


def read_key(key: Trials | PathLike | None, columns: str | None) -> Trials | None:
    """The key, if there is one. It must label trials of both kinds."""
    if key is None:
        return None
    if holds_turns(key):
        raise EarwitnessError(f"{key}: holds turns, not trials; those are for evaluate_diarization")
    try:
        trials = key if isinstance(key, Trials) else read_trials(key, columns=columns)
    except EarwitnessError as error:
        error.option = error.option and "key_columns"
        raise
    labels(trials, called(key, "the key"))
    return trials


def labels(trials: Trials, name: str) -> Mask:
    if trials.is_target is None:
        raise CorpusError(
            f"{name}: no trial is labelled; give a key with `model test target|nontarget` lines",
            code="unlabelled_trials",
        )
    if kind := lacking(trials.is_target):
        raise CorpusError(
            f"{name}: no {kind} trials; error rates need both kinds", code="one_kind_of_trial"
        )
    return trials.is_target


def measurable(table: Scores, is_target: Mask, name: str, system: str | None) -> dict[str, Floats]:
    """The columns that score both kinds of trial, the main one first."""
    columns: dict[str, Floats] = {}
    for column in _ordered(table, name, system):
        scored = is_target[~np.isnan(table.columns[column])]
        if not (kind := lacking(scored)):
            columns[column] = table.columns[column]
            continue
        cause = f"{name}: no {f'{kind} ' if len(scored) else ''}trial has a score in {column!r}"
        if not columns:
            raise CorpusError(
                f"{cause}; check that scoring worked and that this is its key", code="no_scores"
            )
        log.warning("%s, so that column is left out", cause)
    return columns


def _ordered(table: Scores, name: str, system: str | None) -> list[str]:
    """The names of the columns, the main one first."""
    if not table.columns:
        raise CorpusError(f"{name}: no column of scores", code="no_scores")
    if system is not None and system not in table.columns:
        cause = f"has no column {system!r}; choose among {', '.join(table.columns)}"
        raise CorpusError(f"{name}: {cause}", code="unknown_system", option="system")
    return sorted(main_first(table.columns), key=lambda column: column != system)


def corpus_for(
    corpus: Corpus | PathLike | None, key: Trials | PathLike | None, trials: Trials
) -> Corpus | None:
    """The given corpus, or else the Kaldi data directory that holds the key."""
    if corpus is None:
        return _corpus_around(Path(key)) if isinstance(key, str | os.PathLike) else None
    corpus = corpus if isinstance(corpus, Corpus) else read_corpus(corpus)
    for name in (*trials.tests, *trials.models):
        try:
            corpus.find(name)
        except CorpusError:
            continue
        return corpus
    raise CorpusError(
        f"{corpus.name}: has none of the trials' recordings, such as {trials.tests[0]!r}; "
        "is this the right corpus?"
    )


def _corpus_around(key: Path) -> Corpus | None:
    """Nobody asked for this corpus, so a fault in it must not stop the evaluation."""
    if not all((key.parent / name).is_file() for name in ("wav.scp", "utt2spk")):
        return None
    try:
        return read_corpus(key.parent)
    except EarwitnessError as error:
        log.warning("Speakers are inferred from the key alone, because of this: %s", error)
        return None


def holds_turns(source: object) -> bool:
    """Whether this is an RTTM file, by its name or its first lines, or a folder of them."""
    if not isinstance(source, str | os.PathLike):
        return False
    path = Path(source)
    with suppress(OSError):  # whoever reads it will say why it cannot be read
        if path.is_dir():
            return bool(rttms_in(path))
        if path.is_file():  # a pipe can be read only once
            with path.open("rb") as file:
                if _RTTM_LINE.search(file.read(4096)):
                    return True
    return bool(_RTTM_NAME.fullmatch(path.name))


def rttms_in(folder: Path) -> list[Path]:
    return sorted(file for file in folder.iterdir() if _RTTM_NAME.fullmatch(file.name))


def lacking(is_target: Mask) -> str | None:
    """The kind of trial that is absent, if either is."""
    if not is_target.any():
        return "target"
    return "non-target" if is_target.all() else None


def called(source: object, otherwise: str) -> str:
    return str(source) if isinstance(source, str | os.PathLike) else otherwise
