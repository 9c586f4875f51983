"""Linear fusion and calibration of any systems' scores, as in the BOSARIS toolkit.

    llr = b + Σ wᵢ · sᵢ

The weights minimise the cross-entropy at a chosen prior. Unlike `logistic.py`, it knows nothing of
the recordings, so it suits scores that come from elsewhere.
"""

import math
from dataclasses import dataclass

import numpy as np

from earwitness.base.errors import CorpusError
from earwitness.base.types import Floats, Ints, Mask
from earwitness.fusion.logistic import Scale

# On the squared weights of standardised scores, against the loss of one trial of the rarer kind.
# It keeps them finite where the scores make no errors.
_PENALTY = 0.01


@dataclass(frozen=True, eq=False)
class Linear:
    weights: Floats
    offset: float

    def llr(self, scores: Floats) -> Floats:
        """(trials, systems) scores to log-likelihood ratios."""
        return scores @ self.weights + self.offset


def train_linear(scores: Floats, is_target: Mask, prior: float) -> Linear:
    """Logistic regression on (trials, systems) scores, with the targets given the share `prior`."""
    from sklearn.linear_model import LogisticRegression

    counts = np.bincount(is_target, minlength=2)
    weights = np.where(is_target, prior / counts[1], (1 - prior) / counts[0])
    scale = Scale.of(scores, 0.5 / counts[is_target.astype(int)])
    regression = LogisticRegression(alpha=_PENALTY, solver="newton-cholesky", tol=1e-7)
    regression.fit(scale.apply(scores), is_target, weights * counts.min() / min(prior, 1 - prior))
    slopes = regression.coef_[0] / scale.spread
    offset = regression.intercept_[0] - slopes @ scale.centre - math.log(prior / (1 - prior))
    return Linear(slopes, float(offset))


def deal_folds(speakers: Ints, is_target: Mask, count: int) -> Ints:
    """The fold of each side of each trial, (trials, 2), from its speaker's number.

    Speakers are dealt out in the order of their target trials, so each fold gets its share.
    """
    targets = np.bincount(speakers[is_target, 0], minlength=speakers.max() + 1)
    folds: Ints = (np.argsort(np.argsort(-targets, kind="stable")) % count)[speakers]
    return folds


def out_of_fold(scores: Floats, is_target: Mask, folds: Ints, prior: float) -> Floats:
    """Each trial's ratio, from a regression on trials in which neither of its folds takes part."""
    llr, (low, high) = np.empty(len(scores)), np.sort(folds).T
    pairs = low * (high.max() + 1) + high
    for pair, trial in zip(*np.unique(pairs, return_index=True), strict=True):
        one, other = low[trial], high[trial]
        apart = (low != one) & (low != other) & (high != one) & (high != other)
        if is_target[apart].all() or not is_target[apart].any():
            raise CorpusError(
                "the key has too few speakers: when a trial's folds are left out, the others must "
                "still have target and non-target trials; add speakers, or use more folds",
                option="folds",
            )
        fitted = train_linear(scores[apart], is_target[apart], prior)
        llr[pairs == pair] = fitted.llr(scores[pairs == pair])
    return llr
