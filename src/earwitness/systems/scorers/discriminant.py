"""A space for cosine scoring, from PLDA's model of how embeddings vary."""

from collections.abc import Sequence

import numpy as np

from earwitness.base.stored import Stored
from earwitness.base.types import Floats
from earwitness.stats.plda import Plda, PldaSettings, train_plda
from earwitness.systems.scorers.cosine import unit


class Discriminant(Stored):
    """Centring and unit length, then PLDA's directions, each weighted by how much it is speaker."""

    centre: Floats
    plda: Plda

    @staticmethod
    def train(vectors: Floats, speakers: Sequence[str], settings: PldaSettings) -> "Discriminant":
        centre = vectors.mean(axis=0)
        return Discriminant(centre, train_plda(unit(vectors - centre), speakers, settings=settings))

    def project(self, vectors: Floats) -> Floats:
        """(recordings, dimensions) to the same shape."""
        weights = np.sqrt(self.plda.between / (self.plda.between + 0.5))
        return self.plda.project(unit(vectors - self.centre)) * weights
