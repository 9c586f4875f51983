"""A pretrained network's speaker embeddings, compared in a space fitted to the corpus."""

from collections.abc import Sequence
from dataclasses import field
from pathlib import Path
from typing import ClassVar

import numpy as np

from earwitness.audio.reader import RATE
from earwitness.base.stored import LOCAL, Additive
from earwitness.base.types import Floats, PathLike, Seconds
from earwitness.features.analysis import Analysis
from earwitness.features.bands import resample
from earwitness.features.network import Network, open_network
from earwitness.features.spectrum import FRAME_RATE
from earwitness.parallel.dataset import Dataset
from earwitness.stats.plda import PldaSettings
from earwitness.systems.scorers.cosine import CosineScorer, Projection, unit
from earwitness.systems.scorers.plda import Discriminant, labelled_vectors
from earwitness.systems.system import System
from earwitness.voices.speech import widen

_PLDA, _COHORT, _CLOSEST = PldaSettings(0.5, 1.0), 600, 0.25


class Embedding(Additive, tag="embedding"):
    """A weighted sum of the vectors of a recording's pieces, and the sum of their weights."""

    total: Floats
    weight: float

    @property
    def vector(self) -> Floats | None:
        return self.total / self.weight if self.weight > 0 else None


class NetworkProjection(Projection[Embedding], tag="network-projection"):
    discriminant: Discriminant

    def project(self, summaries: Sequence[Embedding]) -> Floats:
        return self.discriminant.weighted(np.stack([s.total / (s.weight or 1) for s in summaries]))


class NetworkSystem(System[Embedding], tag="network-system"):
    """A network whose weights are not in the model, so that it runs only once it has its `network`.

    Attributes:
        name: What the network was called in training.
        signature: Its embedding of a fixed signal, by which any export of it is recognised.
        window: Most audio that it sees at once, which bounds its memory.
        margin: Frames of pause kept on each side of speech.
        network: The network itself, once it is found on this machine. It is no part of the model.
    """

    slow: ClassVar[bool] = True

    name: str
    signature: Floats
    window: Seconds = 20.0
    margin: int = 15
    network: Network | None = field(default=None, metadata=LOCAL)

    @staticmethod
    def of(location: PathLike) -> "NetworkSystem":
        network = open_network(location)
        return NetworkSystem(Path(location).name, network.signature(), network=network)

    def compute(self, analysis: Analysis) -> Embedding:
        assert self.network is not None
        kept = widen(analysis.speech, self.margin)
        total = Embedding(np.zeros_like(self.signature), 0.0)
        if not kept.any():
            return total
        frames = analysis.samples[: len(kept) * analysis.rate // FRAME_RATE].reshape(len(kept), -1)
        samples = resample(frames[kept].ravel() / 32768, analysis.rate, RATE)
        for window in np.array_split(samples, int(np.ceil(len(samples) / RATE / self.window))):
            seconds = len(window) / RATE
            total += Embedding(seconds * unit(self.network.embed(window)), seconds)
        return total

    def fit(self, data: Dataset[Analysis]) -> CosineScorer[Embedding]:
        vectors, speakers = labelled_vectors(data, lambda analysis: analysis[self].vector)
        projection = NetworkProjection(Discriminant.train(vectors, speakers, _PLDA))
        return CosineScorer.train(projection, self, data, size=_COHORT, share=_CLOSEST)
