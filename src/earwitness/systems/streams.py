"""Streams of vectors, and the background mixtures that are trained on them."""

from collections.abc import Iterator

import numpy as np

from earwitness.base.errors import CorpusError
from earwitness.base.stored import Stored
from earwitness.base.types import Floats, Ints
from earwitness.features.analysis import Analysis, Step
from earwitness.features.cepstra import Cepstra
from earwitness.parallel.dataset import Dataset
from earwitness.stats.em import MixtureSettings, train_mixture
from earwitness.stats.gaussian import Mixture
from earwitness.units.segmentation import Segmenter


class Vectors(Stored):
    """What a mixture models: (vectors, dimensions) values, and each one's class if it has one."""

    values: Floats
    classes: Ints | None = None


class Stream(Step[Vectors]):
    """A step that gives vectors: a frame's cepstra, a unit's durations, a syllable's contours."""

    @property
    def classes(self) -> int:
        """How many classes the vectors fall in. Each gets a mixture of its own."""
        return 1


class UnitStream(Stream):
    """A stream whose classes are a segmenter's units."""

    segmenter: Segmenter

    @property
    def classes(self) -> int:
        return len(self.segmenter.names)


class SpeechFrames(Stream, tag="speech-frames"):
    """The cepstra of the speech."""

    cepstra: Cepstra

    def compute(self, analysis: Analysis) -> Vectors:
        return Vectors(self.cepstra.speech_frames(analysis))


class Background(Stored, tag="background-settings"):
    """Recipe for a universal background model of a stream.

    Attributes:
        stride: Train on every n-th vector. Neighbouring frames say much the same.
        recordings: Most recordings to train on.
    """

    stream: Stream
    mixture: MixtureSettings
    stride: int = 1
    recordings: int = 2000

    def train(self, data: Dataset[Analysis]) -> Mixture:
        packed = data.sample(self.recordings).spill(self._pack, "Features", batch=48)
        shapes = packed.map(lambda vectors: vectors.values.shape)
        if sum(count for count, _ in shapes) < 2 * self.mixture.least_count:
            raise CorpusError("the corpus has too little speech to train a background model")
        return train_mixture(
            lambda mixture: packed.sum(lambda part: mixture.statistics(part.values, part.classes)),
            dimensions=shapes[0][1],
            groups=self.stream.classes,
            settings=self.mixture,
            label="Background model",
        )

    def _pack(self, analyses: Iterator[Analysis]) -> Vectors:
        parts = [analysis[self.stream] for analysis in analyses]
        classes = [part.classes[:: self.stride] for part in parts if part.classes is not None]
        values = np.concatenate([part.values[:: self.stride] for part in parts])
        return Vectors(values, np.concatenate(classes) if classes else None)
