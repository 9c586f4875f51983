"""The MLP that turns the segmental system's class scores into one score."""

import warnings
from typing import Self

import numpy as np

from earwitness.base.stored import Stored
from earwitness.base.types import Floats, Mask
from earwitness.stats.mlp import Perceptron

_HIDDEN = 8
_DECAY = 30.0
_CLASS_SCALE = 0.1  # class scores enter small, so weight decay holds them back the most
_MOST_NONTARGETS = 6000


class Combiner(Stored, tag="combiner"):
    """Corrects the plain mean of the class scores, and keeps to that mean's scale.

    A row of inputs is the mean, any measures of the trial, then the class scores.

    Attributes:
        limits: The least and greatest of each input in training, (2, inputs). The network is
            not asked about others: beyond them, only the mean's own share moves the score.
        centres: Taken from the inputs, (inputs,).
        scales: Which are then divided by these, (inputs,).
        gain: With `offset`, gives the network's log odds the centre and spread of the mean. So
            scores agree between folds and sexes even where only some could train a network.
    """

    network: Perceptron
    limits: Floats
    centres: Floats
    scales: Floats
    gain: float
    offset: float
    skip: float = 0.2  # share of the plain mean in the result

    @classmethod
    def train(cls, inputs: Floats, is_target: Mask, *, classes: int) -> Self:
        """Learn from (trials, inputs) of both kinds, whose last columns are `classes` scores."""
        draws = np.random.default_rng(0).random(len(inputs))
        kept = is_target | (draws * np.sum(~is_target) < _MOST_NONTARGETS)
        inputs, is_target = inputs[kept], is_target[kept]
        centres, scales = inputs.mean(axis=0), np.maximum(inputs.std(axis=0), 1e-6)
        scales[-classes:] = scales[-classes:].mean() / _CLASS_SCALE
        standard = (inputs - centres) / scales
        network = _fit_network(standard, is_target)
        logits = network.logits(standard)[:, 0]
        gain = float(scales[0] / max(logits.std(), 1e-3))
        limits = np.stack([inputs.min(axis=0), inputs.max(axis=0)])
        return cls(network, limits, centres, scales, gain, float(centres[0] - gain * logits.mean()))

    def combine(self, inputs: Floats) -> Floats:
        """(trials, inputs) to (trials,)."""
        standard = (np.clip(inputs, self.limits[0], self.limits[1]) - self.centres) / self.scales
        learnt = self.gain * self.network.logits(standard)[:, 0] + self.offset
        scores: Floats = (1 - self.skip) * learnt + self.skip * inputs[:, 0]
        return scores


def _fit_network(inputs: Floats, is_target: Mask) -> Perceptron:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    network = MLPClassifier(
        (_HIDDEN,), activation="tanh", solver="lbfgs", alpha=_DECAY, max_iter=100, random_state=0
    )
    balance = 0.5 / np.where(is_target, is_target.mean(), 1 - is_target.mean())
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # stopping early is intended
        return Perceptron.from_sklearn(network.fit(inputs, is_target, sample_weight=balance))
