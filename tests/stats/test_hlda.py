from itertools import islice

import numpy as np
import pytest
from scipy.linalg import subspace_angles

from earwitness.stats.hlda import Hlda, Scatter


def scatter(vectors, owners, classes):
    return Scatter.of(vectors, owners[:, None], np.ones((len(owners), 1)), classes=classes)


def planted(seed, count=40000):
    """Classes differ in one hidden dimension by mean, and in another by variance alone."""
    rng = np.random.default_rng(seed)
    owners, hidden = rng.integers(0, 8, count), rng.normal(size=(count, 5))
    hidden[:, 0] += 0.5 * owners
    hidden[:, 1] *= np.where(owners % 2, 3, 0.5)
    hidden[:, 1] += 0.05 * (owners % 3)
    mixing = rng.normal(size=(5, 5))
    return hidden @ mixing, owners, np.linalg.inv(mixing)[:, :2]


def test_scatter_is_the_weighted_sum_of_products_and_adds():
    rng = np.random.default_rng(0)
    vectors, shares = rng.normal(size=(30, 3)), rng.dirichlet([1, 1], 30)
    owners, extended = np.tile([2, 0], (30, 1)), np.column_stack([np.ones(30), vectors])
    first, second = (
        Scatter.of(vectors[rows], owners[rows], shares[rows], classes=3)
        for rows in (slice(10), slice(10, None))
    )
    expected = np.einsum("tk,ti,tj->kij", shares, extended, extended)
    np.testing.assert_allclose((first + second).sums[[2, 0]], expected)


def objective(hlda, matrix):
    """The log-likelihood of a vector, less a constant."""
    kept, dropped = matrix[: hlda.kept], matrix[hlda.kept :]
    useful = hlda.weights @ np.log(np.sum(kept @ hlda.within * kept, axis=2)).sum(axis=1)
    nuisance = np.log(np.sum(dropped @ hlda.total * dropped, axis=1)).sum()
    return np.linalg.slogdet(matrix)[1] - (useful + nuisance) / 2


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kept", [1, 3, 5])
def test_the_objective_never_falls(seed, kept):
    vectors, owners, _ = planted(seed, 300)
    hlda = Hlda(scatter(vectors, owners, 8), kept)
    values = [objective(hlda, matrix) for matrix in islice(hlda.sweeps(), 30)]
    assert np.diff(values).min() > -1e-10
    assert values[-1] > values[0]


@pytest.mark.parametrize("seed", range(3))
def test_a_planted_subspace_is_recovered_where_lda_misses_it(seed):
    vectors, owners, truth = planted(seed)
    hlda = Hlda(scatter(vectors, owners, 8), 2)
    whitened = np.linalg.cholesky(np.cov(vectors.T)).T
    lda, found = (
        np.degrees(subspace_angles(whitened @ hlda.projection(sweeps), whitened @ truth).max())
        for sweeps in (0, 40)
    )
    assert found < 2 < 10 < lda


def test_empty_classes_lone_vectors_and_constant_features_give_a_finite_projection():
    vectors = np.random.default_rng(0).normal(size=(6, 8))
    vectors[:, 3] = 7
    projection = Hlda(scatter(vectors, np.array([0, 0, 0, 2, 2, 5]), 9), 20).projection()
    assert projection.shape == (8, 8)
    assert np.isfinite(projection).all()
