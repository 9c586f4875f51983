"""Sharing segments among voices.

It starts with too many groups. VBx moves segments between them, the two that are likeliest to be
one person are united, and so on until all that remain are distinct.
"""

from collections.abc import Iterator

import numpy as np

from earwitness.base.stored import Stored
from earwitness.base.types import Floats, Ints, Mask
from earwitness.stats.vbx import vbx
from earwitness.voices.distinction import (
    Distinction,
    Groups,
    persistence,
    renumbered,
    united,
)
from earwitness.voices.segments import Segments


class Clustering(Stored):
    """The settings of the speaker model.

    Attributes:
        between: How much voices differ, against how much one varies, in each dimension of the
            shapes, of the built-in vectors and of CAM++'s.
        acoustic: See `vbx`, as for `regularising`.
        changes: The probability of a new turn within a phrase, and after a pause.
        first_groups: The fewest and the most groups to start from.
    """

    between: tuple[float, ...] = (1.0, 0.4, 0.5)
    acoustic: float = 0.3
    regularising: float = 0.5
    changes: tuple[float, float] = (0.03, 0.5)
    first_groups: tuple[int, int] = (8, 16)

    def group(
        self, segments: Segments, distinction: Distinction, fewest: int = 1, most: int | None = None
    ) -> Ints:
        """A voice's number for each segment."""
        if fewest == 1 and segments.weights.sum() < distinction.enough:
            return np.zeros(len(segments), np.int64)
        for labels, _, distinct in self.descend(segments, distinction, fewest):
            if distinct and (most is None or labels.max() < most):
                break
        if len(segments.vectors) > 1 and labels.any():
            return self._moved(segments, self._space(segments, 2), labels, fewest)
        return labels

    def descend(
        self, segments: Segments, distinction: Distinction, fewest: int = 1
    ) -> Iterator[tuple[Ints, Floats, bool | None]]:
        """Ever fewer groups, their `persistence`, and whether all are distinct.

        CAM++ takes no part in making the groups that it judges, since groups that were made to
        differ would seem to differ.
        """
        space = self._space(segments, 1)
        labels = self._first(segments, space, fewest)
        while True:
            labels = self._moved(segments, space, labels, fewest)
            lasting = persistence(segments, np.hsplit(space[0], [segments.shapes.shape[1]]), labels)
            groups = Groups.of(segments, labels)
            first, second, distinct = distinction.closest(groups, lasting=lasting)
            yield labels, lasting, distinct
            if labels.max() < fewest:
                return
            labels = united(labels, first, second)

    def _space(self, segments: Segments, kinds: int) -> tuple[Floats, Floats]:
        """Features in which one voice varies by about 1, and how much voices differ in each.

        Neighbours are mostly one person, so their differences show how much a voice varies here.
        """
        weights, parts = segments.weights, [segments.shapes, *segments.vectors[:kinds]]
        between = np.repeat(self.between[: len(parts)], [part.shape[1] for part in parts])
        if len(segments) < 2:
            return np.zeros((len(segments), len(between))), between
        steps = np.diff(parts[0], axis=0) ** 2
        parts[0] = parts[0] / (np.sqrt(np.median(steps, axis=0)) + 1e-3)
        scaled = []
        for part in parts:
            variances = np.mean(np.diff(part, axis=0) ** 2, axis=1)
            within = np.median(variances / (1 / weights[1:] + 1 / weights[:-1]))
            scaled.append((part - weights @ part / weights.sum()) / np.sqrt(within + 1e-6))
        return np.hstack(scaled), between

    def _first(self, segments: Segments, space: tuple[Floats, Floats], fewest: int) -> Ints:
        """Ward's clustering, of segments that lean on their neighbours in a phrase."""
        count = max(int(np.clip(len(segments) // 12, *self.first_groups)), 2 * fewest)
        if len(segments) <= count:
            return np.arange(len(segments))
        from scipy.cluster.hierarchy import fcluster, linkage

        features, between = space
        points = features * np.sqrt(np.outer(segments.weights.clip(0, 1), between / (1 + between)))
        pull, leaning = 0.6 * ~segments.after_pause[1:, None], points.copy()
        leaning[1:] += pull * points[:-1]
        leaning[:-1] += pull * points[1:]
        leaning /= np.linalg.norm(leaning, axis=1, keepdims=True) + 1e-9
        return renumbered(fcluster(linkage(leaning, "ward"), count, "maxclust"))

    def _moved(
        self, segments: Segments, space: tuple[Floats, Floats], labels: Ints, fewest: int
    ) -> Ints:
        """The labels after VBx, unless that leaves too few voices."""
        shares = vbx(
            space[0],
            labels,
            between=space[1],
            weights=segments.weights,
            changes=np.where(segments.after_pause, self.changes[1], self.changes[0]),
            acoustic=self.acoustic,
            regularising=self.regularising,
        )
        moved = renumbered(shares.argmax(axis=1))
        return moved if moved.max() + 1 >= fewest else labels


def link(groups: Groups, distinction: Distinction, apart: Mask, count: int | None) -> Ints:
    """A voice's number for each group, where the groups come from several pieces or channels.

    `apart` says which pairs cannot be one person. With a `count`, so many voices remain.
    """
    labels: Ints = np.arange(len(groups))
    while len(groups) > (count or 1):
        first, second, distinct = distinction.closest(groups, apart=apart)
        if distinct is None or (distinct and count is None):
            break
        step = united(np.arange(len(groups)), first, second)
        apart = apart.copy()
        apart[first] = apart[:, first] = apart[first] | apart[second]
        apart = np.delete(np.delete(apart, second, axis=0), second, axis=1)
        groups, labels = groups.merged(step), step[labels]
    return labels
