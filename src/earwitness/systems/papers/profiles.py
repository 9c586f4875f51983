"""The model that a paper makes of a speaker, as one vector.

Each paper scores a test by its mean log-likelihood ratio under the speaker's model. To first
order, that is the dot product of the two sides' profiles, less a constant for the speaker.
"""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from earwitness.base.stored import Stored
from earwitness.base.types import Floats, Ints
from earwitness.stats.adaptation import Moments, map_offsets
from earwitness.stats.ngrams import Ngrams
from earwitness.systems.papers.unit_counts import NgramScorer, NgramSystem

_COMMONEST = 2048  # n-grams of each order; a call holds almost none of the others


class Profile[SummaryT](Stored):
    """How the model of one recording departs from the background."""

    @abstractmethod
    def of(self, summaries: Sequence[SummaryT]) -> Floats:
        """(summaries, dimensions), all zero for a recording that holds no evidence."""


class MixtureProfile(Profile[Moments], tag="mixture-profile"):
    """The offsets of a mixture's adapted means, and the log ratios of its adapted weights.

    Attributes:
        weights: The background's, (classes, components). Those of a class add up to 1, so how
            often each class occurs has no part in the profile.
        relevance: Vectors at which a component is half the speaker's own.
    """

    weights: Floats
    relevance: float

    def of(self, summaries: Sequence[Moments]) -> Floats:
        return np.stack([self._row(each) for each in summaries], dtype=np.float32)

    def _row(self, moments: Moments) -> Floats:
        counts = moments.counts.reshape(self.weights.shape)
        expected = counts.sum(axis=1, keepdims=True) * self.weights
        ratios = np.log((counts + self.relevance) / (expected + self.relevance))
        both = np.column_stack([map_offsets(moments, self.relevance), ratios.ravel()])
        row: Floats = (both * np.sqrt(self.weights).reshape(-1, 1)).ravel()
        return row


class NgramProfile(Profile[Ngrams], tag="ngram-profile"):
    """√λ_BM · ln(λ_S / λ_BM) for the commonest n-grams of the system's order and all below it.

    Attributes:
        scorers: The paper's models, for each order from the highest down.
        codes: The n-grams that are kept of each order.
    """

    scorers: tuple[NgramScorer, ...]
    codes: tuple[Ints, ...]

    @staticmethod
    def around(system: NgramSystem, background: Ngrams) -> NgramProfile:
        scorers = []
        while background.order:
            scorers.append(system.scorer(background))
            background = background.shortened
        return NgramProfile(tuple(scorers), tuple(_commonest(s.background) for s in scorers))

    def of(self, summaries: Sequence[Ngrams]) -> Floats:
        parts = []
        for scorer, codes in zip(self.scorers, self.codes, strict=True):
            shares = scorer.background.count(codes) / max(scorer.background.total, 1)
            ratios = scorer.ratios([scorer.probe(each) for each in summaries], codes)
            parts.append(np.sqrt(shares) * np.log(ratios))
            summaries = [each.shortened for each in summaries]
        heard = [[each.total > 0] for each in summaries]
        return np.where(heard, np.hstack(parts), 0).astype(np.float32)


def _commonest(ngrams: Ngrams) -> Ints:
    return np.sort(ngrams.codes[np.argsort(-ngrams.counts, kind="stable")[:_COMMONEST]])
