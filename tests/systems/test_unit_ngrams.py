from math import log

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy_units import ToyUnits, scores, spoken

from earwitness.base.stored import deserialise, serialise
from earwitness.parallel.dataset import Dataset
from earwitness.systems.papers.idiolect import (
    IdiolectSettings,
    background_frequencies,
    speaker_frequencies,
)
from earwitness.systems.papers.language_model import (
    LanguageModelSettings,
    adapt,
    background_probabilities,
    speaker_probabilities,
)

UNSMOOTHED = 1e-9
TEXTS = st.text("abc ", max_size=30)
KINDS = st.sampled_from([IdiolectSettings, LanguageModelSettings])
ORDERS = st.integers(1, 3)


def counts(text, order):
    return spoken(text)[IdiolectSettings(ToyUnits(), order).train(Dataset.of([]))]


def codes(*ngrams):
    return np.array([int(each.translate(str.maketrans("abc", "012")), 4) for each in ngrams])


def scored(settings, background, enrolments, tests):
    data = Dataset.of([spoken(background)])
    system = settings.train(data)
    scorer = deserialise(serialise(system.fit(data)))
    enrolments = [[spoken(text) for text in each.split("|")] for each in enrolments]
    return scores(system, scorer, enrolments, [spoken(text) for text in tests])


def test_equation_3():
    assert background_frequencies(counts("aabc", 1), codes(*"abc")) == pytest.approx(
        [0.5, 0.25, 0.25]
    )


@pytest.mark.parametrize(("smoothing", "expected"), [(0, [1, 3, 0]), (4, [1.5, 2, 0.5])])
def test_equation_4(smoothing, expected):
    prior = np.array([0.5, 0.25, 0.25])
    found = speaker_frequencies([counts("abbb", 1)], codes(*"abc"), prior, smoothing)
    assert found[0] == pytest.approx(np.array(expected) / 4)


def test_equation_5():
    # ab and ba are each half of the background, and 2/3 and 1/3 of the speaker. cc is in neither.
    found = scored(IdiolectSettings(ToyUnits(), 2, UNSMOOTHED), "aba", ["abab"], ["ababab cc"])
    assert found.item() == pytest.approx((3 * log(4 / 3) + 2 * log(2 / 3)) / 5)


def test_equation_6():
    speaker, background = counts("ababac", 2), counts("aabbcca", 2)
    found = speaker_probabilities([speaker], background, codes("aa", "ab", "ac", "ba"), UNSMOOTHED)
    assert found[0] == pytest.approx([0, 2 / 3, 1 / 3, 1], abs=1e-6)


def test_equation_7():
    background = counts("aabac", 2)
    found = background_probabilities(background, codes("ab", "ba", "bb"), UNSMOOTHED)
    assert found == pytest.approx([1 / 3, 1, 0], abs=1e-6)
    # With three extra successors P(a) = (3 + 1) / (5 + 3), which is all there is to know after c.
    found = background_probabilities(background, codes("ba", "ca"), 3)
    assert found == pytest.approx([(1 + 3 / 2) / (1 + 3), 1 / 2])


def test_equation_8_gives_alpha_to_the_background():
    alpha = LanguageModelSettings(ToyUnits(), 2).alpha
    assert adapt(np.array([1.0, 0.0]), np.array([0.5, 0.1]), alpha) == pytest.approx([0.65, 0.07])


def test_equations_9_to_11():
    # a first, b after a, a after b, a after a: 1, 1/2, 1, 1/2 in the background; 1, 1, 1, 0 here.
    settings = LanguageModelSettings(ToyUnits(), 2, UNSMOOTHED)
    speaker, background = 1 * 0.65 * 1 * 0.35, 1 * 0.5 * 1 * 0.5
    found = scored(settings, "aaba", ["abab"], ["abaa"])
    assert found.item() == pytest.approx(log(speaker / background) / 4)


@given(TEXTS, TEXTS, ORDERS)
def test_smoothed_probabilities_add_up_to_one_after_every_history(speaker, background, order):
    speaker, background, every = (
        counts(speaker, order),
        counts(background, order),
        np.arange(4**order),
    )
    for found in (
        background_probabilities(background, every, 2.0),
        speaker_probabilities([speaker], background, every, 2.0),
    ):
        assert found.reshape(-1, 4)[:, :3].sum(axis=1) == pytest.approx(1)


@given(TEXTS, TEXTS, TEXTS, ORDERS)
def test_no_language_model_scores_below_log_alpha(background, speaker, test, order):
    found = scored(LanguageModelSettings(ToyUnits(), order, 0.01), background, [speaker], [test])
    assert found.item() >= log(0.7)


@given(KINDS, ORDERS, TEXTS, TEXTS, TEXTS)
def test_scores_are_finite_independent_and_zero_without_units(kind, order, background, one, other):
    settings = kind(ToyUnits(), order)
    found = scored(settings, background, ["", *[other] * 32, one], ["", one, other])
    assert np.isfinite(found).all()
    assert found[0] == pytest.approx(0)
    assert found[:, 0] == pytest.approx(0)
    assert found[-1, -1] == pytest.approx(scored(settings, background, [one], [other]).item())


@pytest.mark.parametrize("kind", [IdiolectSettings, LanguageModelSettings])
def test_pauses_and_recordings_break_ngrams_alike(kind):
    found = scored(kind(ToyUnits(), 2), "aabbccacba", ["ab ca", "ab|ca", "abca"], ["bcbc"])[:, 0]
    assert found[0] == found[1] < found[2]


@pytest.mark.parametrize("order", [1, 2, 3])
@pytest.mark.parametrize("kind", [IdiolectSettings, LanguageModelSettings])
def test_speakers_are_told_apart_by_their_habits(kind, order):
    rng = np.random.default_rng(0)
    habits = np.eye(3) * 0.25 + 0.25
    background, enrolments, tests = (
        ["".join(rng.choice(list("abc"), 600, p=habit)) for habit in habits] for _ in range(3)
    )
    found = scored(kind(ToyUnits(), order), " ".join(background), enrolments, tests)
    assert np.array_equal(found > 0, np.eye(3, dtype=bool))
