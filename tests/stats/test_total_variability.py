import numpy as np
import pytest
from scipy.linalg import subspace_angles

from earwitness.stats.byte_matrix import ByteMatrix
from earwitness.stats.total_variability import TotalVariability


def simulate(recordings=300, components=6, dimensions=4, rank=3):
    rng = np.random.default_rng(0)
    matrix = rng.normal(0, 0.5, (rank, components * dimensions))
    counts = rng.uniform(1, 30, (recordings, components))
    weights = np.repeat(counts, dimensions, axis=1)
    sums = rng.normal(weights * (rng.normal(size=(recordings, rank)) @ matrix), np.sqrt(weights))
    return matrix.astype("f4"), counts.astype("f4"), sums.astype("f4"), weights


def test_ivectors_equal_the_plain_formula():
    matrix, counts, sums, weights = simulate()
    plain = [
        np.linalg.solve(np.eye(3) + (matrix * n) @ matrix.T, matrix @ f)
        for n, f in zip(weights, sums, strict=True)
    ]
    np.testing.assert_allclose(TotalVariability(matrix, 6).extract(counts, sums), plain, atol=1e-4)


def test_the_e_step_equals_the_plain_formula_at_a_high_rank():
    matrix, counts, sums, weights = simulate(20, dimensions=30, rank=101)
    expected = np.zeros((101, 101))
    for n, f in zip(weights, sums, strict=True):
        covariance = np.linalg.inv(np.eye(101) + (matrix * n) @ matrix.T)
        expected += covariance + np.outer(*[covariance @ matrix @ f] * 2)
    found = TotalVariability(matrix, 6).statistics(counts, sums).prior
    np.testing.assert_allclose(found, expected[np.triu_indices(101)], atol=2e-3)


def test_em_on_added_statistics_recovers_a_planted_subspace():
    matrix, counts, sums, _ = simulate()
    model = TotalVariability(np.random.default_rng(1).normal(size=matrix.shape).astype("f4"), 6)
    for _ in range(8):
        parts = model.statistics(counts[:99], sums[:99]), model.statistics(counts[99:], sums[99:])
        model = model.estimate(parts[0] + parts[1])
    assert subspace_angles(model.matrix.T, matrix.T).max() < 0.1
    np.testing.assert_allclose(np.cov(model.extract(counts, sums).T), np.eye(3), atol=0.1)


def test_quantising_loses_about_one_percent():
    matrix = np.random.default_rng(0).normal(size=(3, 5000)) * [[1e-4], [50], [0]]
    errors = np.linalg.norm(ByteMatrix.of(matrix).values - matrix, axis=1)
    assert np.all(errors <= 0.012 * np.linalg.norm(matrix, axis=1))


@pytest.mark.parametrize(("coarse", "error"), [(False, 0.012), (True, 0.2)])
@pytest.mark.parametrize("columns", [1, 500, 501])
def test_products_of_a_quantised_matrix_equal_those_of_its_values(coarse, error, columns):
    rng = np.random.default_rng(0)
    matrix, vector, weights = (rng.normal(size=shape) for shape in ((9, columns), columns, 9))
    stored = ByteMatrix.of(matrix, coarse=coarse)
    assert np.linalg.norm(stored.values - matrix) <= error * np.linalg.norm(matrix)
    assert stored.packed.nbytes == 9 * ((columns + 1) // 2 if coarse else columns)
    np.testing.assert_allclose(stored.times(vector), stored.values @ vector, atol=1e-4)
    np.testing.assert_allclose(stored.combine(weights), weights @ stored.values, atol=1e-4)
