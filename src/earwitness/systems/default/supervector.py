"""GMM supervectors, compensated for eigenchannels and compared by their angle."""

from collections import Counter
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from earwitness.base.types import Floats
from earwitness.features.analysis import Analysis
from earwitness.parallel.dataset import Dataset
from earwitness.stats.adaptation import Moments, map_offsets
from earwitness.stats.byte_matrix import ByteMatrix
from earwitness.systems.default.aligned import AlignedSystem, Alignment
from earwitness.systems.scorers.cosine import CosineScorer, Projection, unit
from earwitness.systems.scorers.subspaces import ENOUGH, train_eigenchannels
from earwitness.systems.system import SystemSettings


class Compensation(Projection[Moments], tag="supervector-projection"):
    """Takes a recording's moments to a supervector whose eigenchannels are damped.

    Attributes:
        scales: The square root of each component's weight, (components, 1).
        centre: The mean supervector of the training speakers.
        nuisance: U, such that s − UᵀU·s leaves λ / (λ + e) of an eigenchannel of variance e.
    """

    relevance: float
    scales: Floats
    centre: Floats
    nuisance: ByteMatrix
    broad: int = 0

    def project(self, summaries: Sequence[Moments]) -> Floats:
        rows = np.stack([supervector(each, self.relevance, self.scales) for each in summaries])
        for row in rows:
            row -= self.centre
            row -= self.nuisance.combine(self.nuisance.times(row))
        return rows

    def parts(self, vectors: Floats) -> list[Floats]:
        if not self.broad:  # by itself, the whole angle says more of a setting than of a voice
            return []
        by_component = vectors.reshape(len(vectors), len(self.scales), -1)
        return [part.reshape(len(vectors), -1) for part in np.dsplit(by_component, [self.broad])]


def supervector(moments: Moments, relevance: float, scales: Floats) -> Floats:
    """The MAP-adapted means, stacked and weighted as in Campbell's kernel, at unit length."""
    return unit((map_offsets(moments, relevance) * scales).ravel())


class SupervectorSystem(AlignedSystem, tag="supervector-system"):
    settings: SupervectorSettings

    def fit(self, data: Dataset[Analysis]) -> CosineScorer[Moments]:
        settings, sample = self.settings, data.sample(ENOUGH)
        counts = Counter(analysis.speaker for analysis in sample)
        scales = np.sqrt(self.moments.aligner.mixture.weights, dtype=np.float32)[:, None]

        def vector(analysis: Analysis) -> Floats:
            return supervector(analysis[self], settings.relevance, scales)

        centre = sample.sum(lambda each: vector(each) / counts[each.speaker]) / len(counts)
        directions = train_eigenchannels(data, vector, settings.eigenchannels).directions
        variances = np.sum(directions**2, axis=1, keepdims=True)
        nuisance = directions / np.sqrt(variances + settings.tolerance * variances.sum())
        projection = Compensation(
            settings.relevance, scales, centre, ByteMatrix.of(nuisance), settings.broad
        )
        return CosineScorer.train(
            projection, self, data, size=settings.cohort, share=settings.closest
        )


class SupervectorSettings(SystemSettings, tag="supervector-settings"):
    """Recipe for a `SupervectorSystem`.

    Attributes:
        tolerance: λ as a share of the eigenchannels' total variance. Channels and voices overlap,
            so directions are damped rather than removed.
        cohort: Speakers kept to normalise scores.
        closest: The share of them that a score is normalised by.
        broad: How many of the stream's first columns hold the spectrum's broad shape, if known.
            A shared room or text shows there more than in the rest; a shared voice, in both alike.
    """

    impersonal: ClassVar[bool] = True

    alignment: Alignment
    relevance: float = 8.0
    eigenchannels: int = 150
    tolerance: float = 0.004
    cohort: int = 260
    closest: float = 0.25
    broad: int = 0

    def train(self, data: Dataset[Analysis]) -> SupervectorSystem:
        return SupervectorSystem(data.trained(self.alignment), self)
