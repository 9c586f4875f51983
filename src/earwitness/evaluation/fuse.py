"""Calibrating and fusing score files and embeddings, ours or other systems'."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from earwitness.base.errors import CorpusError, EarwitnessError
from earwitness.base.types import Floats, PathLike
from earwitness.corpus.embeddings import Embeddings
from earwitness.corpus.recording import Corpus
from earwitness.corpus.scores import Scores
from earwitness.corpus.trials import Trials, read_trials
from earwitness.evaluation.cosines import Enrollments
from earwitness.evaluation.evaluate import Evaluation, measure_columns
from earwitness.evaluation.inputs import (
    ForEach,
    Scored,
    called,
    corpus_for,
    in_common,
    labels,
    read_key,
    side_by_side,
)
from earwitness.evaluation.speakers import find_speakers
from earwitness.fusion.linear import Linear, deal_folds, out_of_fold, train_linear
from earwitness.stats.detection import Costs

log = logging.getLogger(__name__)

FOLDS = range(3, 21)


@dataclass(frozen=True)
class Fused:
    """Other systems' scores once they are calibrated and fused, and how well they do.

    Attributes:
        scores: On the key's trials, out of fold: the fusion as `llr`, then each of several systems
            calibrated alone.
        evaluation: Of those scores.
        weights: Of each system's score in `apply`'s fusion, which learnt from the whole key.
    """

    scores: Scores = field(repr=False)
    evaluation: Evaluation = field(repr=False)
    weights: dict[str, float]
    offset: float

    def apply(
        self,
        systems: Scored | Sequence[Scored],
        trials: Trials | PathLike | None = None,
        *,
        system: ForEach = None,
        columns: ForEach = None,
        enrollments: Enrollments | PathLike | None = None,
    ) -> Scores:
        """Fuse the same systems, in the same order, on other `trials`, or on the first one's."""
        if len(sources := _listed(systems)) != len(self.weights):
            raise EarwitnessError(
                f"the fusion has {len(self.weights)} systems, and {len(sources)} were given for "
                f"the other trials; give one for each of {', '.join(self.weights)}, in that order",
                option="apply",
            )
        listed = trials if trials is None or isinstance(trials, Trials) else read_trials(trials)
        try:
            table = side_by_side(
                sources,
                listed,
                called(trials, "the trials"),
                system=system,
                columns=columns,
                enrollments=enrollments,
            )
        except EarwitnessError as error:
            error.option = "trials" if error.option == "key" else error.option
            raise
        llr = Linear(np.array([*self.weights.values()]), self.offset).llr(_matrix(table))
        if unscored := int(np.isnan(llr).sum()):
            if unscored == len(llr):
                raise CorpusError("no trial has a score from every system", code="no_common_trials")
            log.warning("%d of %d trials lack a system's score, so have none", unscored, len(llr))
        return Scores(table.trials, {"llr": llr})

    def to_json(self) -> dict[str, Any]:
        """The evaluation's keys, and `weights` and `offset`."""
        return {**self.evaluation.to_json(), "weights": self.weights, "offset": self.offset}


def fuse(
    systems: Scored | Sequence[Scored],
    key: Trials | PathLike | None = None,
    *,
    corpus: Corpus | PathLike | None = None,
    folds: int = 5,
    prior: float = 0.5,
    system: ForEach = None,
    columns: ForEach = None,
    key_columns: str | None = None,
    enrollments: Enrollments | PathLike | None = None,
) -> Fused:
    """Calibrate one system, or fuse several, so that no trial's ratio learnt from its speakers.

    Each system is a score file's main column, or the cosines of some embeddings. `prior` is the
    share that targets get in training; the ratios do not include it. The speakers are dealt into
    so many `folds`. The other arguments are `evaluate_pair`'s.
    """
    if folds not in FOLDS:
        raise EarwitnessError(f"give {FOLDS[0]} to {FOLDS[-1]} folds, not {folds}", option="folds")
    if not 0 < prior < 1:
        raise EarwitnessError(f"the prior must lie between 0 and 1, not {prior}", option="prior")
    table = side_by_side(
        _listed(systems),
        read_key(key, key_columns),
        called(key, "the key"),
        system=system,
        columns=columns,
        enrollments=enrollments,
    )
    matrix, is_target = _matrix(in_common(table)), labels(table.trials, "the trials")
    people = corpus_for(corpus, key, table.trials)
    speakers, scored = find_speakers(table.trials, is_target, people), ~np.isnan(matrix[:, 0])
    matrix, is_target = matrix[scored], is_target[scored]
    dealt = deal_folds(np.c_[speakers.model, speakers.test][scored], is_target, folds)

    def held_out(scores: Floats) -> Floats:
        llr = np.full(len(scored), np.nan)
        llr[scored] = out_of_fold(scores, is_target, dealt, prior)
        return llr

    ratios = {"llr": held_out(matrix)}
    for place, name in enumerate(table.columns if len(table.columns) > 1 else ()):
        ratios["./llr" if name == "llr" else name] = held_out(matrix[:, [place]])
    scores, whole = Scores(table.trials, ratios), train_linear(matrix, is_target, prior)
    return Fused(
        scores,
        measure_columns(scores, people, costs=Costs(), normalise=True, resamples=None),
        dict(zip(table.columns, whole.weights.tolist(), strict=True)),
        whole.offset,
    )


def _listed(systems: Scored | Sequence[Scored]) -> list[Scored]:
    return [systems] if isinstance(systems, Scores | Embeddings | str | os.PathLike) else [*systems]


def _matrix(table: Scores) -> Floats:
    """(trials, systems)."""
    for name, column in table.columns.items():
        if np.isinf(column).any():
            raise EarwitnessError(f"{name}: has infinite scores, which cannot be fused; clip them")
    return np.column_stack(list(table.columns.values())).astype(np.float64)
