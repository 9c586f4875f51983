"""Scoring by the likelihood ratio of a MAP-adapted mixture to its background, on any stream."""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import add

import numpy as np

from earwitness.base.stored import Additive
from earwitness.base.types import Floats
from earwitness.features.analysis import Analysis
from earwitness.parallel.dataset import Dataset
from earwitness.stats.adaptation import (
    Moments,
    Selection,
    log_likelihood_ratios,
    map_offsets,
    stack_models,
)
from earwitness.stats.eigenchannels import Eigenchannels
from earwitness.stats.gaussian import Mixture
from earwitness.systems.scorers.subspaces import train_eigenchannels
from earwitness.systems.streams import Stream
from earwitness.systems.system import Scorer, System


class Observed(Additive, tag="gmm-summary"):
    """A recording's vectors: as moments to enrol on, and one by one to be scored."""

    moments: Moments
    selection: Selection


class LikelihoodScorer(Scorer[Observed, Floats, Observed], tag="gmm-scorer"):
    """A speaker is the offsets of the adapted means, (components, dimensions)."""

    background: Mixture
    relevance: float
    channels: Eigenchannels | None = None

    def enrol(self, summaries: Sequence[Observed]) -> Floats:
        return map_offsets(reduce(add, (each.moments for each in summaries)), self.relevance)

    def probe(self, summary: Observed) -> Observed:
        return summary

    def score(self, speakers: Sequence[Floats], probes: Sequence[Observed]) -> Floats:
        """Equation 1 of El Hannani and Petrovska-Delacrétaz: the mean log-likelihood ratio."""
        totals = np.stack([sums.sum(axis=0) for sums in self.class_sums(speakers, probes)], axis=1)
        scores: Floats = totals / [max(len(probe.selection.frames), 1) for probe in probes]
        return scores

    def class_sums(
        self, speakers: Sequence[Floats], probes: Sequence[Observed]
    ) -> Iterator[Floats]:
        """For each probe, its log-likelihood ratios summed by class: (classes, speakers)."""
        offsets = np.stack(speakers)
        if self.channels is None:
            models = stack_models(offsets)
            for probe in probes:
                yield log_likelihood_ratios(self.background, probe.selection, models)
            return
        # The background, whose offsets are zero, is moved to the probe's channel like any speaker.
        offsets = np.concatenate([offsets, np.zeros_like(offsets[:1])])
        for probe in probes:
            models = stack_models(self.channels.adapt(offsets, probe.moments))
            sums = log_likelihood_ratios(self.background, probe.selection, models)
            yield sums[:, :-1] - sums[:, -1:]


class LikelihoodSystem(System[Observed], tag="gmm-system"):
    """A GMM-UBM system.

    Attributes:
        relevance: Vectors at which a component's adapted mean is half the speaker's own.
        top: Components that score each vector.
        eigenchannels: Directions in which models are adapted to each test recording's channel.
    """

    stream: Stream
    background: Mixture
    relevance: float = 16.0
    top: int = 5
    eigenchannels: int = 0

    def compute(self, analysis: Analysis) -> Observed:
        vectors = analysis[self.stream]
        return Observed(
            Moments.of(self.background, vectors.values, vectors.classes),
            Selection.of(self.background, vectors.values, vectors.classes, top=self.top),
        )

    def fit(self, data: Dataset[Analysis]) -> LikelihoodScorer:
        plain = LikelihoodScorer(self.background, self.relevance)
        if not self.eigenchannels:
            return plain
        channels = train_eigenchannels(
            data, lambda analysis: plain.enrol([analysis[self]]).ravel(), self.eigenchannels
        )
        return LikelihoodScorer(self.background, self.relevance, channels)
