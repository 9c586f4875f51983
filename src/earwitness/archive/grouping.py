"""Grouping voices by person: average linkage on log-likelihood ratios, with a bar set by the data.

The link between two groups is the mean ratio of their voices, pair by pair. The best link is
merged while it reaches

    bar = share · ln(groups),    share = typical / 10, held between 0.4 and 2/3

where `typical` is the mean ratio of the pairs that are already together. ln(groups) is the odds
against any one group being a voice's person. A link needs only a share of that because it averages
several ratios: a smaller share where ratios are weak, since their errors are then mostly noise,
than where they are strong and what remains is the true likeness of two people.

Pooling each group into one speaker instead makes the model sure of whatever the group's recordings
share, such as a room or a text, and groups then swallow each other.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from earwitness.archive.neighbours import blocks_along, centres, nearest, spread
from earwitness.base.progress import track
from earwitness.base.types import Floats, Ints

type Ratios = Callable[[Ints, Ints], Floats]
"""Some voices against others, as `Archive.ratios` gives them."""

LEAST_BAR = 0.75
_SHARES, _STRONG = (0.4, 2 / 3), 10.0

_AT_ONCE = 512  # voices up to which every pair is compared
_BLOCK = 128  # voices that are compared with each other, in a larger archive
_DELEGATES = 6  # voices that stand for a group there
_NEIGHBOURS = 4  # groups that each group must meet
_ROUNDS = 10


class Merge(NamedTuple):
    """Two groups, each by its first voice, and their link as it decides and as it is reported."""

    one: int
    other: int
    link: float
    llr: float


@dataclass
class Grouping:
    """An archive's voices, gathered into groups that each seem to be one person.

    Attributes:
        groups: Each group's voices in order, under the first of them.
        llr: For each voice, the weakest reported link by which it came to its group; NaN if alone.
        share_seen: How much of the archive these voices are.
    """

    groups: dict[int, Ints]
    llr: Floats
    share_seen: float = 1.0
    _pairs: int = 0
    _total: float = 0.0

    def bar(self, groups: int, link: float = 0.0, pairs: int = 0) -> float:
        """The least link among so many groups, if so many more pairs had this `link`."""
        together = self._pairs + pairs
        typical = (self._total + link * pairs) / together if together else math.inf
        share = min(max(typical / _STRONG, _SHARES[0]), _SHARES[1])
        return max(share * math.log(groups / self.share_seen), LEAST_BAR)

    def merge(self, merges: Sequence[Merge]) -> set[int]:
        """Make these merges, best first, up to the first that fails. Gives the groups touched."""
        touched = set()
        for merge in sorted(merges, key=lambda merge: -merge.link):
            smaller, larger = sorted((self.groups[merge.other], self.groups[merge.one]), key=len)
            pairs = len(smaller) * len(larger)
            if merge.link < self.bar(len(self.groups), merge.link, pairs):
                break
            self._pairs += pairs
            self._total += merge.link * pairs
            moved = smaller if len(smaller) < len(larger) else np.r_[smaller, larger]
            self.llr[moved] = np.fmin(self.llr[moved], merge.llr)
            self.groups[merge.one] = np.sort(np.r_[smaller, larger])
            del self.groups[merge.other]
            touched |= {merge.one, merge.other}
        return touched


def group(
    ratios: Ratios, sketches: Ints, *, share_seen: float = 1.0, label: str | None = None
) -> Grouping:
    """Group the voices that have these sketches, with a fixed number of ratios for each voice.

    A large archive is grouped in rounds. In each, groups that sketches find alike meet in blocks,
    and each block is linked by itself. A pair that the blocks parted waits for the next round.
    """
    count = len(sketches)
    alone = {voice: np.array([voice]) for voice in range(count)}
    grouping = Grouping(alone, np.full(count, np.nan), share_seen)
    if count <= _AT_ONCE:
        grouping.merge(_link(ratios, list(alone.values())))
        return grouping
    waiting, fresh = dict[tuple[int, int], float](), set(alone)
    for _ in range(_ROUNDS):
        waiting |= _likely_pairs(sketches, grouping.groups, fresh)
        sizes = [min(len(grouping.groups.get(first, ())), _DELEGATES) for first in range(count)]
        blocks = blocks_along(sorted(waiting, key=waiting.__getitem__), sizes, _BLOCK)
        merges, homes = [], np.arange(count)
        for block in track(blocks, label, len(blocks)):
            merges += _link(ratios, [grouping.groups[first] for first in block.tolist()])
            homes[block] = block[0]
        fresh = grouping.merge(merges) & grouping.groups.keys()
        firsts = {voice: first for first in fresh for voice in grouping.groups[first].tolist()}
        waiting = {
            (firsts.get(one, one), firsts.get(other, other)): distance
            for (one, other), distance in waiting.items()
            if homes[one] != homes[other]
        }
        if not fresh and not waiting:
            break
    return grouping


def _likely_pairs(
    sketches: Ints, groups: dict[int, Ints], fresh: set[int]
) -> dict[tuple[int, int], float]:
    """Each fresh group with its nearest, and how far apart they are."""
    firsts, vectors = list(groups), centres(sketches, list(groups.values()))
    rows = np.flatnonzero([first in fresh for first in firsts])
    found = {}
    for row, others in zip(rows, nearest(vectors[rows], vectors, rows, _NEIGHBOURS), strict=True):
        for other, likeness in zip(others, vectors[others] @ vectors[row], strict=True):
            found[firsts[min(row, other)], firsts[max(row, other)]] = 1 - float(likeness)
    return found


def _link(ratios: Ratios, groups: Sequence[Ints]) -> list[Merge]:
    """Every merge that any bar might allow among these groups, which are in order."""
    delegates = [spread(each, _DELEGATES) for each in groups]
    voices, counts = np.concatenate(delegates), np.array([len(each) for each in delegates])
    links, starts = ratios(voices, voices), np.cumsum(counts) - counts
    for axis in (1, 2):
        links = np.add.reduceat(links, starts, axis)
    links = (links + links.transpose(0, 2, 1)) / (2 * np.outer(counts, counts))
    merges = average_linkage(links, [len(each) for each in groups])
    return [m._replace(one=int(groups[m.one][0]), other=int(groups[m.other][0])) for m in merges]


def average_linkage(links: Floats, sizes: Sequence[int]) -> Iterator[Merge]:
    """Merge the best pair of groups of these sizes, again and again, down to `LEAST_BAR`.

    `links` is (2, groups, groups), and is used up. A merged group keeps the lower number.
    """
    weights, last = np.array(sizes, float), math.inf
    np.fill_diagonal(links[0], -np.inf)
    while True:
        one, other = sorted(divmod(int(links[0].argmax()), len(weights)))
        link, llr = links[:, one, other].tolist()
        if link < LEAST_BAR:
            return
        last = min(link, last)  # links can only fall, but for rounding
        yield Merge(one, other, last, llr)
        merged = np.average(links[:, [one, other]], axis=1, weights=weights[[one, other]])
        links[:, one], links[:, :, one] = merged, merged
        links[0, other] = links[0, :, other] = -np.inf
        weights[one] += weights[other]
