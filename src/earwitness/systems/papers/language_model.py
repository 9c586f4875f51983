"""Adapted language models of units (El Hannani and Petrovska-Delacrétaz, section 3.2.2).

Enrolment sees few of the possible histories, so equations 6 and 7 are smoothed: each history
gets some extra successors, shared out as the next shorter model predicts. As that number tends
to zero, the paper's ratios of counts remain.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from earwitness.base.types import Floats, Ints
from earwitness.features.analysis import Analysis
from earwitness.parallel.dataset import Dataset, Recipe
from earwitness.stats.ngrams import Ngrams, count_matrix
from earwitness.systems.papers.unit_counts import NgramScorer, NgramSystem
from earwitness.systems.system import SystemSettings
from earwitness.units.segmentation import Segmenter


def background_probabilities(background: Ngrams, codes: Ints, smoothing: float) -> Floats:
    """Equation 7: P_BM of each n-gram's last unit given its history, (codes,)."""
    if background.order == 0:
        return np.full(len(codes), 1 / background.symbols)
    prior = background_probabilities(background.shortened, background.shorten(codes), smoothing)
    history_counts = background.histories.count(codes // background.base)
    probabilities: Floats = (background.count(codes) + smoothing * prior) / (
        history_counts + smoothing
    )
    return probabilities


def speaker_probabilities(
    speakers: Sequence[Ngrams], background: Ngrams, codes: Ints, smoothing: float
) -> Floats:
    """Equation 6: P_S of each n-gram's last unit given its history, (speakers, codes)."""
    prior = background_probabilities(background, codes, smoothing)
    if background.order > 1:
        prior = prior * _preferences(speakers, background, codes, smoothing)
    counts = count_matrix(speakers, codes).toarray()
    histories = count_matrix([speaker.histories for speaker in speakers], _shorter(background))
    history_counts = histories.toarray()[:, codes // background.base]
    probabilities: Floats = (counts + smoothing * prior) / (history_counts + smoothing)
    return probabilities


def adapt(speaker: Floats, background: Floats, alpha: float) -> Floats:
    """Equation 8. `alpha` is the background's weight."""
    return (1 - alpha) * speaker + alpha * background


class LanguageModelScorer(NgramScorer, tag="language-model-scorer"):
    """Compares how well each unit is predicted from those before it."""

    alpha: float

    def ratios(self, speakers: Sequence[Ngrams], codes: Ints) -> Floats:
        background = background_probabilities(self.background, codes, self.smoothing)
        own = speaker_probabilities(speakers, self.background, codes, self.smoothing)
        return adapt(own, background, self.alpha) / background


class LanguageModelSystem(NgramSystem, tag="language-model-system"):
    alpha: float

    def scorer(self, background: Ngrams) -> LanguageModelScorer:
        return LanguageModelScorer(background, self.smoothing, self.alpha)


class LanguageModelSettings(SystemSettings):
    """An n-gram language model of units.

    Attributes:
        smoothing: Extra successors that each history gets.
        alpha: The background's weight in a speaker's model.
    """

    units: Recipe[Analysis, Segmenter]
    order: int
    smoothing: float = 50.0
    alpha: float = 0.7

    def train(self, data: Dataset[Analysis]) -> LanguageModelSystem:
        return LanguageModelSystem(data.trained(self.units), self.order, self.smoothing, self.alpha)


def _preferences(
    speakers: Sequence[Ngrams], background: Ngrams, codes: Ints, smoothing: float
) -> Floats:
    """P_S / P_BM one order down, scaled so that P_BM times it adds up to 1: (speakers, codes)."""
    shorter, lower = _shorter(background), background.shortened
    ratios = speaker_probabilities([each.shortened for each in speakers], lower, shorter, smoothing)
    ratios /= background_probabilities(lower, shorter, smoothing)
    # Σ P_BM · ratio over a history's successors. The smoothed part of P_BM gives Σ P_S, which is 1.
    places = background.shorten(background.codes), background.codes // background.base
    counts = csr_array((background.counts, places), shape=(len(shorter), len(shorter)))
    counted = np.asarray(ratios @ counts)
    sums = (counted + smoothing) / (background.histories.count(shorter) + smoothing)
    scaled: Floats = ratios[:, background.shorten(codes)] / sums[:, codes // background.base]
    return scaled


def _shorter(ngrams: Ngrams) -> Ints:
    """Every code of the next order down."""
    return np.arange(ngrams.base ** (ngrams.order - 1))
