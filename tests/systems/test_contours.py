import numpy as np
import pytest
import scipy.fft
from melodies import GivenPhones, hum

from earwitness.features.pitch import to_semitones
from earwitness.systems.papers.contours import POINTS, Contours, fit_curves
from earwitness.units.syllables import VALLEY_SYLLABLES, syllabifier

VALUES = np.random.default_rng(0).normal(size=(4, POINTS))


def test_dct_coefficients_are_scipys():
    expected = scipy.fft.dct(VALUES)[:, :6] / POINTS / [2, 1, 1, 1, 1, 1]
    np.testing.assert_allclose(fit_curves(VALUES, "dct"), expected)


def test_polynomial_coefficients_are_numpys():
    expected = np.polynomial.polynomial.polyfit(np.linspace(-1, 1, POINTS), VALUES.T, 5).T
    np.testing.assert_allclose(fit_curves(VALUES, "polynomial"), expected)


def test_a_glide_gives_each_syllable_its_height_slope_duration_and_deltas():
    values = hum(100, 200)[Contours(VALLEY_SYLLABLES, "polynomial", deltas=True)].values
    heights = to_semitones(np.array(100)) + 1.5 * (np.arange(8) + 0.5)
    np.testing.assert_allclose(values[:, 0], heights, atol=0.1)
    np.testing.assert_allclose(values[2:-2, 1], 0.72, atol=0.1)
    np.testing.assert_allclose(np.exp(values[2:-2, 12]), 25, atol=1.01)
    np.testing.assert_allclose(values[2:-2, 13], 1.5, atol=0.05)


@pytest.mark.parametrize(
    ("duration", "deltas", "width"), [(False, False, 12), (True, False, 13), (True, True, 26)]
)
@pytest.mark.parametrize(("phones", "count"), [("", 0), ("s aa", 0), ("s aa . . . . t iy", 1)])
def test_unvoiced_syllables_give_no_vector(duration, deltas, width, phones, count):
    stream = Contours(syllabifier(GivenPhones(text=phones)), "dct", duration, deltas)
    assert hum()[stream].values.shape == (count, width)
