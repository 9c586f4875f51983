"""Fusion by a support vector machine with a radial kernel, as in El Hannani and
Petrovska-Delacrétaz, section 4. Its output is a score, which still needs calibration."""

import numpy as np

from earwitness.base.stored import Stored
from earwitness.base.types import Floats
from earwitness.fusion.evidence import Development
from earwitness.fusion.logistic import Scale, train_logistic

_TARGETS, _NONTARGETS = 2000, 4000  # training time grows with the square of the trials
_COST, _GAMMA = 2.0, 0.1  # a wide kernel; γ is divided by the number of inputs
_LEAST_WORTH = 0.01  # beside a weight of about 4 for a good system, so that none is divided by 0
_BLOCK = 1024


class Svm(Stored, tag="svm"):
    """A support vector machine with a radial kernel, which fuses systems' scores into one.

    Its inputs are the scores, then two measures of the amount of speech.

    Attributes:
        scale: Centres each input, and stretches it by what it is worth.
        limits: The lowest and highest of each input in training. Far outside them, a radial
            kernel would take even a very high score for no evidence.
        support: Scaled support vectors, (vectors, inputs).
        coefficients: Their signed weights.
    """

    scale: Scale
    limits: Floats
    support: Floats
    coefficients: Floats
    gamma: float = _GAMMA

    def score(self, scores: Floats, conditions: Floats) -> Floats:
        """Σ αᵢ·exp(−γ·|x − xᵢ|²) for (trials, systems) scores: (trials,)."""
        inputs = self.scale.apply(np.clip(_inputs(scores, conditions), *self.limits))
        gamma, margins = self.gamma / inputs.shape[1], np.empty(len(inputs))
        weights = self.coefficients * np.exp(-gamma * np.sum(self.support**2, axis=1))
        for start in range(0, len(inputs), _BLOCK):
            block = inputs[start : start + _BLOCK]
            exponents = 2 * gamma * block @ self.support.T
            exponents -= gamma * np.sum(block**2, axis=1, keepdims=True)
            margins[start : start + _BLOCK] = np.exp(exponents, out=exponents) @ weights
        return margins


def train_svm(trials: Development, systems: tuple[str, ...]) -> Svm:
    from sklearn.svm import SVC

    trials = trials.sample(_TARGETS, _NONTARGETS)
    inputs = _inputs(trials.evidence.table(systems), trials.evidence.conditions)
    weights = trials.weights(0.5)
    standard = Scale.of(inputs, weights)
    scale = Scale(standard.centre, standard.spread / _worth(trials, systems))
    machine = SVC(C=_COST, gamma=_GAMMA / inputs.shape[1])
    machine.fit(scale.apply(inputs), trials.is_target, sample_weight=weights * len(weights))
    limits = np.stack([inputs.min(axis=0), inputs.max(axis=0)])
    return Svm(scale, limits, machine.support_vectors_, machine.dual_coef_[0])


def _worth(trials: Development, systems: tuple[str, ...]) -> Floats:
    """Each input's stretch: for a score, in proportion to its weight in a logistic fusion.

    The kernel measures plain distance, in which many weak scores would drown a good one.
    """
    evidence = trials.evidence
    logistic = train_logistic(evidence.table(systems), evidence.conditions, trials)
    weights = logistic.parameters[: len(systems)] + _LEAST_WORTH
    return np.append(weights / np.sqrt(np.mean(weights**2)), [1.0, 1.0])


def _inputs(scores: Floats, conditions: Floats) -> Floats:
    """The paper has one condition. Here one machine serves all, so it is told the durations."""
    return np.hstack([scores, conditions[:, :2]])
