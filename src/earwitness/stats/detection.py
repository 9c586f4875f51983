"""What the two kinds of error cost, and the decision that follows (Bayes decision theory)."""

import math
from dataclasses import dataclass

from earwitness.base.errors import EarwitnessError

# Beyond odds of about 10^13 to one, float64 can hardly tell a probability from 1.
_LARGEST_THRESHOLD = 30.0


@dataclass(frozen=True)
class Costs:
    """An application: the prior of a target trial and the cost of each error.

    The defaults are those of the NIST 2006 speaker recognition evaluation.
    """

    prior: float = 0.01
    miss: float = 10.0
    false_accept: float = 1.0

    def __post_init__(self) -> None:
        if not 0 < self.prior < 1:
            raise EarwitnessError(
                f"the prior is {self.prior:g}; give a probability strictly between 0 and 1, "
                "such as 0.01"
            )
        for error, cost in (("miss", self.miss), ("false accept", self.false_accept)):
            if not 0 < cost < math.inf:
                raise EarwitnessError(
                    f"the cost of a {error} is {cost:g}; give a finite number above 0"
                )
        if abs(self.threshold) > _LARGEST_THRESHOLD:
            raise EarwitnessError(
                "the prior and costs make one error over 10^13 times worse than the other; "
                "give less extreme values"
            )

    @property
    def threshold(self) -> float:
        """The natural-log likelihood ratio from which accepting has the lower expected cost."""
        against = math.log(self.false_accept) + math.log1p(-self.prior)
        return against - (math.log(self.miss) + math.log(self.prior))
