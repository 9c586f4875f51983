"""Speech in stretches so short that each is nearly always one person's."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from earwitness.audio.reader import RATE
from earwitness.base.types import Floats, Ints, Mask
from earwitness.features.analysis import Analysis, Step
from earwitness.features.cepstra import cepstra
from earwitness.features.network import Network
from earwitness.features.spectrum import FRAME_RATE
from earwitness.voices.detector import NetworkDetector
from earwitness.voices.ears import Ear, packaged

_FULL_WEIGHT, _MOST_WEIGHT = 120, 1.2  # frames; weight
_MARGIN = 5  # frames on each side that a network hears too


@dataclass(frozen=True)
class Segments:
    """Some stretches of speech, in order, and how each sounds.

    Attributes:
        bounds: The first frame of each and the frame after its last, (segments, 2).
        shapes: Mean cepstra, which hold the line and the loudness as well as the voice.
        vectors: Unit vectors from the built-in embedder, then perhaps from CAM++.
    """

    bounds: Ints
    shapes: Floats
    vectors: tuple[Floats, ...]

    def __len__(self) -> int:
        return len(self.bounds)

    @property
    def weights(self) -> Floats:
        """How much each one counts for: about its length in seconds."""
        return np.minimum(np.diff(self.bounds)[:, 0] / _FULL_WEIGHT, _MOST_WEIGHT)

    @property
    def after_pause(self) -> Mask:
        paused: Mask = np.r_[True, self.bounds[1:, 0] > self.bounds[:-1, 1]]
        return paused

    def only(self, chosen: Mask) -> Segments:
        vectors = tuple(each[chosen] for each in self.vectors)
        return Segments(self.bounds[chosen], self.shapes[chosen], vectors)

    def heard_by(self, network: Network, samples: Floats) -> Segments:
        """With this network's vectors too, from the 16 kHz samples that the frames count.

        They are rectified, which makes them alike for every export of CAM++.
        """
        windows = (self.bounds + np.array([-_MARGIN, _MARGIN])).clip(0) * (RATE // FRAME_RATE)
        level = np.float32(0.1 / (samples.std() + 1e-20))
        vectors = np.array([network.embed(level * samples[a:b]) for a, b in windows])
        return replace(self, vectors=(self.vectors[0], _unit(vectors.clip(0))))


class Phrases(Step[Ints]):
    """The runs of speech between pauses, as first frames and the frames after the last.

    Attributes:
        pause: Frames without speech that end a run.
    """

    speech: NetworkDetector = field(default_factory=NetworkDetector)
    pause: int = 20

    def compute(self, analysis: Analysis) -> Ints:
        frames = np.flatnonzero(analysis[self.speech])
        breaks = np.diff(frames, prepend=-np.inf, append=np.inf) > self.pause
        return np.column_stack([frames[breaks[:-1]], frames[breaks[1:]] + 1])


class Segmenting(Step[Segments]):
    """Phrases, cut evenly into segments.

    Attributes:
        longest: Most frames in a segment.
        coefficients: Cepstra in a shape, beside the loudness.
    """

    phrases: Phrases = field(default_factory=Phrases)
    ear: Ear = field(default_factory=partial(packaged, "embedder"))
    longest: int = 150
    coefficients: int = 20

    def compute(self, analysis: Analysis) -> Segments:
        cuts = [
            np.linspace(first, end, 1 - (first - end) // self.longest).astype(np.int64)
            for first, end in analysis[self.phrases]
        ]
        if not cuts:
            return Segments(np.empty((0, 2), np.int64), np.empty((0, 0)), (np.empty((0, 0)),))
        bounds = np.vstack([np.column_stack([each[:-1], each[1:]]) for each in cuts])
        filters, speech = self.ear.mel.of(analysis), analysis[self.phrases.speech]
        means = np.array([filters[a:b][speech[a:b]].mean(axis=0) for a, b in bounds])
        windows = (bounds + np.array([-_MARGIN, _MARGIN])).clip(0, analysis.frame_count)
        vectors = self.ear.embed(analysis, [np.arange(*window) for window in windows])
        return Segments(bounds, cepstra(means, count=self.coefficients), (_unit(vectors),))


def _unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12)
    return scaled
