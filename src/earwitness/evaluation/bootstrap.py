"""95% intervals from resampling whole speakers, since one speaker's trials are not independent.

A resample draws speakers with replacement. If speaker a is drawn m_a times, a trial within a
weighs m_a and a trial between a and b weighs m_a m_b. Trials are ranked once, and one pass over
them sums every resample.
"""

import math
from dataclasses import dataclass, fields, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from earwitness.base.errors import EarwitnessError
from earwitness.base.jit import kernel
from earwitness.base.types import Floats, Ints, Mask
from earwitness.corpus.recording import Corpus
from earwitness.corpus.trials import Trials
from earwitness.evaluation.metrics import Metrics, Ranking, Tally, log_loss, pool, rank
from earwitness.evaluation.speakers import Speakers, find_speakers
from earwitness.stats.detection import Costs

FEWEST_SPEAKERS = 5
MOST_RESAMPLES = 10_000
_MOST_CORNERS = 1000


class Interval(NamedTuple):
    """The 2.5th and 97.5th percentiles over the resamples."""

    low: float
    high: float


@dataclass(frozen=True)
class Comparison:
    """Two EERs on the same trials. A `change` of -0.2 means 20% below the baseline's."""

    baseline_eer: float
    eer: float
    change: float
    interval: Interval | None


@dataclass(frozen=True, eq=False)
class Resamples:
    """How often each speaker is drawn, (speakers + 1, resamples). The last row is all ones."""

    speakers: Speakers
    draws: NDArray[np.uint8]

    @classmethod
    def draw(cls, speakers: Speakers, count: int | None = None) -> Resamples:
        """Seeded draws: by default 1,000, falling to 200 between 1 and 5 million trials."""
        if count is None:
            count = min(1000, max(200, 10**9 // len(speakers.model)))
        if not 0 <= count <= MOST_RESAMPLES:
            raise EarwitnessError(
                f"{count} resamples were asked for; give 0 (no intervals) to {MOST_RESAMPLES:,}"
            )
        rng, size = np.random.default_rng(0), speakers.count
        draws = np.ones((size + 1, count), np.uint8)
        for column in draws.T:
            column[:size] = np.bincount(rng.integers(size, size=size), minlength=size)
        return cls(speakers, draws)

    def __len__(self) -> int:
        return int(self.draws.shape[1])

    def measure(
        self, scores: Floats, is_target: Mask, chosen: Mask, costs: Costs, *, normalise: bool
    ) -> tuple[Metrics, Floats]:
        """The metrics of the `chosen` trials, and a row of them for each usable resample.

        There are no rows when fewer than `FEWEST_SPEAKERS` speakers have target trials.
        """
        ranking = rank(scores[chosen], is_target[chosen], costs.threshold)
        tally = ranking.tally()
        whole = tally.metrics(costs, normalise=normalise)
        metrics = Metrics(*whole[0].tolist())
        model = self.speakers.model[chosen][ranking.order]
        if not len(self) or len(np.unique(model[ranking.is_target])) < FEWEST_SPEAKERS:
            return metrics, whole[:0]
        test = self.speakers.test[chosen][ranking.order]
        test[test == model] = self.speakers.count
        resampled = self._tally(_coarsen(ranking, tally), model, test)
        return metrics, resampled.metrics(costs, normalise=normalise)

    def _tally(self, ranking: Ranking, model: Ints, test: Ints) -> Tally:
        """Sums for each resample in which both classes occur."""
        weights = np.zeros((2, len(ranking.starts), len(self)))
        losses = np.zeros((2, len(self)))
        edges = np.r_[ranking.starts, len(model)]
        loss = log_loss(ranking.scores, ranking.is_target)
        _accumulate(edges, ranking.is_target, loss, model, test, self.draws, weights, losses)
        usable = weights.any(axis=1).all(axis=0)
        return Tally(weights.swapaxes(1, 2)[:, usable], losses[:, usable], ranking.rejected_bins)


def intervals(resampled: Floats) -> dict[str, Interval]:
    """Each metric's interval by name, from the rows of `Resamples.measure`; empty without rows."""
    if not len(resampled):
        return {}
    names = (field.name for field in fields(Metrics))
    return dict(zip(names, map(_interval, resampled.T), strict=True))


def compare(
    baseline: Floats,
    scores: Floats,
    key: Trials,
    *,
    corpus: Corpus | None = None,
    resamples: int | None = None,
) -> Comparison:
    """The relative change in EER from `baseline` to `scores`, each (trials,) in the key's order.

    Both are measured on the trials that both scored, and on identical resamples, so the luck of
    the draw that they share cancels. An interval that includes 0 shows no difference.
    """
    if key.is_target is None:
        raise EarwitnessError("the trials have no labels; give a key that marks the targets")
    if not len(baseline) == len(scores) == len(key) > 0:
        raise EarwitnessError("to compare two systems, give each one's score for every trial")
    drawn = Resamples.draw(find_speakers(key, key.is_target, corpus), resamples)
    both = ~(np.isnan(baseline) | np.isnan(scores))
    (old, old_rows), (new, new_rows) = (
        drawn.measure(column, key.is_target, both, Costs(), normalise=True)
        for column in (baseline, scores)
    )
    changes = np.array(list(map(_change, old_rows[:, 0], new_rows[:, 0], strict=True)))
    interval = _interval(changes) if len(changes) else None
    return Comparison(old.eer, new.eer, _change(old.eer, new.eer), interval)


def _change(old: float, new: float) -> float:
    if old == 0:
        return math.inf if new else 0.0
    return new / old - 1


def _interval(values: Floats) -> Interval:
    # Without interpolation, so that infinite values pass through.
    return Interval(*np.quantile(values, [0.025, 0.975], method="inverted_cdf").tolist())


def _coarsen(ranking: Ranking, tally: Tally) -> Ranking:
    """Leave a long list's resamples about a thousand thresholds to choose from.

    The vertices of the whole list's hull and the Bayes threshold are always among them.
    """
    step = math.ceil(len(ranking.starts) / _MOST_CORNERS)
    vertices = pool(tally.weights).sum(axis=(0, 1)).cumsum().astype(np.int64)
    starts = np.unique(np.r_[ranking.starts[::step], vertices, ranking.rejected])
    return replace(ranking, starts=starts[starts < len(ranking.scores)])


@kernel
def _accumulate(
    edges: Ints,
    is_target: Mask,
    loss: Floats,
    model: Ints,
    test: Ints,
    draws: NDArray[np.uint8],
    weights: Floats,
    losses: Floats,
) -> None:
    for k in range(len(edges) - 1):
        for trial in range(edges[k], edges[k + 1]):
            kind = 1 if is_target[trial] else 0
            first, second = draws[model[trial]], draws[test[trial]]
            bin_weights, class_losses, trial_loss = weights[kind, k], losses[kind], loss[trial]
            for r in range(draws.shape[1]):
                weight = np.float64(np.int32(first[r]) * np.int32(second[r]))
                bin_weights[r] += weight
                class_losses[r] += weight * (trial_loss if weight > 0 else 0.0)
