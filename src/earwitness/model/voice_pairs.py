"""A list of trials between recordings, as trials between their voices."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from earwitness.base.types import Floats, Ints
from earwitness.fusion.evidence import Evidence


@dataclass(frozen=True)
class VoicePairs[T]:
    """Every trial has at least one pair, which lacks a side if the trial cannot be scored.

    Attributes:
        rows: Each pair's place among the `enrolments`, as `columns` among the `tests`.
        counts: How many pairs each trial has, in order.
        crowded: How many trials have several voices on both sides, and so no score.
    """

    enrolments: list[Sequence[T]]
    tests: list[T | None]
    rows: Ints
    columns: Ints
    counts: Ints
    crowded: int

    @staticmethod
    def of(
        models: Sequence[Sequence[Sequence[T]]],
        tests: Sequence[Sequence[T]],
        trials: tuple[Ints, Ints],
    ) -> VoicePairs[T]:
        """From the voices of each model and of each test. A model's voice pools some recordings."""
        enrolments: list[Sequence[T]] = [*chain(*models), ()]
        tested: list[T | None] = [*chain(*tests), None]
        sizes = [np.array([len(each) for each in side], np.int32) for side in (models, tests)]
        ours, theirs = sizes[0][trials[0]], sizes[1][trials[1]]
        fewer = np.minimum(ours, theirs)
        counts = np.where(fewer == 1, ours * theirs, 1)
        steps = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)

        def places(side: int, own: Ints) -> Ints:
            firsts = (np.cumsum(sizes[side]) - sizes[side])[trials[side]]
            firsts[fewer != 1] = sizes[side].sum()
            found: Ints = np.repeat(firsts, counts) + steps * np.repeat(own > 1, counts)
            return found

        rows, columns = places(0, ours), places(1, theirs)
        return VoicePairs(enrolments, tested, rows, columns, counts, int((fewer > 1).sum()))

    def by_trial(self, llr: Floats, evidence: Evidence) -> tuple[Floats, Evidence]:
        """Each trial's mean ratio, with the evidence of its best pair."""
        if len(llr) == len(self.counts):
            return llr, evidence
        starts = np.cumsum(self.counts) - self.counts
        with np.errstate(invalid="ignore"):  # where there is no score
            mean = np.logaddexp.reduceat(llr, starts) - np.log(self.counts)
        order = np.lexsort((-llr, np.repeat(starts, self.counts)))
        return mean, evidence.rows(order[starts])
