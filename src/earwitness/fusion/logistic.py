"""Logistic-regression fusion and calibration that know a trial's conditions.

    llr = g · (Σ wᵢ · exp(kᵢ·q₀) · sᵢ + b + v·q),    g = exp(u·q)

where s are standardised scores and q standardised conditions, q₀ being the joint speech. The gain
g shrinks the whole ratio towards 1 as the evidence weakens, and k lets each system fade at its own
pace. No system's own score has a negative weight w. A plain cosine may: likeness in the spectrum's
broad shape, beyond what the other scores explain, points to a shared setting.
"""

import numpy as np

from earwitness.base.stored import Stored
from earwitness.base.types import Floats
from earwitness.fusion.evidence import Development

_PRIOR = 0.2  # between the even odds that Cllr judges and NIST's operating point
_PENALTY = 0.5  # on squared parameters, against the loss of one independent target
_LOYALTY = 10.0  # how much harder the penalty draws towards a trained fusion than towards zero


class Scale(Stored, tag="scale"):
    """Standardises columns. Scores are centred halfway between targets and non-targets."""

    centre: Floats
    spread: Floats

    @staticmethod
    def of(table: Floats, weights: Floats) -> Scale:
        centre = weights @ table
        spread = np.sqrt(weights @ (table - centre) ** 2)
        return Scale(centre, np.where(spread > 1e-6, spread, 1.0))

    def apply(self, table: Floats) -> Floats:
        return (table - self.centre) / self.spread


class Logistic(Stored, tag="logistic"):
    """The regression from scores and conditions to a log-likelihood ratio.

    Attributes:
        parameters: w, k, u, v and b, end to end.
        limits: The lowest and highest value of each condition in training, (2, conditions).
    """

    scores: Scale
    conditions: Scale
    limits: Floats
    parameters: Floats

    def llr(self, scores: Floats, conditions: Floats) -> Floats:
        """(trials, systems) and (trials, conditions) to log-likelihood ratios."""
        known = self.conditions.apply(np.clip(conditions, *self.limits))
        gain, terms, offset = _terms(self.parameters, self.scores.apply(scores), known)
        weights = self.parameters[: scores.shape[1]]
        # Below the least speech seen in training, trust falls with the square root of speech.
        shortfall = np.minimum(conditions[:, 0] - self.limits[0, 0], 0)
        llr: Floats = gain * np.exp(shortfall / 2) * (terms @ weights + offset)
        return llr


def train_logistic(
    scores: Floats,
    conditions: Floats,
    trials: Development,
    base: Logistic | None = None,
    signed: int = 0,
) -> Logistic:
    """Minimise the prior-weighted cross-entropy of (trials, systems) scores, with an L2 penalty.

    Given a `base`, the penalty draws the parameters towards its own, so few trials suffice. The
    last `signed` columns may get negative weights.
    """
    from scipy.optimize import minimize
    from scipy.special import expit

    even, weights = trials.weights(0.5), trials.weights(_PRIOR)
    scales = Scale.of(scores, even), Scale.of(conditions, even)
    limits = usual_range(conditions)
    if base is not None:
        scales = base.scores, base.conditions
        limits = np.stack([np.minimum(limits, base.limits)[0], np.maximum(limits, base.limits)[1]])
    s, q = scales[0].apply(scores), scales[1].apply(np.clip(conditions, *limits))
    systems, signs = s.shape[1], np.where(trials.is_target, 1.0, -1.0)
    # Exponents act more strongly than weights, so they are held more tightly.
    stiffness = np.repeat([0.02, 20, 20, 2, 0.01], [systems, systems, q.shape[1], q.shape[1], 1])
    anchor: Floats = np.zeros(len(stiffness))
    if base is not None:
        anchor, stiffness = base.parameters, stiffness * _LOYALTY
    penalty = _PENALTY * stiffness / trials.occasions

    def loss(parameters: Floats) -> tuple[float, Floats]:
        gain, terms, offset = _terms(parameters, s, q)
        llr = gain * (terms @ parameters[:systems] + offset)
        margin = signs * (llr + np.log(_PRIOR / (1 - _PRIOR)))
        slope = -signs * weights * expit(-margin)
        inner = slope * gain
        by_pace = (inner * q[:, 0]) @ terms * parameters[:systems]
        gradient = np.r_[inner @ terms, by_pace, (slope * llr) @ q, inner @ q, inner.sum()]
        value = weights @ np.logaddexp(0, -margin) + penalty @ (parameters - anchor) ** 2 / 2
        return value, gradient + penalty * (parameters - anchor)

    start = np.where(np.arange(len(penalty)) < systems - signed, 2 / systems, 0.0)
    bounds = [(0, None)] * (systems - signed) + [(-50, 50)] * signed
    bounds += [(-2, 2)] * (systems + q.shape[1])
    bounds += [(-50, 50)] * (q.shape[1] + 1)
    result = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds)
    return Logistic(*scales, limits, result.x)


def usual_range(conditions: Floats) -> Floats:
    """The ends of the middle 99% of each of some trials' conditions: (2, conditions)."""
    return np.quantile(conditions, [0.005, 0.995], axis=0)


def _terms(parameters: Floats, scores: Floats, conditions: Floats) -> tuple[Floats, Floats, Floats]:
    """The gain, each system's term before its weight, and the offset."""
    sizes = np.cumsum([scores.shape[1]] * 2 + [conditions.shape[1]] * 2)
    _, pace, gain, shift, bias = np.split(parameters, sizes)
    terms = scores * np.exp(conditions[:, :1] * pace)
    return np.exp(conditions @ gain), terms, conditions @ shift + bias
