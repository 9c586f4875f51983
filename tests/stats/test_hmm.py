from itertools import pairwise, product

import numpy as np
import pytest
from hmmlearn.hmm import GaussianHMM
from scipy.special import logsumexp
from scipy.stats import norm

from earwitness.stats import baum_welch
from earwitness.stats.alignment import Graph, align, forward_backward
from earwitness.stats.gaussian import Mixture
from earwitness.stats.hmm import STATES, Hmm, even_path, split_path
from earwitness.stats.unit_loop import UnitLoop


def paths(sequences, frames):
    """Every way to spend the frames in the states of any of these sequences of units."""
    for units in sequences:
        states = np.array([unit * STATES + state for unit in units for state in range(STATES)])
        for moves in product((0, 1), repeat=frames - 1):
            if sum(moves) == len(states) - 1:
                yield units, states[np.cumsum((0, *moves))]


def log_probability(path, scores, stay):
    moves = np.where(path[1:] == path[:-1], stay[path[:-1]], 1 - stay[path[:-1]])
    return scores[np.arange(len(path)), path].sum() + np.log(moves).sum()


@pytest.mark.parametrize("seed", range(4))
def test_forward_backward_and_alignment_equal_brute_force(seed):
    rng = np.random.default_rng(seed)
    scores, stay = rng.normal(0, 2, (11, 9)).astype("f4"), rng.uniform(0.2, 0.8, 9)
    graph = Graph.choices([[[0], []], [[1], [2]], [[0], []]])
    sequences = [a + b + c for a, b, c in product([(0,), ()], [(1,), (2,)], [(0,), ()])]
    every = np.array([path for _, path in paths(sequences, 11)])
    logs = np.array([log_probability(path, scores, stay) for path in every])
    expected = np.einsum("p,pts->ts", np.exp(logs - logsumexp(logs)), np.eye(9)[every])

    found, gamma = forward_backward(scores, stay, graph), np.zeros((11, 9))
    gamma[found.frames, found.states] = found.weights
    assert found.log_likelihood == pytest.approx(logsumexp(logs), abs=1e-4)
    np.testing.assert_allclose(gamma, expected, atol=1.1e-3)
    assert list(align(scores, stay, graph)) == list(every[logs.argmax()])


@pytest.mark.parametrize("seed", range(4))
def test_viterbi_over_the_loop_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    scores, stay = rng.normal(0, 2, (10, 6)).astype("f4"), rng.uniform(0.2, 0.8, 6)
    bigram, penalty = rng.normal(0, 2, (2, 2)), rng.normal(0, 3)

    def total(candidate):
        units, path = candidate
        between = sum(bigram[pair] + penalty for pair in pairwise(units))
        return log_probability(path, scores, stay) + np.log1p(-stay[path[-1]]) + between

    sequences = [units for length in (1, 2, 3) for units in product((0, 1), repeat=length)]
    _, best = max(paths(sequences, 10), key=total)
    assert list(UnitLoop(stay, bigram, penalty).best_path(scores)) == list(best)


def test_no_path_fits_too_few_frames():
    graph, scores = Graph.chain(np.array([0, 0])), np.zeros((5, 3), "f4")
    assert forward_backward(scores, np.full(3, 0.5), graph) is None
    assert align(scores, np.full(3, 0.5), graph) is None


def test_a_baum_welch_pass_equals_that_of_hmmlearn():
    rng, means, stay = np.random.default_rng(0), np.array([[0.0], [2.0], [9.0]]), 0.8
    utterances = [
        np.repeat(means, rng.integers(3, 12, 3), axis=0) * 1.1 for _ in range(80)
    ]  # the last state is unmistakable, so hmmlearn's paths end there too
    utterances = [(frames + rng.normal(size=frames.shape)).astype("f4") for frames in utterances]
    theirs = GaussianHMM(3, n_iter=1, init_params="", params="mct", covars_prior=0, min_covar=0)
    theirs.startprob_, theirs.means_, theirs.covars_ = np.eye(3)[0], means, np.ones((3, 1))
    theirs.transmat_ = np.array([[stay, 1 - stay, 0], [0, stay, 1 - stay], [0, 0, 1]])
    theirs.fit(np.vstack(utterances), [len(frames) for frames in utterances])

    hmm = Hmm(Mixture(np.ones(3), means, np.ones((3, 1)), groups=3), np.full(3, stay))
    graph = Graph.chain(np.array([0]))
    pairs = [(x, forward_backward(hmm.log_densities(x), hmm.stay, graph)) for x in utterances]
    ours = baum_welch.estimate(hmm, baum_welch.accumulate(hmm, pairs), np.zeros(1), size=1)
    np.testing.assert_allclose(ours.mixture.means, theirs.means_, atol=5e-3)
    np.testing.assert_allclose(ours.mixture.variances, theirs.covars_[:, 0], rtol=1e-2)
    np.testing.assert_allclose(ours.stay[:2], np.diag(theirs.transmat_)[:2], atol=2e-3)


def test_state_densities_equal_the_plain_formula():
    rng = np.random.default_rng(0)
    weights, means = rng.dirichlet(np.ones(4), 6), rng.normal(size=(24, 3))
    frames = rng.normal(0, 2, (300, 3)).astype("f4")
    hmm = Hmm(Mixture(weights.ravel(), means, np.full((24, 3), 0.25), groups=6), np.full(6, 0.5))
    logs = norm.logpdf(frames[:, None], means, 0.5).sum(axis=2).reshape(300, 6, 4)
    expected = logsumexp(logs + np.log(weights), axis=2)
    np.testing.assert_allclose(hmm.log_densities(frames), expected, atol=1e-3)


def test_a_path_gives_units_and_their_state_durations():
    path = even_path(np.array([1, 1, 0]), np.array([0, 3, 9]), np.array([3, 9, 13]), 13)
    labels, starts, durations = split_path(path)
    assert (list(labels), list(starts)) == ([1, 1, 0], [0, 3, 9])
    assert durations.tolist() == [[1, 1, 1], [2, 2, 2], [1, 2, 1]]
