import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from sklearn.mixture import GaussianMixture

from earwitness.stats.adaptation import (
    Moments,
    Selection,
    log_likelihood_ratios,
    map_offsets,
    stack_models,
)
from earwitness.stats.eigenchannels import Eigenchannels, principal_directions
from earwitness.stats.em import MixtureSettings, estimate, split, train_mixture
from earwitness.stats.gaussian import BEAM, Mixture


def make(groups=1, size=12, dimensions=7, count=9000, shift=0.0):
    rng = np.random.default_rng(0)
    shape = (groups * size, dimensions)
    weights = rng.dirichlet(np.full(size, 5.0), groups).ravel()
    mixture = Mixture(weights, rng.normal(shift, 1, shape), rng.uniform(0.5, 2, shape), groups)
    frames = rng.normal(shift, 1.5, (count, dimensions)).astype(np.float32)
    return mixture, frames, rng.integers(groups, size=count)


def densities(mixture, frames, groups, means=None):
    """ln w·N(x) by the textbook, with −inf outside each frame's group."""
    error = frames[:, None].astype(float) - (mixture.means if means is None else means)
    logs = -np.sum(error**2 / mixture.variances + np.log(2 * np.pi * mixture.variances), 2) / 2
    own = np.arange(len(mixture.weights)) // mixture.size == groups[:, None]
    return np.where(own, logs + np.log(mixture.weights), -np.inf)


@pytest.mark.parametrize(
    ("groups", "size", "shift"), [(1, 12, 0), (5, 12, 0), (1, 12, 1000), (1, 70, 0)]
)
def test_statistics_equal_the_plain_formula(groups, size, shift):
    mixture, frames, labels = make(groups, size, shift=shift)
    weights = np.random.default_rng(1).random(len(frames))
    logs = densities(mixture, frames, labels)
    logs[logs < logs.max(axis=1, keepdims=True) - BEAM] = -np.inf
    shares, error = softmax(logs, axis=1) * weights[:, None], frames[:, None] - mixture.means
    found = mixture.statistics(frames, labels, weights=weights)
    np.testing.assert_allclose(found.counts, shares.sum(axis=0), rtol=1e-4)
    np.testing.assert_allclose(found.sums, np.einsum("tc,tcd->cd", shares, error), atol=0.2)
    np.testing.assert_allclose(found.squares, np.einsum("tc,tcd->cd", shares, error**2), rtol=5e-3)
    assert found.log_likelihood == pytest.approx(weights @ logsumexp(logs, axis=1), rel=1e-5)


def test_the_log_likelihood_equals_the_plain_formula():
    mixture, frames, labels = make()
    expected = logsumexp(densities(mixture, frames, labels), axis=1).sum()
    assert mixture.log_likelihood(frames) == pytest.approx(expected, rel=1e-6)


def test_statistics_of_parts_add_up_to_those_of_the_whole():
    mixture, frames, _ = make()
    parts = [mixture.statistics(part) for part in (frames[:777], frames[:0], frames[777:])]
    total, whole = parts[0] + parts[1] + parts[2], mixture.statistics(frames)
    np.testing.assert_allclose(total.squares, whole.squares, rtol=1e-4)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_one_em_pass_equals_that_of_scikit_learn():
    mixture, frames, _ = make()
    theirs = GaussianMixture(
        12,
        covariance_type="diag",
        max_iter=1,
        reg_covar=0,
        init_params="random_from_data",
        weights_init=mixture.weights,
        means_init=mixture.means,
        precisions_init=1 / mixture.variances,
    ).fit(frames.astype(float))
    ours = estimate(mixture, mixture.statistics(frames), np.zeros(7))
    # What the beam leaves out is the whole difference.
    np.testing.assert_allclose(ours.weights, theirs.weights_, rtol=2e-3)
    np.testing.assert_allclose(ours.means, theirs.means_, atol=5e-3)
    np.testing.assert_allclose(ours.variances, theirs.covariances_, rtol=1e-2)


@pytest.mark.parametrize(("groups", "size"), [(1, 1), (1, 65), (1, 200), (1, 512), (3, 12), (3, 4)])
def test_top_components_are_the_best_in_order(groups, size):
    mixture, frames, labels = make(groups, size, count=600)
    logs = densities(mixture, frames, labels)
    components, values = mixture.top(frames, labels, count=5)
    best = -np.sort(-logs, axis=1)[:, : min(5, size)]
    np.testing.assert_allclose(values, best, atol=1e-4)
    np.testing.assert_allclose(np.take_along_axis(logs, components, axis=1), best, atol=1e-4)


