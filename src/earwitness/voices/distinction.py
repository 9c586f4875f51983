"""Whether two groups of segments are two people."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from earwitness.base.stored import Stored
from earwitness.base.types import Floats, Ints, Mask
from earwitness.voices.segments import Segments

_PRIOR_PAIRS = 2.0  # that the cohesion of all groups counts for in that of each
LEAST = 1.0  # weight of a group that can be a person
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
    def of(segments: Segments, labels: Ints) -> Groups:
        weights = segments.weights
        each = Groups(np.stack(segments.vectors) * weights[:, None], weights, weights**2)
        return each.merged(labels)

    @staticmethod
    def join(parts: Sequence[Groups]) -> Groups:
        return Groups(*map(np.hstack, zip(*(vars(part).values() for part in parts), strict=True)))

    def merged(self, labels: Ints) -> Groups:
        """Those with equal labels, added up. The labels count from 0 without a gap."""
        order = np.argsort(labels, kind="stable")
        starts = np.flatnonzero(np.diff(labels[order], prepend=-1))
        sums = np.add.reduceat(self.sums[:, order], starts, axis=1)
        weights, squares = np.add.reduceat([self.weights[order], self.squares[order]], starts, 1)
        return Groups(sums, weights, squares)

    def cues(self) -> Floats:
        """What tells each pair apart: (groups, groups, cues).

        For each kind of vector, the cosine between the two sums and the mean cosine within the
        groups. Then, since a few segments may differ by chance, three functions of the weights.
        """
        cues, pairs = [], self.weights**2 - self.squares
        for sums in self.sums:
            products = sums @ sums.T
            own = np.diag(products)
            overall = ((own - self.squares).sum() + 0.5e-3) / (pairs.sum() + 1e-3)
            cohesion = (own - self.squares + _PRIOR_PAIRS * overall) / (pairs + _PRIOR_PAIRS)
            cues += [products / np.sqrt(np.outer(own, own)), np.add.outer(cohesion, cohesion) / 2]
        doubt = self.weights**-0.5
        more, less = np.maximum.outer(doubt, doubt), np.minimum.outer(doubt, doubt)
        return np.dstack([*cues, more, less, more**2])


def persistence(segments: Segments, parts: Sequence[Floats], labels: Ints) -> Floats:
    """Cues that only groups within one piece have: (groups, groups, 3).

    What sets two people apart lasts from one segment to the next, and what sets two kinds of
    syllable apart does not. So for each of `parts`, the standardised shapes and vectors, a cue is
    the correlation between neighbours along the line that joins the two groups. The last is the
    logarithm of the distance between their shapes.
    """
    weights, members = segments.weights, np.eye(labels.max() + 1)[labels]
    either = np.maximum(members[:, :, None], members[:, None])
    adjacent = np.minimum(weights[1:], weights[:-1])[:, None, None] * either[1:] * either[:-1]
    means = [(members.T * weights) @ part / (weights @ members)[:, None] for part in parts]
    cues = []
    for part, mean in zip(parts, means, strict=True):
        nearness = part @ mean.T
        along = nearness[:, :, None] - nearness[:, None]
        along -= np.average(along, axis=0, weights=weights[:, None, None] * either)
        spread = (adjacent * (along[1:] ** 2 + along[:-1] ** 2)).sum(axis=0) / 2
        cues.append((adjacent * along[1:] * along[:-1]).sum(axis=0) / (spread + 1e-6))
    return np.dstack([*cues, np.log(((means[0][:, None] - means[0]) ** 2).mean(axis=2) + 0.05)])


class Distinction(Stored):
    """A logistic regression for two people. `recipes/tune_diarizer.py` fits it.

    Attributes:
        weights: Of `Groups.cues`, as `lasting` are of `persistence`.
        typical: The `persistence` that is assumed where it cannot be measured.
        needed: The log odds from which two groups stay apart.
        enough: The weight of speech under which it cannot be trusted to find a second voice.
    """

    weights: tuple[float, ...]
    lasting: tuple[float, ...]
    typical: tuple[float, ...]
    bias: float
    needed: float
    enough: float = 2 * LEAST

    def closest(
        self, groups: Groups, *, lasting: Floats | None = None, apart: Mask | None = None
    ) -> tuple[int, int, bool | None]:
        """The pair that is likeliest to be one person, and whether even those are two.

        That is None if there is no pair, other than those that must stay `apart`.
        """
        odds = groups.cues() @ self.weights + self.bias
        odds += np.dot(self.typical if lasting is None else lasting, self.lasting)
        odds -= _TOO_SMALL * (np.minimum.outer(groups.weights, groups.weights) < LEAST)
        odds[np.tri(len(groups), dtype=bool) | (False if apart is None else apart)] = np.inf
        first, second = divmod(int(odds.argmin()), len(groups))
        lowest = odds[first, second]
        return first, second, None if lowest == np.inf else bool(lowest >= self.needed)


def renumbered(labels: Ints) -> Ints:
    """The same grouping, counted from 0 without a gap."""
    return np.unique(labels, return_inverse=True)[1]


def united(labels: Ints, first: int, second: int) -> Ints:
    return renumbered(np.where(labels == second, first, labels))
