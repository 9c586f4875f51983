"""Speaker embeddings from Earwitness's own network, whose weights are in the model."""

from collections.abc import Sequence
from dataclasses import field
from functools import partial

import numpy as np

from earwitness.base.types import Floats, Ints
from earwitness.features.analysis import Analysis
from earwitness.features.spectrum import FRAME_RATE
from earwitness.systems.default.network import Embedding, EmbeddingSystem
from earwitness.systems.scorers.cosine import unit
from earwitness.voices.ears import Ear, packaged
from earwitness.voices.speech import widen


class Embedder(EmbeddingSystem, tag="embedder"):
    """A recording's vector is the mean of those of its speech, a window at a time.

    Attributes:
        window: Most frames in a window.
        margin: Frames of pause kept on each side of speech.
        dimensions: Of the network's output.
    """

    ear: Ear = field(default_factory=partial(packaged, "embedder"))
    window: int = 1000
    margin: int = 10
    dimensions: int = 192

    def compute(self, analysis: Analysis) -> Embedding:
        frames = np.flatnonzero(widen(analysis.speech, self.margin))
        if not len(frames):
            return Embedding(np.zeros(self.dimensions, np.float32), 0.0)
        windows = np.array_split(frames, -(-len(frames) // self.window))
        seconds = len(frames) / FRAME_RATE
        return Embedding(seconds * self.windows(analysis, windows).mean(axis=0), seconds)

    def windows(self, analysis: Analysis, windows: Sequence[Ints]) -> Floats:
        """A unit vector for each window, given as its frames' numbers: (windows, dimensions)."""
        return unit(self.ear.embed(analysis, windows))
