"""Learning from a labelled corpus how one speaker's recordings differ."""

from collections.abc import Callable, Iterator

import numpy as np

from earwitness.base.types import Floats
from earwitness.features.analysis import Analysis
from earwitness.parallel.dataset import Dataset
from earwitness.stats.eigenchannels import Eigenchannels, principal_directions

GROUP = 512
"""Recordings whose supervectors are in memory together."""

ENOUGH = 3000
"""Recordings that suffice for a mean or a starting point."""


def train_eigenchannels(
    data: Dataset[Analysis], supervector: Callable[[Analysis], Floats], rank: int
) -> Eigenchannels:
    """The principal directions of supervectors about their own speaker's mean.

    A speaker's recordings should be next to each other, since means are taken within a group.
    """

    def residuals(analyses: Iterator[Analysis]) -> Floats:
        speakers, vectors = zip(*((a.speaker, supervector(a)) for a in analyses), strict=True)
        owners = np.unique(speakers, return_inverse=True)[1]
        rows = np.stack(vectors)
        for owner in range(owners.max() + 1):
            rows[owners == owner] -= rows[owners == owner].mean(axis=0)
        return rows

    return Eigenchannels(leading_directions(data, residuals, rank, passes=2))


def leading_directions(
    data: Dataset[Analysis], rows: Callable[[Iterator[Analysis]], Floats], rank: int, *, passes: int
) -> Floats:
    """`principal_directions` of the mean square of the rows that the recordings give."""
    groups, count = data.groups(GROUP), len(data)

    def covariance_times(basis: Floats) -> Floats:
        def accumulate(analyses: Iterator[Analysis]) -> Floats:
            vectors = rows(analyses)
            return (basis @ vectors.T) @ vectors

        return groups.sum(accumulate) / count

    dimensions = rows(iter(data.sample(1))).shape[1]
    return principal_directions(covariance_times, dimensions=dimensions, rank=rank, passes=passes)
