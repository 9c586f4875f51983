"""The segmental GMM of El Hannani and Petrovska-Delacrétaz, section 2.2: a mixture per unit."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from operator import add
from typing import ClassVar

import numpy as np

from earwitness.base.stored import Stored
from earwitness.base.types import Floats
from earwitness.features.analysis import Analysis
from earwitness.features.cepstra import PAPER_LFCC, Cepstra
from earwitness.parallel.dataset import Dataset, Recipe
from earwitness.stats.adaptation import Moments, map_offsets
from earwitness.stats.em import MixtureSettings
from earwitness.systems.papers.combiner import Combiner
from earwitness.systems.papers.combiner_trials import CombinerTrials, combiner_trials
from earwitness.systems.scorers.likelihood import LikelihoodScorer, LikelihoodSystem, Observed
from earwitness.systems.streams import Background, UnitStream, Vectors
from earwitness.systems.system import Scorer, System, SystemSettings
from earwitness.units.segmentation import Segmenter

_TOP = 3  # Gaussians of its class that score a frame


class UnitFrames(UnitStream, tag="unit-frames"):
    """Frames of cepstra, each in the class of the unit that it lies in. Pauses are left out."""

    cepstra: Cepstra

    def compute(self, analysis: Analysis) -> Vectors:
        frames = analysis[self.cepstra]
        labels = analysis[self.segmenter].frame_labels(len(frames))
        return Vectors(frames[labels >= 0], labels[labels >= 0])


def class_scores(sums: Floats, frames: Floats) -> Floats:
    """Equation 2, over all of a class's segments: its mean log-likelihood ratio a frame.

    `sums` is (speakers, classes) and `frames` is (classes,). A class without frames scores 0.
    """
    scores: Floats = sums / np.maximum(frames, 1)
    return scores


class SegmentalSpeaker(Stored, tag="segmental-speaker"):
    """Offsets of the adapted means, and the number of frames that they were adapted on.

    A class that enrolment lacks has offsets of zero: the background is its model.
    """

    offsets: Floats
    frames: float


class SegmentalScorer(Scorer[Observed, SegmentalSpeaker, Observed], tag="segmental-scorer"):
    """Combines class scores by an MLP or, without one, by their frame-weighted mean."""

    acoustic: LikelihoodScorer
    combiner: Combiner | None = None

    def enrol(self, summaries: Sequence[Observed]) -> SegmentalSpeaker:
        return self.adapt([each.moments for each in summaries])

    def adapt(self, moments: Sequence[Moments]) -> SegmentalSpeaker:
        pooled = reduce(add, moments)
        offsets = map_offsets(pooled, self.acoustic.relevance)
        return SegmentalSpeaker(offsets, float(pooled.counts.sum()))

    def probe(self, summary: Observed) -> Observed:
        return summary

    def score(self, speakers: Sequence[SegmentalSpeaker], probes: Sequence[Observed]) -> Floats:
        columns = [
            self.combiner.combine(inputs) if self.combiner else inputs[:, 0].copy()
            for inputs in self.inputs(speakers, probes)
        ]
        enrolled = [speaker.frames > 0 for speaker in speakers]
        heard = [len(probe.selection.frames) > 0 for probe in probes]
        return np.where(np.outer(enrolled, heard), np.stack(columns, axis=1), 0.0)

    def inputs(
        self, speakers: Sequence[SegmentalSpeaker], probes: Sequence[Observed]
    ) -> Iterator[Floats]:
        """For each probe, what the MLP sees: (speakers, 3 + classes).

        First comes the frame-weighted mean. Then the log of the enrolment's frames, and the
        model's mean squared offset at the probe's frames, which set what an impostor can expect.
        Last, each class's score, weighted by its share of the frames.
        """
        offsets = [speaker.offsets for speaker in speakers]
        squares = np.stack([np.einsum("cd,cd->c", each, each, dtype=float) for each in offsets])
        enrolled = np.log1p([speaker.frames for speaker in speakers])
        for probe, sums in zip(probes, self.acoustic.class_sums(offsets, probes), strict=True):
            counts, total = probe.moments.counts, max(len(probe.selection.frames), 1)
            frames = counts.reshape(len(sums), -1).sum(axis=1)
            weighted = class_scores(sums.T, frames) * frames / total
            distances = squares @ counts / total
            yield np.column_stack([weighted.sum(axis=1), enrolled, distances, weighted])


class SegmentalSystem(System[Observed], tag="segmental-system"):
    """A GMM-UBM system over `UnitFrames`, whose `fit` trains the MLP."""

    costly: ClassVar[bool] = False  # its part is kept already

    acoustic: LikelihoodSystem

    def compute(self, analysis: Analysis) -> Observed:
        return analysis[self.acoustic]

    def fit(self, data: Dataset[Analysis]) -> SegmentalScorer:
        plain = SegmentalScorer(self.acoustic.fit(data))
        trials = combiner_trials([analysis.recording for analysis in data])
        if trials is None:
            return plain
        inputs = self._inputs(plain, data, trials)[trials.fair]
        classes = self.acoustic.stream.classes
        combiner = Combiner.train(inputs, trials.is_target[trials.fair], classes=classes)
        return SegmentalScorer(plain.acoustic, combiner)

    def _inputs(
        self, plain: SegmentalScorer, data: Dataset[Analysis], trials: CombinerTrials
    ) -> Floats:
        """What the MLP sees of every pair: (tests, enrolments, inputs)."""
        used = sorted({index for enrolment in trials.enrolments for index in enrolment})
        moments = dict(zip(used, _pick(data, used).map(lambda a: a[self].moments), strict=True))
        speakers = [plain.adapt([moments[index] for index in each]) for each in trials.enrolments]

        def compare(tests: Iterator[Analysis]) -> Floats:
            return np.array(list(plain.inputs(speakers, [a[self] for a in tests])), np.float32)

        return np.concatenate(list(_pick(data, trials.tests).spill(compare, batch=32)))


class SegmentalSettings(SystemSettings):
    """A background and a speaker model of the cepstra of each unit.

    Attributes:
        mixture: How to train each class's background.
        relevance: Frames at which a Gaussian's adapted mean is half the speaker's own.
    """

    units: Recipe[Analysis, Segmenter]
    mixture: MixtureSettings = MixtureSettings(size=16, passes=2)
    relevance: float = 16.0

    def train(self, data: Dataset[Analysis]) -> SegmentalSystem:
        stream = UnitFrames(data.trained(self.units), PAPER_LFCC)
        background = data.trained(Background(stream, self.mixture, stride=3))
        return SegmentalSystem(LikelihoodSystem(stream, background, self.relevance, _TOP))


def _pick(data: Dataset[Analysis], places: list[int]) -> Dataset[Analysis]:
    return replace(data, items=[data.items[place] for place in places])
