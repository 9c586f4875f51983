"""From a score file and its key to every figure that `earwitness evaluate` shows."""

import logging
import math
import os
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np

from earwitness.base.errors import CorpusError, EarwitnessError
from earwitness.base.types import Floats, Mask, PathLike, Sex
from earwitness.corpus.read import read_corpus
from earwitness.corpus.recording import Corpus
from earwitness.corpus.scores import Scores, align, main_first, read_scores
from earwitness.corpus.trials import Trials, read_trials
from earwitness.evaluation.bootstrap import Interval, Resamples, intervals
from earwitness.evaluation.metrics import Metrics
from earwitness.evaluation.speakers import find_speakers
from earwitness.stats.detection import Costs

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Result(Metrics):
    """One column's metrics over its scored trials, of which `targets` and `nontargets` count.

    `intervals` is keyed by the metrics' names, and is empty when there are too few speakers.
    """

    targets: int
    nontargets: int
    unscored: int
    intervals: dict[str, Interval] = field(repr=False)
    by_sex: dict[Sex, "Result"] = field(repr=False)

    def to_json(self) -> dict[str, Any]:
        """Plain values for `json.dumps`. JSON has no infinity, so an infinite Cllr is null."""
        return {
            **{metric.name: _finite(getattr(self, metric.name)) for metric in fields(Metrics)},
            "intervals": {name: list(map(_finite, ends)) for name, ends in self.intervals.items()},
            "targets": self.targets,
            "nontargets": self.nontargets,
            "unscored": self.unscored,
            "by_sex": {sex: result.to_json() for sex, result in self.by_sex.items()},
        }


@dataclass(frozen=True)
class Evaluation(Result):
    """The result of the main `column`, and of each other column under `systems`.

    `name` is that of the score file, if there was one. `scores` follows the key's order, and
    `is_target` holds its labels. `spoofs` counts the key's `spoof` trials, which are set aside.
    """

    column: str
    systems: dict[str, Result] = field(repr=False)
    costs: Costs
    normalised: bool
    speakers: int
    resamples: int
    name: str | None
    scores: dict[str, Floats] = field(repr=False, compare=False)
    is_target: Mask = field(repr=False, compare=False)
    spoofs: int = 0

    def to_json(self) -> dict[str, Any]:
        """The main result, how it was measured, and the other columns' results."""
        return {
            **super().to_json(),
            "column": self.column,
            "spoofs": self.spoofs,
            "costs": {name: float(value) for name, value in asdict(self.costs).items()},
            "dcf_normalised": self.normalised,
            "speakers": self.speakers,
            "resamples": self.resamples,
            "systems": {name: result.to_json() for name, result in self.systems.items()},
        }


def evaluate(
    scores: Scores | PathLike,
    key: Trials | PathLike | None = None,
    *,
    corpus: Corpus | PathLike | None = None,
    costs: Costs = Costs(),  # noqa: B008 (frozen)
    normalise: bool = True,
    resamples: int | None = None,
    system: str | None = None,
    columns: str | None = None,
    key_columns: str | None = None,
) -> Evaluation:
    """Measure every column of scores, with 95% intervals and by sex where that is known.

    The main column is `system`, or else `llr`, or else one that is called a score. Scores that
    carry labels need no `key`. The `corpus` tells who speaks in each recording; it defaults to the
    Kaldi data directory that holds the key, if there is one. `resamples=0` skips the intervals.
    `columns` and `key_columns` name the columns of files without a header, in order.
    """
    labelled = key if key is None or isinstance(key, Trials) else _read_key(key, key_columns)
    if labelled is not None:
        _labels(labelled, _called(key, "the key"))
    table = scores if isinstance(scores, Scores) else read_scores(scores, labelled, columns=columns)
    if labelled is not None and table.trials is not labelled:
        try:
            table = align(table, labelled)
        except EarwitnessError as error:
            names = _called(scores, "the scores"), _called(key, "the key")
            raise type(error)(f"{names[0]} against {names[1]}: {error}", code=error.code) from error
    is_target = _labels(table.trials, _called(scores if key is None else key, "the trials"))
    measured = _measurable(table, is_target, _called(scores, "the scores"), system)
    speakers = find_speakers(table.trials, is_target, _corpus(corpus, key, table.trials))
    drawn = Resamples.draw(speakers, resamples)

    def result(column: Floats, among: Mask, by_sex: dict[Sex, Result]) -> Result:
        chosen = among & ~np.isnan(column)
        metrics, rows = drawn.measure(column, is_target, chosen, costs, normalise=normalise)
        targets, scored = int((chosen & is_target).sum()), int(chosen.sum())
        return Result(
            **asdict(metrics),
            targets=targets,
            nontargets=scored - targets,
            unscored=int(among.sum()) - scored,
            intervals=intervals(rows),
            by_sex=by_sex,
        )

    results = {}
    for name, column in measured.items():
        by_sex = {
            sex: result(column, among, {})
            for sex, among in speakers.same_sex.items()
            if not _lacking(is_target[among & ~np.isnan(column)])
        }
        results[name] = result(column, np.ones(len(column), bool), by_sex)
    main = next(iter(results))
    return Evaluation(
        **vars(results.pop(main)),
        column=main,
        systems=results,
        costs=costs,
        normalised=normalise,
        speakers=speakers.count,
        resamples=len(drawn),
        name=None if isinstance(scores, Scores) else Path(scores).name,
        scores=measured,
        is_target=is_target,
        spoofs=table.trials.spoofs,
    )


def _read_key(path: PathLike, columns: str | None) -> Trials:
    try:
        return read_trials(path, columns=columns)
    except EarwitnessError as error:
        error.option = error.option and "key_columns"
        raise


def _labels(trials: Trials, name: str) -> Mask:
    if trials.is_target is None:
        raise CorpusError(
            f"{name}: no trial is labelled; give a key with `model test target|nontarget` lines",
            code="unlabelled_trials",
        )
    if kind := _lacking(trials.is_target):
        raise CorpusError(
            f"{name}: no {kind} trials; error rates need both kinds", code="one_kind_of_trial"
        )
    return trials.is_target


def _measurable(table: Scores, is_target: Mask, name: str, system: str | None) -> dict[str, Floats]:
    """The columns that score both kinds of trial, the main one first."""
    if not table.columns:
        raise CorpusError(f"{name}: no column of scores", code="no_scores")
    if system is not None and system not in table.columns:
        cause = f"has no column {system!r}; choose among {', '.join(table.columns)}"
        raise CorpusError(f"{name}: {cause}", code="unknown_system", option="system")
    columns: dict[str, Floats] = {}
    for column in sorted(main_first(table.columns), key=lambda column: column != system):
        scored = is_target[~np.isnan(table.columns[column])]
        if not (kind := _lacking(scored)):
            columns[column] = table.columns[column]
            continue
        cause = f"{name}: no {f'{kind} ' if len(scored) else ''}trial has a score in {column!r}"
        if not columns:
            raise CorpusError(
                f"{cause}; check that scoring worked and that this is its key", code="no_scores"
            )
        log.warning("%s, so that column is left out", cause)
    return columns


def _corpus(
    corpus: Corpus | PathLike | None, key: Trials | PathLike | None, trials: Trials
) -> Corpus | None:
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


def _lacking(is_target: Mask) -> str | None:
    """The kind of trial that is absent, if either is."""
    if not is_target.any():
        return "target"
    return "non-target" if is_target.all() else None


def _called(source: object, otherwise: str) -> str:
    return str(source) if isinstance(source, str | os.PathLike) else otherwise


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None
