"""Drawing ratios towards 1 for a model that will meet settings unlike those that calibrated it.

Two people in one room or with one text share an offset, and one person on two days or in two moods
loses some likeness. A regression over many corpora is right for their average, and so too bold
for the hardest of them.
"""

import math

import numpy as np

from earwitness.base.stored import Stored
from earwitness.base.types import Floats, Mask
from earwitness.fusion.evidence import Development

_VERDICT = math.log(9.9)  # about where *same* begins, and *different* on the other side
_DRAWS = 200


class Caution(Stored, tag="caution"):
    """What multiplies a log-likelihood ratio that is for one speaker, and one that is against."""

    same: float = 1.0
    different: float = 1.0

    def apply(self, llr: Floats) -> Floats:
        return llr * np.where(llr > 0, self.same, self.different)

    def undo(self, llr: Floats) -> Floats:
        return llr / np.where(llr > 0, self.same, self.different)

    @staticmethod
    def fit(
        llr: Floats,
        trials: Development,
        *,
        impostors: float,
        targets: float,
        confidence: float | None = None,
    ) -> Caution:
        """The least caution with which no fold of cross-validated ratios errs too often.

        Args:
            impostors: The share of a fold's non-targets that may be *same*.
            targets: The share of its targets that may be *different*.
            confidence: Keep to `targets` this surely among other speakers too. A few people change
                far more than the rest, and a small fold may have none of them.
        """

        def reached(ratios: Floats, own: Mask, share: float, surely: float | None) -> float:
            people = np.unique(trials.speakers[own, 0], return_inverse=True)[1]
            # The Bayesian bootstrap (Rubin, 1981), over speakers.
            draws = np.random.default_rng(0).exponential(size=(_DRAWS, people.max() + 1))
            found = [
                np.quantile(ratios[own], 1 - share, method="inverted_cdf", weights=weights)
                for weights in trials.importance[own] * (draws[:, people] if surely else [[1]])
            ]
            return float(np.quantile(found, surely or 0.5))

        def factor(sign: int, kind: Mask, share: float, surely: float | None = None) -> float:
            owns = (kind & (trials.folds == fold) for fold in np.unique(trials.folds))
            worst = max(reached(sign * llr, own, share, surely) for own in owns)
            return _VERDICT / max(_VERDICT, worst)

        return Caution(
            factor(1, ~trials.is_target, impostors),
            factor(-1, trials.is_target, targets, confidence),
        )
