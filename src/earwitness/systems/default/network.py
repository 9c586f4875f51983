"""A pretrained network's speaker embeddings, with a back end adapted to the training corpus."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from earwitness.audio.reader import RATE
from earwitness.base.errors import ModelError
from earwitness.base.stored import Additive
from earwitness.base.types import Floats, Seconds
from earwitness.features.analysis import Analysis
from earwitness.features.bands import resample
from earwitness.features.network import open_network
from earwitness.features.spectrum import FRAME_RATE
from earwitness.features.speech import SPEECH, widen
from earwitness.parallel.dataset import Dataset
from earwitness.stats.plda import PldaSettings
from earwitness.systems.scorers.cosine import CosineScorer, Projection, unit
from earwitness.systems.scorers.discriminant import Discriminant
from earwitness.systems.scorers.plda import labelled_vectors
from earwitness.systems.system import System

_WINDOW: Seconds = 20.0  # most audio that the network sees at once, which bounds its memory
_MARGIN = 15  # frames of pause kept on each side of speech
_COHORT, _CLOSEST = 600, 0.25


class Embedding(Additive):
    """A weighted sum of the vectors of a recording's pieces, and the sum of their weights."""

    total: Floats
    weight: float

    @property
    def vector(self) -> Floats | None:
        return self.total / self.weight if self.weight > 0 else None


class NeuralProjection(Projection[Embedding]):
    discriminant: Discriminant

    def project(self, summaries: Sequence[Embedding]) -> Floats:
        return self.discriminant.project(np.stack([s.total / (s.weight or 1) for s in summaries]))


class NeuralSystem(System[Embedding]):
    """Attributes:
    network: The network's name or path. In a model file, its name only.
    probe: The network's embedding of a fixed signal, by which it is recognised.
    """

    slow: ClassVar[bool] = True

    network: str
    probe: Floats
    plda: PldaSettings = PldaSettings(0.5, 1.0)

    @staticmethod
    def of(network: str) -> "NeuralSystem":
        return NeuralSystem(network, open_network(network).probe())

    def using(self, network: str) -> "NeuralSystem":
        """This system on the network found at a path or by a name, if it is the right one."""
        if not open_network(network).gives(self.probe):
            raise ModelError(
                f"{network}: is not the network that the model was trained with ({self.network})",
                code="other_network",
            )
        return replace(self, network=network)

    def compute(self, analysis: Analysis) -> Embedding:
        kept = widen(analysis[SPEECH], _MARGIN)
        total = Embedding(np.zeros_like(self.probe), 0.0)
        if not kept.any():
            return total
        frames = analysis.samples[: len(kept) * analysis.rate // FRAME_RATE].reshape(len(kept), -1)
        samples = resample(frames[kept].ravel() / 32768, analysis.rate, RATE)
        network = open_network(self.network)
        for window in np.array_split(samples, int(np.ceil(len(samples) / RATE / _WINDOW))):
            seconds = len(window) / RATE
            total += Embedding(seconds * unit(network.embed(window)), seconds)
        return total

    def fit(self, data: Dataset[Analysis]) -> CosineScorer[Embedding]:
        vectors, speakers = labelled_vectors(data, lambda analysis: analysis[self].vector)
        projection = NeuralProjection(Discriminant.train(vectors, speakers, self.plda))
        return CosineScorer.train(projection, self, data, size=_COHORT, share=_CLOSEST)
