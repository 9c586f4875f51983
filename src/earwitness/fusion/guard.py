"""A second opinion that keeps a shared setting from passing for a shared voice.

Two people in a room, on a line or with a text that training never heard share an offset, which
every system takes for a voice. The guard weighs targets against such impostors alone. It looks at
plain cosines, since a cohort of strangers to the setting magnifies the offset, and its weights may
be negative: likeness in the spectrum's broad shape, beyond that in its detail, points to a setting.

Only models of format 1 have a guard. Training makes none.
"""

import math

import numpy as np

from earwitness.base.stored import Stored
from earwitness.base.types import Floats
from earwitness.fusion.evidence import Evidence
from earwitness.fusion.logistic import Scale


class Guard(Stored, tag="guard"):
    """A log-likelihood ratio that is linear in these systems' standardised likeness."""

    systems: tuple[str, ...]
    scale: Scale
    weights: Floats
    bias: float
    neutral: float = math.log(2)  # a ratio below this supports neither side

    def limit(self, llr: Floats, evidence: Evidence) -> Floats:
        """The lower of a ratio and the guard's own. If they disagree in sign, it stays near 1."""
        own = self.scale.apply(evidence.table((), self.systems)) @ self.weights + self.bias
        neutral = self.neutral * llr / (self.neutral + np.abs(llr))  # keeps the trials in order
        limited: Floats = np.minimum(llr, np.maximum(own, neutral))
        return limited
