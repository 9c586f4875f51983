"""What fusion sees of a set of trials: the systems' scores and the recordings' conditions."""

from collections.abc import Callable, Sequence
from dataclasses import field, replace

import numpy as np

from earwitness.base.stored import Stored
from earwitness.base.types import Floats, Ints, Mask
from earwitness.features.quality import Quality

CONDITIONS = (
    "joint speech",
    "longer side's speech",
    "enrolment recordings",
    "lower signal-to-noise ratio",
    "higher signal-to-noise ratio",
    "lower bandwidth",
)


def conditions(
    enrolled: Sequence[Quality], recordings: Sequence[int], tested: Sequence[Quality]
) -> Floats:
    """`CONDITIONS` of every pair: (speakers, probes, conditions). Speech and counts are logs."""
    return paired_conditions(quality_table(enrolled), recordings, quality_table(tested))


def quality_table(sides: Sequence[Quality]) -> Floats:
    """Speech, noise and bandwidth: (sides, 3)."""
    return np.array([(max(each.seconds, 0.1), each.snr, each.bandwidth) for each in sides])


def paired_conditions(
    enrolled: Floats, recordings: Sequence[int] | Floats, tested: Floats
) -> Floats:
    """`conditions`, from each side's `quality_table`.

    Joint speech is a·b / (a + b), since the uncertainties of the two sides add.
    """
    low, high = np.minimum(enrolled[:, None], tested).T, np.maximum(enrolled[:, None], tested).T
    counts = np.broadcast_to(np.log(recordings), low[0].shape)
    joint = low[0] * high[0] / (low[0] + high[0])
    return np.stack([np.log(joint), np.log(high[0]), counts, low[1], high[1], low[2] / 1000]).T


class Evidence(Stored):
    """All that fusion is told about some trials.

    Attributes:
        scores: By system, each (trials,).
        conditions: (trials, `CONDITIONS`).
        cues: Only for a fusion of format 1: the lower and the higher side's, (trials, 2 · cues).
        likeness: For the systems that give any, (trials, kinds).
    """

    scores: dict[str, Floats]
    conditions: Floats
    cues: dict[str, Floats] = field(default_factory=dict)
    likeness: dict[str, Floats] = field(default_factory=dict)

    @staticmethod
    def join(parts: Sequence[Evidence]) -> Evidence:
        return Evidence._combined(parts, np.concatenate)

    @staticmethod
    def _combined(parts: Sequence[Evidence], combine: Callable[[list[Floats]], Floats]) -> Evidence:
        """Evidence whose every array is made from the parts' matching arrays."""

        def each(tables: list[dict[str, Floats]]) -> dict[str, Floats]:
            return {name: combine([table[name] for table in tables]) for name in tables[0]}

        return Evidence(
            each([part.scores for part in parts]),
            combine([part.conditions for part in parts]),
            each([part.cues for part in parts]),
            each([part.likeness for part in parts]),
        )

    def circumstances(self, systems: Sequence[str]) -> Floats:
        """The conditions, then these systems' cues: (trials, columns)."""
        cues = (self.cues[name] for name in systems if name in self.cues)
        return np.hstack([self.conditions, *cues], dtype=np.float64)

    def table(self, systems: Sequence[str], likened: Sequence[str] = ()) -> Floats:
        """These systems' scores, then the likeness of the `likened`: (trials, columns)."""
        columns = [self.scores[name] for name in systems] + [self.likeness[n] for n in likened]
        return np.column_stack(columns).astype(np.float64)

    def with_likeness(self, system: str, values: Floats, among: Sequence[str]) -> Evidence:
        """With one system's likeness set to its part of `values`, which are those of `among`."""
        if system not in among:
            return self
        ends = np.cumsum([self.likeness[name].shape[1] for name in among])
        own = np.split(values, ends)[among.index(system)]
        table = np.broadcast_to(own, self.likeness[system].shape)
        return replace(self, likeness=self.likeness | {system: table})

    def rows(self, chosen: Mask | Ints) -> Evidence:
        return Evidence._combined([self], lambda arrays: arrays[0][chosen])


class Development(Stored):
    """Trials among speakers that the scorers had not met, from which fusion learns.

    Attributes:
        speakers: A number for the speaker on each side, (trials, 2).
        folds: The fold that each trial comes from. No speaker is in two.
        importance: Each trial's weight among those of its kind.
        occasions: Distinct recordings tested in the targets: what they count for as evidence.
    """

    evidence: Evidence
    speakers: Ints
    folds: Ints
    importance: Floats
    occasions: int

    @property
    def is_target(self) -> Mask:
        same: Mask = self.speakers[:, 0] == self.speakers[:, 1]
        return same

    def rows(self, chosen: Mask | Ints) -> Development:
        share = self.is_target[chosen].sum() / self.is_target.sum()
        columns = self.speakers[chosen], self.folds[chosen], self.importance[chosen]
        occasions = max(round(share * self.occasions), 1)
        return Development(self.evidence.rows(chosen), *columns, occasions)

    def sample(self, targets: int, nontargets: int) -> Development:
        """At most so many trials of each kind, chosen at random but always alike."""
        order = np.random.default_rng(0).permutation(len(self.folds))
        same = self.is_target[order]
        return self.rows(np.sort(np.r_[order[same][:targets], order[~same][:nontargets]]))

    def weights(self, prior: float) -> Floats:
        """Trial weights that add up to 1 and give the targets this share."""
        same = self.is_target
        totals = np.where(same, self.importance[same].sum(), self.importance[~same].sum())
        weights: Floats = np.where(same, prior, 1 - prior) * self.importance / totals
        return weights
