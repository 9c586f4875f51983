import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import norm
from toy_units import ToyUnits, scores, spoken

from earwitness.parallel.dataset import Dataset
from earwitness.systems.papers.duration import DurationSettings


def paced(rng, a, b):
    """Units a and b, whose states last about this many frames beyond their first."""
    return spoken("ab" * 150, 1 + rng.poisson([a, b] * 150))


def trained(recordings, states):
    data = Dataset.of(recordings)
    system = DurationSettings(ToyUnits(), states).train(data)
    return system, system.fit(data)


@pytest.mark.parametrize("states", [False, True])
def test_speakers_are_told_apart_by_which_unit_they_draw_out(states):
    rng = np.random.default_rng(0)
    paces = [([1] * 3, [3] * 3), ([3] * 3, [1] * 3)]
    background, enrolled, tests = ([paced(rng, *pace) for pace in paces] for _ in range(3))
    system, scorer = trained(background, states)
    found = scores(system, scorer, [[each] for each in enrolled], tests)
    assert np.array_equal(found > 0, np.eye(2, dtype=bool))
    assert system.background.means.shape == (3 * 8, 3 if states else 1)


def test_the_score_is_the_mean_log_likelihood_ratio_of_a_unit():
    rng = np.random.default_rng(0)
    system, scorer = trained([paced(rng, [1, 2, 3], [3, 1, 1]) for _ in range(2)], True)
    enrolled, test = paced(rng, [3, 2, 1], [1, 1, 2]), spoken("aba", rng.integers(1, 6, (3, 3)))
    mixture = system.background

    def log_likelihood(means):
        parts = norm.logpdf(system.stream.compute(test).values[:, None], means, mixture.deviations)
        weights = mixture.weights * (np.arange(24) // 8 == test.units.labels[:, None])
        return logsumexp(parts.sum(axis=2), b=weights, axis=1).mean()

    adapted = mixture.means + scorer.enrol([enrolled[system]]) * mixture.deviations
    expected = log_likelihood(adapted) - log_likelihood(mixture.means)
    assert scores(system, scorer, [[enrolled]], [test]).item() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("states", [False, True])
def test_constant_durations_unseen_units_and_silence_score_finitely(states):
    system, scorer = trained([spoken("ab" * 30), spoken("")], states)
    recordings = [spoken(""), spoken("cc", np.array([[1, 1, 3000], [1, 2, 1]]))]
    found = scores(system, scorer, [[each] for each in recordings], recordings)
    assert np.isfinite(found).all()
    assert found.ravel()[:3] == pytest.approx(0, abs=1e-6)
