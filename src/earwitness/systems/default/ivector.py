"""i-vectors, compared in the space that PLDA finds for them."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np

from earwitness.base.types import Floats
from earwitness.features.analysis import Analysis
from earwitness.parallel.dataset import Dataset
from earwitness.stats.adaptation import Moments, map_offsets
from earwitness.stats.byte_matrix import ByteMatrix
from earwitness.stats.plda import PldaSettings
from earwitness.stats.total_variability import FactorStatistics, TotalVariability
from earwitness.systems.default.aligned import AlignedSystem, Alignment
from earwitness.systems.scorers.cosine import CosineScorer, Projection
from earwitness.systems.scorers.plda import Discriminant
from earwitness.systems.scorers.subspaces import ENOUGH, GROUP, leading_directions
from earwitness.systems.system import SystemSettings


class Ivectors(Projection[Moments], tag="ivector-projection"):
    """Takes a recording's moments to its i-vector, and on through any `discriminant`.

    Attributes:
        weight: What one frame counts for. Neighbouring frames overlap, so it is well below 1.
    """

    matrix: ByteMatrix
    components: int
    weight: float
    discriminant: Discriminant | None = None

    def project(self, summaries: Sequence[Moments]) -> Floats:
        vectors = self._model.extract(*_stack(summaries, self.weight))
        return self.discriminant.weighted(vectors) if self.discriminant else vectors

    @cached_property
    def _model(self) -> TotalVariability:
        return TotalVariability(self.matrix.values, self.components)


class IvectorSystem(AlignedSystem, tag="ivector-system"):
    settings: IvectorSettings

    def fit(self, data: Dataset[Analysis]) -> CosineScorer[Moments]:
        settings, model = self.settings, self._train_model(data)
        raw = Ivectors(ByteMatrix.of(model.matrix), model.components, settings.weight)
        vectors = data.groups(GROUP).map(lambda group: raw.project([each[self] for each in group]))
        speakers = [analysis.speaker for analysis in data]
        discriminant = Discriminant.train(np.vstack(vectors), speakers, settings.plda)
        ivectors = Ivectors(raw.matrix, raw.components, raw.weight, discriminant)
        return CosineScorer.train(
            ivectors, self, data, size=settings.cohort, share=settings.closest
        )

    def _train_model(self, data: Dataset[Analysis]) -> TotalVariability:
        """EM from the principal directions of the supervectors, which saves most of its passes."""
        weight = self.settings.weight

        def offsets(group: Iterator[Analysis]) -> Floats:
            return np.stack([map_offsets(each[self], 16.0).ravel() for each in group])

        rank = min(self.settings.rank, len(data) // 4 + 2)
        start = leading_directions(data.sample(ENOUGH), offsets, rank, passes=1)
        model = TotalVariability(start, self.moments.aligner.mixture.size)

        def expect(model: TotalVariability) -> FactorStatistics:
            groups = data.sample(2 * ENOUGH).groups(GROUP)
            return groups.sum(lambda g: model.statistics(*_stack([a[self] for a in g], weight)))

        for _ in range(self.settings.passes):
            model = model.estimate(expect(model))
        return model


class IvectorSettings(SystemSettings, tag="ivector-settings"):
    impersonal: ClassVar[bool] = True

    alignment: Alignment
    rank: int = 200
    passes: int = 1
    weight: float = 0.3
    plda: PldaSettings = PldaSettings(0.05, 0.1)
    cohort: int = 600
    closest: float = 0.25

    def train(self, data: Dataset[Analysis]) -> IvectorSystem:
        return IvectorSystem(data.trained(self.alignment), self)


def _stack(summaries: Sequence[Moments], weight: float) -> tuple[Floats, Floats]:
    counts = np.stack([each.counts for each in summaries])
    sums = np.stack([each.sums.ravel() for each in summaries])
    return counts * np.float32(weight), sums * np.float32(weight)
