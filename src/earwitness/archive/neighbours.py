"""Deciding by sketches which voices are worth comparing in full."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from earwitness.base.types import Floats, Ints
from earwitness.systems.scorers.cosine import unit

_ROWS = 512  # of likenesses that are held at once


def centres(sketches: Ints, groups: Sequence[Ints]) -> Floats:
    """The direction of each group's sketches: (groups, dimensions)."""
    return unit(np.stack([sketches[each].sum(axis=0, dtype=np.float32) for each in groups]))


def nearest(queries: Floats | Ints, vectors: Floats, own: Ints, count: int) -> Ints:
    """For each query, the `count` most alike of the vectors but its `own`, best first.

    This is the one step whose time grows as the square of the voices. It takes a few hundredths of
    a microsecond for each pair.
    """
    found = np.empty((len(queries), min(count, len(vectors) - 1)), np.int64)
    for start in range(0, len(queries), _ROWS):
        chunk = slice(start, start + _ROWS)
        likeness = queries[chunk].astype(np.float32) @ vectors.T
        rows = np.arange(len(likeness))
        likeness[rows, own[chunk]] = -np.inf
        for rank in range(found.shape[1]):
            found[chunk, rank] = likeness.argmax(axis=1)
            likeness[rows, found[chunk, rank]] = -np.inf
    return found


def blocks_along(pairs: Sequence[tuple[int, int]], sizes: Sequence[int], most: int) -> list[Ints]:
    """Disjoint sets of items, of a total size of at most `most`, that keep pairs together.

    The pairs come most wanted first, as in Kruskal's algorithm. Lone items are left out.
    """
    parents, totals = list(range(len(sizes))), list(sizes)

    def root(item: int) -> int:
        while parents[item] != item:
            parents[item] = parents[parents[item]]
            item = parents[item]
        return item

    for pair in pairs:
        one, other = map(root, pair)
        if one != other and totals[one] + totals[other] <= most:
            parents[other] = one
            totals[one] += totals[other]
    blocks = defaultdict(list)
    for item in range(len(sizes)):
        blocks[root(item)].append(item)
    return [np.array(block) for block in blocks.values() if len(block) > 1]


def spread(members: Ints, most: int) -> Ints:
    """At most so many of them, evenly spaced, since neighbours in a folder tend to be alike."""
    places: Ints = np.linspace(0, len(members) - 1, min(most, len(members))).round().astype(int)
    return members[places]
