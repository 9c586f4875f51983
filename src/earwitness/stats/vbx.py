"""VBx: a hidden Markov model whose states are speakers, fitted by variational Bayes.

Landini, Profant, Diez and Burget (2022), "Bayesian HMM clustering of x-vector sequences". A speaker
is a point drawn from N(0, Φ), and each vector adds noise from N(0, I / weight).
"""

import numpy as np

from earwitness.base.jit import kernel
from earwitness.base.types import Floats, Ints


def vbx(
    vectors: Floats,
    labels: Ints,
    *,
    between: Floats,
    weights: Floats,
    changes: Floats,
    acoustic: float,
    regularising: float,
    rounds: int = 5,
) -> Floats:
    """Improve a labelling of (T, D) vectors, and give each label's probabilities: (T, speakers).

    Args:
        between: The diagonal of Φ, (D,).
        changes: The probability that the speaker is drawn anew before each vector, (T,).
        acoustic: The paper's F_A, which allows for vectors that are not independent.
        regularising: Its F_B, which makes surplus speakers fade.
    """
    shares: Floats = np.eye(labels.max() + 1)[labels]
    rho, ratio = vectors * np.sqrt(between), acoustic / regularising
    for _ in range(rounds):
        weighted = shares * weights[:, None]
        variances = 1 / (1 + ratio * weighted.sum(axis=0)[:, None] * between)  # equation 17
        means = ratio * variances * (weighted.T @ rho)  # 16
        fit = rho @ means.T - (variances + means**2) @ between / 2  # 23, without its constant
        prior = shares.sum(axis=0) + 1e-6
        shares = posteriors(acoustic * weights[:, None] * fit, prior / prior.sum(), changes)
    return shares


@kernel
def posteriors(log_likelihoods: Floats, prior: Floats, changes: Floats) -> Floats:
    """Forward-backward, where a state either stays or is drawn anew from the prior."""
    count, states = log_likelihoods.shape
    emitted, shares = np.empty((count, states)), np.empty((count, states))
    before = prior.copy()
    for t in range(count):
        best, total = log_likelihoods[t].max(), 0.0
        for s in range(states):
            emitted[t, s] = np.exp(log_likelihoods[t, s] - best) + 1e-30
            before[s] = emitted[t, s] * ((1 - changes[t]) * before[s] + changes[t] * prior[s])
            total += before[s]
        for s in range(states):
            before[s] /= total
            shares[t, s] = before[s]
    after = np.ones(states)
    for t in range(count - 1, 0, -1):
        drawn, total = 0.0, 0.0
        for s in range(states):
            after[s] *= emitted[t, s]
            drawn += prior[s] * after[s]
        for s in range(states):
            after[s] = (1 - changes[t]) * after[s] / drawn + changes[t]
            shares[t - 1, s] *= after[s]
            total += shares[t - 1, s]
        for s in range(states):
            shares[t - 1, s] /= total
    return shares
