"""Two systems on the same trials and the same resamples, so that the luck they share cancels."""

from dataclasses import dataclass, fields
from typing import Any, Literal

import numpy as np

from earwitness.base.types import Floats, PathLike
from earwitness.corpus.recording import Corpus
from earwitness.corpus.trials import Trials
from earwitness.evaluation.bootstrap import Interval, intervals
from earwitness.evaluation.cosines import Enrollments
from earwitness.evaluation.evaluate import Evaluation, Result, finite, measure_columns
from earwitness.evaluation.inputs import (
    ForEach,
    Scored,
    called,
    corpus_for,
    in_common,
    read_key,
    side_by_side,
)
from earwitness.evaluation.metrics import Metrics
from earwitness.stats.detection import Costs


@dataclass(frozen=True)
class Difference:
    """The second system's figure less the first's, and its 95% interval if there is one."""

    change: float
    interval: Interval | None

    @property
    def better(self) -> Literal["first", "second"] | None:
        """Which system is better, unless the interval allows that neither is."""
        if self.interval is None or self.interval.low <= 0 <= self.interval.high:
            return None
        return "first" if self.interval.low > 0 else "second"

    def to_json(self) -> dict[str, Any]:
        ends = self.interval and list(map(finite, self.interval))
        return {"change": finite(self.change), "interval": ends, "better": self.better}


@dataclass(frozen=True)
class PairedEvaluation:
    """Two systems measured on the same trials, and how far they differ.

    Attributes:
        evaluation: Of the first system, with the second as its one other column.
        differences: By the name of the metric.
    """

    evaluation: Evaluation
    differences: dict[str, Difference]

    @property
    def first(self) -> Result:
        return self.evaluation

    @property
    def second(self) -> Result:
        return next(iter(self.evaluation.systems.values()))

    def to_json(self) -> dict[str, Any]:
        """The evaluation's keys, and `differences`."""
        differences = {name: each.to_json() for name, each in self.differences.items()}
        return {**self.evaluation.to_json(), "differences": differences}


def evaluate_pair(
    first: Scored,
    second: Scored,
    key: Trials | PathLike | None = None,
    *,
    corpus: Corpus | PathLike | None = None,
    costs: Costs = Costs(),  # noqa: B008 (frozen)
    normalise: bool = True,
    resamples: int | None = None,
    system: ForEach = None,
    columns: ForEach = None,
    key_columns: str | None = None,
    enrollments: Enrollments | PathLike | None = None,
) -> PairedEvaluation:
    """Compare two systems' main columns on the trials that both scored.

    The arguments are `evaluate`'s, except that `system` and `columns` may be given for each.
    """
    table = side_by_side(
        [first, second],
        read_key(key, key_columns),
        called(key, "the key"),
        system=system,
        columns=columns,
        enrollments=enrollments,
    )
    speakers = corpus_for(corpus, key, table.trials)
    evaluation = measure_columns(
        in_common(table), speakers, costs=costs, normalise=normalise, resamples=resamples
    )
    (other,) = evaluation.systems.values()
    names = [metric.name for metric in fields(Metrics)]
    old, new = (np.array([getattr(each, name) for name in names]) for each in (evaluation, other))
    changes = zip(names, _less(new, old).tolist(), strict=True)
    ends = intervals(_less(other.resampled, evaluation.resampled))
    return PairedEvaluation(
        evaluation, {name: Difference(change, ends.get(name)) for name, change in changes}
    )


def _less(new: Floats, old: Floats) -> Floats:
    """The difference, which is none between two infinite costs."""
    change: Floats = np.subtract(new, old, out=np.zeros(new.shape), where=new != old)
    return change
