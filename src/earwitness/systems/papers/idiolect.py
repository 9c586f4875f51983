"""Which runs of units a speaker favours (El Hannani and Petrovska-Delacrétaz, section 3.2.1)."""

from collections.abc import Sequence

import numpy as np

from earwitness.base.types import Floats, Ints
from earwitness.features.analysis import Analysis
from earwitness.parallel.dataset import Dataset, Recipe
from earwitness.stats.ngrams import Ngrams, count_matrix
from earwitness.systems.papers.unit_counts import NgramScorer, NgramSystem
from earwitness.systems.system import SystemSettings
from earwitness.units.segmentation import Segmenter


def background_frequencies(background: Ngrams, codes: Ints) -> Floats:
    """Equation 3: λ_BM of each n-gram, (codes,)."""
    return background.count(codes) / max(background.total, 1)


def speaker_frequencies(
    speakers: Sequence[Ngrams], codes: Ints, prior: Floats, smoothing: float
) -> Floats:
    """Equation 4, with `smoothing` more n-grams shared out as `prior`: λ_S, (speakers, codes).

    Unsmoothed, one n-gram that enrolment lacks would send equation 5 to −∞.
    """
    counts = count_matrix(speakers, codes).toarray()
    totals = np.array([[speaker.total] for speaker in speakers])
    frequencies: Floats = (counts + smoothing * prior) / (totals + smoothing)
    return frequencies


class IdiolectScorer(NgramScorer, tag="idiolect-scorer"):
    """Compares relative frequencies, of those n-grams that the background has."""

    def enrol(self, summaries: Sequence[Ngrams]) -> Ngrams:
        return self._known(super().enrol(summaries))

    def probe(self, summary: Ngrams) -> Ngrams:
        return self._known(summary)

    def ratios(self, speakers: Sequence[Ngrams], codes: Ints) -> Floats:
        background = background_frequencies(self.background, codes)
        return speaker_frequencies(speakers, codes, background, self.smoothing) / background

    def _known(self, ngrams: Ngrams) -> Ngrams:
        return ngrams.where(self.background.count(ngrams.codes) > 0)


class IdiolectSystem(NgramSystem, tag="idiolect-system"):
    def scorer(self, background: Ngrams) -> IdiolectScorer:
        whole = background.unpadded()
        return IdiolectScorer(whole, self.smoothing * max(len(whole.codes), 1) ** 0.5)


class IdiolectSettings(SystemSettings):
    """The frequencies of n-grams of units.

    Attributes:
        smoothing: Background n-grams added to a speaker's own, as a multiple of the square root
            of the number of types.
    """

    units: Recipe[Analysis, Segmenter]
    order: int
    smoothing: float = 150.0

    def train(self, data: Dataset[Analysis]) -> IdiolectSystem:
        return IdiolectSystem(data.trained(self.units), self.order, self.smoothing)
