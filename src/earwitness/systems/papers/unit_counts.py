"""What the idiolect and language model systems share: counting unit n-grams, and scoring them."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import ClassVar

import numpy as np

from earwitness.base.types import Floats, Ints
from earwitness.features.analysis import Analysis
from earwitness.parallel.dataset import Dataset
from earwitness.stats.ngrams import Ngrams, count_matrix
from earwitness.systems.system import Scorer, System
from earwitness.units.segmentation import Segmenter

_BLOCK = 32  # speakers whose ratios are held at once


class NgramScorer(Scorer[Ngrams, Ngrams, Ngrams]):
    """Speakers and probes are both plain counts.

    Attributes:
        background: The counts of all the training speakers.
        smoothing: Weight of the prior in each estimated probability, in n-grams.
    """

    background: Ngrams
    smoothing: float

    @abstractmethod
    def ratios(self, speakers: Sequence[Ngrams], codes: Ints) -> Floats:
        """Each speaker's probability of these n-grams over the background's: (speakers, codes)."""

    def enrol(self, summaries: Sequence[Ngrams]) -> Ngrams:
        return reduce(add, summaries)

    def probe(self, summary: Ngrams) -> Ngrams:
        return summary

    def score(self, speakers: Sequence[Ngrams], probes: Sequence[Ngrams]) -> Floats:
        """Equation 5 of El Hannani and Petrovska-Delacrétaz: the mean log ratio of an n-gram.

        Equations 9 to 11 come to the same, once equal factors of the products are gathered.
        """
        codes = np.unique(np.concatenate([probe.codes for probe in probes]))
        counts = count_matrix(probes, codes)
        blocks = (speakers[i : i + _BLOCK] for i in range(0, len(speakers), _BLOCK))
        totals = np.hstack([counts @ np.log(self.ratios(block, codes)).T for block in blocks])
        scores: Floats = totals.T / np.maximum(counts.sum(axis=1), 1)
        return scores


class NgramSystem(System[Ngrams]):
    """Counts the n-gram that ends at each unit. None reaches back across a pause."""

    costly: ClassVar[bool] = False  # the segmentation is kept, and counting it again is quick

    segmenter: Segmenter
    order: int
    smoothing: float

    def compute(self, analysis: Analysis) -> Ngrams:
        units, symbols = analysis[self.segmenter], len(self.segmenter.names)
        return Ngrams.of(units.labels, units.after_pause, symbols=symbols, order=self.order)

    @abstractmethod
    def scorer(self, background: Ngrams) -> NgramScorer:
        """The scorer that has these counts, of any order, for its background."""

    def fit(self, data: Dataset[Analysis]) -> NgramScorer:
        return self.scorer(self.background(data))

    def background(self, data: Dataset[Analysis]) -> Ngrams:
        return data.sum(lambda analysis: analysis[self])