def test_splitting_finds_separate_clusters():
    rng = np.random.default_rng(0)
    centres = np.array([[0, 0], [10, 1], [-1, 12], [13, 14]])
    frames = np.repeat(centres, 500, axis=0) + rng.normal(size=(2000, 2))
    settings = MixtureSettings(size=4, passes=15)
    mixture = train_mixture(lambda m: m.statistics(frames), dimensions=2, settings=settings)
    assert np.linalg.norm(centres[:, None] - mixture.means, axis=2).min(axis=1).max() < 0.2
    np.testing.assert_allclose(mixture.variances, 1, atol=0.2)


def test_variances_of_repeated_values_stop_at_the_floor():
    frames = np.repeat([[1.0], [9.0]], 300, axis=0)
    settings = MixtureSettings(size=2, passes=10, floor=0.01)
    mixture = train_mixture(lambda m: m.statistics(frames), dimensions=1, settings=settings)
    np.testing.assert_allclose(mixture.variances, 0.16, rtol=1e-4)


def test_an_empty_component_is_replaced_by_half_of_the_heaviest():
    frames = np.random.default_rng(0).normal(size=(400, 1))
    mixture = Mixture(np.array([0.5, 0.5]), np.array([[0.0], [500.0]]), np.ones((2, 1)))
    statistics = mixture.statistics(frames)
    repaired = split(
        estimate(mixture, statistics, np.zeros(1)), statistics.counts, 2, least_count=9
    )
    np.testing.assert_allclose(repaired.weights, 0.5)
    assert 0.2 < abs(repaired.means[0, 0] - repaired.means[1, 0]) < 2


def test_groups_grow_only_as_far_as_their_data_allow():
    frames, labels = np.random.default_rng(0).normal(size=(1010, 2)), np.repeat([0, 1], [1000, 10])
    mixture = train_mixture(
        lambda m: m.statistics(frames, labels), dimensions=2, groups=3, settings=MixtureSettings(8)
    )
    assert list((mixture.weights.reshape(3, 8) > 0).sum(axis=1)) == [8, 1, 1]


def test_map_moves_a_mean_halfway_at_the_relevance_factor():
    mixture = Mixture(np.ones(1), np.array([[1.0]]), np.array([[4.0]]))
    offsets = map_offsets(Moments.of(mixture, np.full((16, 1), 5.0)), relevance=16)
    assert mixture.means + offsets * mixture.deviations == pytest.approx(3.0)


@pytest.mark.parametrize(("groups", "top"), [(1, 12), (1, 3), (4, 3)])
def test_equation_1_equals_the_plain_formula_on_the_selected_components(groups, top):
    mixture, frames, labels = make(groups, count=1500)
    offsets = np.random.default_rng(1).normal(0, 0.3, (11, *mixture.means.shape))
    selection = Selection.of(mixture, frames, labels, top=top)

    def likelihoods(offset):
        logs = densities(mixture, frames, labels, mixture.means + offset * mixture.deviations)
        return logsumexp(np.take_along_axis(logs, selection.components, axis=1), axis=1)

    plain = [np.bincount(labels, likelihoods(offset) - likelihoods(0)) for offset in offsets]
    fast = log_likelihood_ratios(mixture, selection, stack_models(offsets))
    np.testing.assert_allclose(fast.T, plain, rtol=1e-4, atol=1e-2)


def test_principal_directions_match_a_full_eigendecomposition():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(500, 4)) @ rng.normal(size=(4, 90)) + rng.normal(0, 0.1, (500, 90))
    covariance = (rows.T @ rows / 500).astype(np.float32)
    found = principal_directions(lambda basis: basis @ covariance, dimensions=90, rank=4)
    values, vectors = np.linalg.eigh(covariance)
    expected = vectors[:, -4:] * values[-4:] @ vectors[:, -4:].T
    np.testing.assert_allclose(found.T @ found, expected, atol=1e-3)


def test_eigenchannel_adaptation_follows_the_channel_and_nothing_else():
    directions = np.array([[1, 0, 1, 0]], np.float32)
    heard = np.array([[2.0, 5.0], [2.0, 5.0]], np.float32)
    moments = Moments(np.full(2, 4.5, np.float32), 4.5 * heard)
    adapted = Eigenchannels(directions).adapt(np.zeros((1, 2, 2), np.float32), moments)
    np.testing.assert_allclose(adapted[0], [[1.8, 0], [1.8, 0]], atol=1e-6)  # x = 18 / (1 + 9)
