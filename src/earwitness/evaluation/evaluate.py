"""From a score file and its key to every figure that `earwitness evaluate` shows."""

import math
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from earwitness.base.types import Floats, Mask, PathLike, Sex
from earwitness.corpus.recording import Corpus
from earwitness.corpus.scores import Scores
from earwitness.corpus.trials import Trials
from earwitness.evaluation.bootstrap import Interval, Resamples, intervals
from earwitness.evaluation.cosines import Enrollments
from earwitness.evaluation.inputs import (
    Scored,
    called,
    corpus_for,
    labels,
    lacking,
    measurable,
    read_key,
    read_system,
)
from earwitness.evaluation.metrics import Metrics
from earwitness.evaluation.speakers import find_speakers
from earwitness.stats.detection import Costs


@dataclass(frozen=True)
class Result(Metrics):
    """One column's metrics over its scored trials, of which `targets` and `nontargets` count.

    `intervals` is keyed by the metrics' names, and is empty when there are too few speakers.
    They come from `resampled`, (resamples, metrics).
    """

    targets: int
    nontargets: int
    unscored: int
    intervals: dict[str, Interval] = field(repr=False)
    by_sex: dict[Sex, Result] = field(repr=False)
    resampled: Floats = field(repr=False, compare=False)

    def to_json(self) -> dict[str, Any]:
        """Plain values for `json.dumps`. JSON has no infinity, so an infinite Cllr is null."""
        return {
            **{metric.name: finite(getattr(self, metric.name)) for metric in fields(Metrics)},
            "intervals": {name: list(map(finite, ends)) for name, ends in self.intervals.items()},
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
    scores: Scored,
    key: Trials | PathLike | None = None,
    *,
    corpus: Corpus | PathLike | None = None,
    costs: Costs = Costs(),  # noqa: B008 (frozen)
    normalise: bool = True,
    resamples: int | None = None,
    system: str | None = None,
    columns: str | None = None,
    key_columns: str | None = None,
    enrollments: Enrollments | PathLike | None = None,
) -> Evaluation:
    """Measure every column of scores, with 95% intervals and by sex where that is known.

    The main column is `system`, or else `llr`, or else one that is called a score. Scores that
    carry labels need no `key`. The `corpus` tells who speaks in each recording; it defaults to the
    Kaldi data directory that holds the key, if there is one. `resamples=0` skips the intervals.
    `columns` and `key_columns` name the columns of files without a header, in order.
    Embeddings are scored by their cosines, and `enrollments` may pool several into a model.
    """
    name, key_name = called(scores, "the scores"), called(key, "the key")
    listed = read_key(key, key_columns)
    table = read_system(scores, listed, key_name, columns=columns, enrollments=enrollments)
    is_target = labels(table.trials, called(scores, "the trials"))
    evaluation = measure_columns(
        Scores(table.trials, measurable(table, is_target, name, system)),
        corpus_for(corpus, key, table.trials),
        costs=costs,
        normalise=normalise,
        resamples=resamples,
    )
    return replace(evaluation, name=Path(called(scores, "")).name or None)


def measure_columns(
    table: Scores, corpus: Corpus | None, *, costs: Costs, normalise: bool, resamples: int | None
) -> Evaluation:
    """Measure labelled scores, every column on the same resamples. The first is the main one."""
    is_target = labels(table.trials, "the trials")
    speakers = find_speakers(table.trials, is_target, corpus)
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
            resampled=rows,
        )

    results = {}
    for name, column in table.columns.items():
        by_sex = {
            sex: result(column, among, {})
            for sex, among in speakers.same_sex.items()
            if not lacking(is_target[among & ~np.isnan(column)])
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
        name=None,
        scores=table.columns,
        is_target=is_target,
        spoofs=table.trials.spoofs,
    )


def finite(value: float) -> float | None:
    """A number for JSON, which has no infinity."""
    return value if math.isfinite(value) else None
