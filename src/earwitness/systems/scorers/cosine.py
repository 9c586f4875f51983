"""Cosine scoring with adaptive symmetric normalisation, for any system that gives a vector."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Self, cast

import numpy as np

from earwitness.base.stored import Stored, digest
from earwitness.base.types import Floats
from earwitness.features.analysis import Analysis
from earwitness.parallel.dataset import Addable, Dataset
from earwitness.stats.byte_matrix import ByteMatrix
from earwitness.systems.system import Scorer, System

_RECORDINGS_EACH = 6  # pooled into one member of a cohort
_SKETCH = 1024


class Projection[SummaryT](Stored):
    """Takes summaries to a space in which the angle between voices is what matters."""

    @abstractmethod
    def project(self, summaries: Sequence[SummaryT]) -> Floats:
        """(summaries, dimensions), of any length."""

    def parts(self, vectors: Floats) -> list[Floats]:
        """Groups of the columns whose angles are worth telling apart."""
        return [vectors]


class Point(Stored, tag="cosine-point"):
    """A unit vector, with the mean and deviation of its cosines with the closest of the cohort.

    Attributes:
        length: Before scaling, averaged over the recordings.
    """

    vector: Floats
    mean: float
    spread: float
    length: float


class CosineScorer[SummaryT: Addable](Scorer[SummaryT, Point, Point], tag="cosine-scorer"):
    """Scores two vectors by their cosine, normalised against the closest of a cohort.

    Attributes:
        cohort: Unit vectors of other speakers.
        closest: How many of them normalise a score.
    """

    projection: Projection[SummaryT]
    cohort: ByteMatrix
    closest: int
    least_spread: float = 0.005

    @staticmethod
    def train(
        projection: Projection[SummaryT],
        system: System[SummaryT],
        data: Dataset[Analysis],
        *,
        size: int,
        share: float,
    ) -> CosineScorer[SummaryT]:
        """A `share`, not a number, of the cohort is closest, so that folds of any size agree."""
        cohort = _cohort(projection, system, data, size)
        closest = max(round(share * len(cohort)), 8)
        return CosineScorer(projection, _stored(cohort), closest)

    def enrol(self, summaries: Sequence[SummaryT]) -> Point:
        vector, length = _pool(self.projection, summaries)
        cosines = np.sort(self.cohort.times(vector))[-self.closest :]
        spread = max(float(cosines.std()), self.least_spread)
        return Point(vector, float(cosines.mean()), spread, length)

    def probe(self, summary: SummaryT) -> Point:
        return self.enrol([summary])

    def score(self, speakers: Sequence[Point], probes: Sequence[Point]) -> Floats:
        """The mean of the cosine standardised by each side's own impostor scores (AS-norm)."""
        cosines = _vectors(speakers) @ _vectors(probes).T

        def standardised(scores: Floats, side: Sequence[Point]) -> Floats:
            means, spreads = np.array([(p.mean, p.spread) for p in side]).T
            return cast(Floats, (scores - means) / spreads)

        return (standardised(cosines, probes) + standardised(cosines.T, speakers).T) / 2

    def cues(self, side: Point) -> tuple[float, ...]:
        return side.mean, side.spread, side.length

    def likeness(self, speakers: Sequence[Point], probes: Sequence[Point]) -> Floats | None:
        ours, theirs = (self.projection.parts(_vectors(side)) for side in (speakers, probes))
        pairs = zip(ours, theirs, strict=True)
        cosines = [a @ b.T / np.outer(_lengths(a), _lengths(b)) for a, b in pairs]
        return np.dstack(cosines) if cosines else None

    def sketch(self, side: Point) -> Floats:
        """The vector folded onto itself with random signs, which keeps dot products on average."""
        if len(side.vector) <= _SKETCH:
            return side.vector
        signs = _signs(len(side.vector))
        signed = np.pad(side.vector * signs, (0, -len(signs) % _SKETCH))
        folded: Floats = signed.reshape(-1, _SKETCH).sum(axis=0)
        return folded

    def estimate(
        self, products: Floats, cues: Floats, probe: Point
    ) -> tuple[Floats, Floats | None]:
        """Each part of the vector is taken to be as alike as the whole."""
        ours, theirs = (products - cues[:, 0]) / cues[:, 1], (products - probe.mean) / probe.spread
        kinds = len(self.projection.parts(probe.vector[None]))
        return (ours + theirs) / 2, np.tile(products[:, None], kinds) if kinds else None

    def adapted(self, system: System[SummaryT], data: Dataset[Analysis]) -> Self:
        """The user's speakers join the cohort, where they will be the closest to their like."""
        theirs = _cohort(self.projection, system, data, len(self.cohort.steps))
        return replace(self, cohort=_stored(np.vstack([self.cohort.values, theirs])))


def unit(vectors: Floats) -> Floats:
    """Scale along the last axis to length 1. Zero stays zero."""
    scaled: Floats = vectors / _lengths(vectors)[..., None]
    return scaled


def _lengths(vectors: Floats) -> Floats:
    lengths: Floats = np.sqrt(np.maximum(np.vecdot(vectors, vectors), 1e-36))
    return lengths


@cache
def _signs(count: int) -> Floats:
    """The legacy generator's stream is frozen, as sketches in a store need it to be."""
    return np.random.RandomState(0).randint(2, size=count).astype(np.float32) * 2 - 1


def _stored(cohort: Floats) -> ByteMatrix:
    return ByteMatrix.of(cohort, coarse=cohort.shape[1] > _SKETCH)


def _vectors(side: Sequence[Point]) -> Floats:
    """In float64, the other trials in a product cannot show even in a score's last digit."""
    return np.stack([point.vector for point in side], dtype=np.float64)


def _pool[SummaryT](
    projection: Projection[SummaryT], summaries: Sequence[SummaryT]
) -> tuple[Floats, float]:
    rows = projection.project(summaries)
    lengths = _lengths(rows)
    return unit(np.dot(1 / lengths, rows)).astype(np.float32), float(lengths.mean())


def _cohort[SummaryT: Addable](
    projection: Projection[SummaryT], system: System[SummaryT], data: Dataset[Analysis], size: int
) -> Floats:
    """Real speakers, not those made by a change of speed, chosen at random but always alike."""
    items, real = defaultdict(list), set()
    for item, analysis in zip(data.items, data, strict=True):
        items[analysis.speaker].append(item)
        if analysis.original:
            real.add(analysis.speaker)
    members = [items[name][:_RECORDINGS_EACH] for name in sorted(real or items, key=digest)[:size]]
    vectors = data.workers.map(
        lambda own: _pool(projection, [item.load()[system] for item in own])[0], members
    )
    return np.stack(list(vectors))
