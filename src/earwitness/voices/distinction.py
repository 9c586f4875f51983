"""Whether two groups of segments are two people."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from earwitness.base.stored import Stored
from earwitness.base.types import Floats, Ints, Mask
from earwitness.voices.segments import Segments

_PRIOR_PAIRS = 2.0  # that the cohesion of all groups counts for in that of each
_LEAST = 1.0  # weight of a group that can be a person
_TOO_SMALL = 100.0  # taken off the log odds of a lighter one


@dataclass(frozen=True)
class Groups:
    """All that must be remembered of some groups of segments.

    Attributes:
        sums: For each kind of vector, each group's weighted sum: (kinds, groups, dimensions).
        weights: Each group's total weight.
        squares: The sum of its segments' squared weights.
    """

    sums: Floats
    weights: Floats
    squares: Floats

    def __len__(self) -> int:
        return len(self.weights)

    @staticmethod
    def of(segments: Segments, labels: Ints) -> "Groups":
        weights = segments.weights
        each = Groups(np.stack(segments.vectors) * weights[:, None], weights, weights**2)
        return each.merged(labels)

    @staticmethod
    def join(parts: Sequence["Groups"]) -> "Groups":
        return Groups(*map(np.hstack, zip(*(vars(part).values() for part in parts), strict=True)))

    def merged(self, labels: Ints) -> "Groups":
        """Those with equal labels, added up. The labels count from 0 without a gap."""
        order = np.argsort(labels, kind="stable")
        starts = np.flatnonzero(np.diff(labels[order], prepend=-1))
        sums = np.add.reduceat(self.sums[:, order], starts, axis=1)
        weights, squares = np.add.reduceat([self.weights[order], self.squares[order]], starts, 1)
        return Groups(sums, weights, squares)

    def cues(self) -> Floats:
        """What tells each pair apart: (groups, groups, cues).

        For each kind of vector, the cosine between the two sums and the mean cosine within the
        groups. Then, since few segments are unlike by chance, 1 / √weight of each.
        """
        cues, pairs = [], self.weights**2 - self.squares
        for sums in self.sums:
            products = sums @ sums.T
            own = np.diag(products)
            overall = ((own - self.squares).sum() + 0.5e-3) / (pairs.sum() + 1e-3)
            cohesion = (own - self.squares + _PRIOR_PAIRS * overall) / (pairs + _PRIOR_PAIRS)
            cues += [products / np.sqrt(np.outer(own, own)), np.add.outer(cohesion, cohesion) / 2]
        doubt = self.weights**-0.5
        return np.dstack([*cues, np.maximum.outer(doubt, doubt), np.minimum.outer(doubt, doubt)])


class Distinction(Stored):
    """A logistic regression on `Groups.cues`. `recipes/diarization.py` fits it.

    Attributes:
        needed: The log odds for two people from which two groups stay apart.
    """

    weights: tuple[float, ...]
    bias: float
    needed: float

    def closest(self, groups: Groups, apart: Mask | None = None) -> tuple[int, int, bool | None]:
        """The pair that is likeliest to be one person, and whether even those are two.

        That is None if every pair is among those that must stay `apart`.
        """
        odds = groups.cues() @ self.weights + self.bias
        odds -= _TOO_SMALL * (np.minimum.outer(groups.weights, groups.weights) < _LEAST)
        odds[np.tri(len(groups), dtype=bool) | (False if apart is None else apart)] = np.inf
        first, second = divmod(int(odds.argmin()), len(groups))
        lowest = odds[first, second]
        return first, second, None if lowest == np.inf else bool(lowest >= self.needed)


def renumbered(labels: Ints) -> Ints:
    """The same grouping, counted from 0 without a gap."""
    return np.unique(labels, return_inverse=True)[1]


def united(labels: Ints, first: int, second: int) -> Ints:
    return renumbered(np.where(labels == second, first, labels))
