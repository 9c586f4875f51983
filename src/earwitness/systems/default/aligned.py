"""Statistics of detailed features, sorted into sounds by coarser ones.

A mixture of detailed features spends its components on kinds of voice, and two recordings of one
person then fall in different components. One of coarse features sorts frames by what is being
said, so that like is compared with like.
"""

from typing import ClassVar

import numpy as np

from earwitness.base.stored import Additive, Stored
from earwitness.base.types import Floats
from earwitness.features.analysis import Analysis, Step
from earwitness.parallel.dataset import Dataset
from earwitness.stats.adaptation import Moments
from earwitness.stats.gaussian import Mixture
from earwitness.systems.streams import Background, Stream
from earwitness.systems.system import System

_BLOCK = 1024
_RECORDINGS = 600  # enough for a mean and a variance in each component


class Aligner(Stored, tag="aligner"):
    """Shares frames among the components of a mixture of the `guide` stream."""

    guide: Stream
    mixture: Mixture
    sharpness: float

    def totals(self, analysis: Analysis, values: Floats) -> tuple[Floats, Floats]:
        """Σ γ, (components,), and Σ γ·x, (components, dimensions), for a row x per guide vector."""
        guide, size = analysis[self.guide].values, self.mixture.size
        counts, sums = np.zeros(size), np.zeros((size, values.shape[1]))
        for start in range(0, len(guide), _BLOCK):
            rows = slice(start, start + _BLOCK)
            shares = self.mixture.posteriors(guide[rows], sharpness=self.sharpness)
            counts += shares.sum(axis=0)
            sums += shares.T @ values[rows]
        return counts, sums


class AlignedMoments(Step[Moments], tag="aligned-moments"):
    """A recording's counts and standardised sums for each of an aligner's components.

    Attributes:
        whitening: Decorrelates the stream within components, (dimensions, dimensions). It is
            triangular, so the first columns of its output come from the stream's first columns
            alone.
        means: Of the whitened stream, (components, dimensions).
        deviations: Likewise.
    """

    costly: ClassVar[bool] = True

    aligner: Aligner
    stream: Stream
    whitening: Floats
    means: Floats
    deviations: Floats

    def compute(self, analysis: Analysis) -> Moments:
        counts, sums = self.aligner.totals(analysis, analysis[self.stream].values)
        sums = (sums @ self.whitening - counts[:, None] * self.means) / self.deviations
        return Moments(counts.astype(np.float32), sums.astype(np.float32))


class _Totals(Additive):
    counts: Floats
    sums: Floats
    scatter: Floats


class Alignment(Stored, tag="alignment-settings"):
    """Recipe for `AlignedMoments`. Both streams must give a vector for the same frames."""

    guide: Background
    stream: Stream
    sharpness: float = 0.5

    def train(self, data: Dataset[Analysis]) -> AlignedMoments:
        aligner = Aligner(self.guide.stream, data.trained(self.guide), self.sharpness)
        stream, sample = self.stream, data.sample(_RECORDINGS)

        def plain(analysis: Analysis) -> _Totals:
            values = analysis[stream].values
            return _Totals(*aligner.totals(analysis, values), (values.T @ values).astype(float))

        totals = sample.sum(plain, "Aligning")
        counts = totals.counts[:, None] + 1e-3
        within = (totals.scatter - totals.sums.T @ (totals.sums / counts)) / counts.sum()
        within += 1e-4 * within.diagonal().mean() * np.eye(len(within))
        whitening = np.linalg.inv(np.linalg.cholesky(within)).T.astype(np.float32)
        means = totals.sums @ whitening / counts

        def squared(analysis: Analysis) -> Floats:
            return aligner.totals(analysis, (analysis[stream].values @ whitening) ** 2)[1]

        # Twenty frames of unit variance steady the components that have few of their own.
        variances = (sample.sum(squared, "Aligning") - counts * means**2 + 20) / (counts + 20)
        return AlignedMoments(
            aligner, stream, whitening, means.astype("f4"), np.sqrt(variances).astype("f4")
        )


class AlignedSystem(System[Moments]):
    """A system whose summary is some aligned moments."""

    costly: ClassVar[bool] = False  # the moments are kept already

    moments: AlignedMoments

    def compute(self, analysis: Analysis) -> Moments:
        return analysis[self.moments]
