"""A pretrained network's speaker embeddings, compared in a space fitted to the corpus."""

from collections.abc import Sequence
from dataclasses import field, replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from earwitness.audio.reader import RATE
from earwitness.base.errors import ModelError
from earwitness.base.stored import LOCAL, Additive
from earwitness.base.types import Floats, Mask, PathLike, Seconds
from earwitness.features.analysis import Analysis
from earwitness.features.bands import resample
from earwitness.features.network import Network, open_network, recognise
from earwitness.features.spectrum import FRAME_RATE
from earwitness.hub.catalogue import EMBEDDERS, Published
from earwitness.parallel.dataset import Dataset
from earwitness.stats.plda import PldaSettings
from earwitness.systems.scorers.cosine import CosineScorer, Projection, unit
from earwitness.systems.scorers.plda import Discriminant, labelled_vectors
from earwitness.systems.system import Scorer, System
from earwitness.voices.speech import widen

_PLDA, _COHORT, _CLOSEST = PldaSettings(0.5, 1.0), 600, 0.25
_STRETCH = 2 * FRAME_RATE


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


class EmbeddingSystem(System[Embedding]):
    """A network's embeddings, whitened for the variation within the corpus's speakers."""

    slow: ClassVar[bool] = True

    def fit(self, data: Dataset[Analysis]) -> CosineScorer[Embedding]:
        vectors, speakers = labelled_vectors(data, lambda analysis: analysis[self].vector)
        projection = NetworkProjection(Discriminant.train(vectors, speakers, _PLDA))
        return CosineScorer.train(projection, self, data, size=_COHORT, share=_CLOSEST)


class PlainCosine(Scorer[Embedding, Floats, Floats], tag="plain-cosine"):
    """Compares embeddings as they come, so it holds nothing that their network computed."""

    def enrol(self, summaries: Sequence[Embedding]) -> Floats:
        return unit(unit(np.stack([each.total for each in summaries])).sum(axis=0))

    def probe(self, summary: Embedding) -> Floats:
        return self.enrol([summary])

    def score(self, speakers: Sequence[Floats], probes: Sequence[Floats]) -> Floats:
        return np.stack(speakers, dtype=np.float64) @ np.stack(probes, dtype=np.float64).T

    def sketch(self, side: Floats) -> Floats:
        return side

    def adapted(
        self, system: System[Embedding], data: Dataset[Analysis]
    ) -> Scorer[Embedding, Any, Any]:
        """A full back end, from the user's recordings."""
        return system.fit(data)


class NetworkSystem(EmbeddingSystem, tag="network-system"):
    """A network whose weights are not in the model, so that it runs only once it has its `network`.

    Attributes:
        name: What the network was called in training.
        signature: Its embedding of a fixed signal, by which any export of it is recognised. It is
            all zeros in a system made by `known`, which alone may run on a rebuilt network.
        window: Most audio that it sees at once, which bounds its memory.
        margin: Frames of pause kept on each side of speech.
        ample: Of more speech than this, it hears only the geometric mean of the two amounts, since
            each further second tells less. With None it hears all.
        network: The network itself, once it is found on this machine. It is no part of the model.
    """

    name: str
    signature: Floats
    window: Seconds = 20.0
    margin: int = 15
    ample: Seconds | None = 20.0
    network: Network | None = field(default=None, metadata=LOCAL)

    @staticmethod
    def of(source: Network | PathLike) -> NetworkSystem:
        network = source if isinstance(source, Network) else open_network(source)
        name = network.known.name if network.known else Path(network.name).name
        if network.rebuilt:
            return NetworkSystem.known(name, network.name)
        return NetworkSystem(name, network.signature(), network=network)

    @staticmethod
    def known(name: str, location: PathLike | None = None) -> NetworkSystem:
        """The system of a published network, holding nothing that the network computed.

        It runs on `location`, which may be any export of the network, or else on the hub's file.
        """
        network = open_network(location or name)
        system = NetworkSystem(
            name, np.zeros(EMBEDDERS[name].dimensions, np.float32), network=network
        )
        if not system.runs_on(network):
            raise ModelError(f"{network.name}: is not {name}", code="other_network")
        return system

    @property
    def published(self) -> Published | None:
        """Which known network it needs, even if training was given that as a file."""
        return EMBEDDERS.get(self.name) or recognise(self.signature)

    @property
    def title(self) -> str:
        """What results call its network."""
        return published.name if (published := self.published) else self.name

    def could_run_on(self, other: Published) -> bool:
        """False if it is plain, without the network at hand, that it is the wrong one."""
        if published := self.published:
            return published == other
        return not other.marks and other.dimensions == len(self.signature)

    def runs_on(self, network: Network) -> bool:
        if self.signature.any():
            return network.as_exported().gives(self.signature)
        return network.known is not None and network.known.name == self.name

    def on(self, network: Network) -> NetworkSystem:
        """This system, ready to run on a network that it `runs_on`."""
        return replace(self, network=network.as_exported() if self.signature.any() else network)

    def compute(self, analysis: Analysis) -> Embedding:
        assert self.network is not None
        kept = widen(analysis.speech, self.margin)
        total = Embedding(np.zeros_like(self.signature), 0.0)
        if not kept.any():
            return total
        heard = _spread(kept, self.ample) if self.ample else kept
        samples = resample(analysis.samples_of(heard) / 32768, analysis.rate, RATE)
        for window in np.array_split(samples, int(np.ceil(len(samples) / RATE / self.window))):
            seconds = len(window) / RATE * int(kept.sum()) / int(heard.sum())
            total += Embedding(seconds * unit(self.network.embed(window)), seconds)
        return total


def _spread(frames: Mask, ample: Seconds) -> Mask:
    """Stretches of these frames at even intervals, as many as `NetworkSystem.ample` says."""
    share = np.sqrt(ample * FRAME_RATE / frames.sum())
    if share >= 1:
        return frames
    stretches = (np.cumsum(frames) - 1) // _STRETCH
    chosen: Mask = frames & ((stretches * share) % 1 < share)
    return chosen
