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


class Caution(Stored, tag="caution"):
    """What multiplies a log-likelihood ratio that is for one speaker, and one that is against."""

    same: float = 1.0
    different: float = 1.0

    def apply(self, llr: Floats) -> Floats:
        return llr * np.where(llr > 0, self.same, self.different)

    def undo(self, llr: Floats) -> Floats:
        return llr / np.where(llr > 0, self.same, self.different)

    @staticmethod
    def fit(llr: Floats, trials: Development, *, impostors: float, targets: float) -> "Caution":
        """The least caution with which no fold of cross-validated ratios errs too often.

        Args:
            impostors: The share of a fold's non-targets that may be *same*.
            targets: The share of its targets that may be *different*.
        """

        def factor(sign: int, kind: Mask, share: float) -> float:
            owns = (kind & (trials.folds == fold) for fold in np.unique(trials.folds))
            reached = (
                np.quantile(sign * llr[own], 1 - share, method="inverted_cdf", weights=weights[own])
                for own in owns
            )
            return float(_VERDICT / max(_VERDICT, *reached))

        weights = trials.importance
        return Caution(
            factor(1, ~trials.is_target, impostors), factor(-1, trials.is_target, targets)
        )
