import numpy as np
import pytest
from melodies import GivenPhones, hum
from voices import analyse

from earwitness.parallel.dataset import Dataset
from earwitness.units.syllables import VALLEY_SYLLABLES, SyllableSettings


@pytest.mark.parametrize(
    ("phones", "expected"),
    [
        ("s t aa t iy", [("aa", 0, 30), ("iy", 30, 50)]),
        ("s aa t s . t iy t", [("aa", 0, 40), ("iy", 50, 80)]),
        ("aa iy", [("aa", 0, 10), ("iy", 10, 20)]),
        ("s . aa . s t . iy . t", [("aa", 20, 30), ("iy", 70, 80)]),
        ("s t", []),
        ("", []),
    ],
)
def test_a_syllable_is_consonants_then_a_vowel_and_spans_no_pause(phones, expected):
    segmenter = SyllableSettings(GivenPhones(text=phones)).train(Dataset.of([]))
    syllables = hum()[segmenter]
    names = [segmenter.names[label] for label in syllables.labels]
    assert list(zip(names, syllables.starts, syllables.ends, strict=True)) == expected


@pytest.mark.parametrize("rate", [8000, 16000])
def test_without_phones_syllables_meet_at_the_energy_valleys(rate):
    syllables = hum(rate=rate)[SyllableSettings().train(Dataset.of([]))]
    np.testing.assert_allclose(syllables.starts, 50 + 25 * np.arange(8), atol=3)
    np.testing.assert_array_equal(syllables.starts[1:], syllables.ends[:-1])


@pytest.mark.parametrize("length", [0, 24000])
def test_bursts_of_noise_are_no_syllables(length):
    noise = np.random.default_rng(0).normal(size=length) * (np.arange(length) % 4000 < 2000)
    assert len(analyse(lambda: noise, 8000)[VALLEY_SYLLABLES].labels) == 0
