from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from earwitness import Signal
from earwitness.audio.held import cut
from earwitness.audio.source import merge_spans
from earwitness.audio.spans import from_joined, intersect, to_joined
from earwitness.fusion.evidence import Evidence
from earwitness.model.voice_pairs import VoicePairs
from earwitness.stats.vbx import posteriors, vbx
from earwitness.voices.clustering import link
from earwitness.voices.diarizer import DIARIZER
from earwitness.voices.distinction import Groups
from earwitness.voices.overlap import Window, refine
from earwitness.voices.segments import Segments

SPANS = st.lists(st.tuples(st.integers(0, 40), st.integers(1, 9)), min_size=1, max_size=5).map(
    lambda pairs: merge_spans((start, start + length) for start, length in pairs)
)


def test_forward_backward_equals_the_sum_over_all_paths():
    rng = np.random.default_rng(0)
    fit, prior, changes = rng.normal(0, 2, (5, 3)), rng.dirichlet([2] * 3), rng.random(5)
    expected = np.zeros((5, 3))
    for path in product(range(3), repeat=5):
        moves = [
            (1 - change) * (a == b) + change * prior[b]
            for a, b, change in zip(path, path[1:], changes[1:], strict=False)
        ]
        expected[range(5), path] += (
            prior[path[0]] * np.prod(moves) * np.exp(fit[range(5), path].sum())
        )
    assert posteriors(fit, prior, changes) == pytest.approx(expected / expected[0].sum())


def test_a_round_of_vbx_is_the_expected_likelihood_under_each_speakers_posterior():
    rng = np.random.default_rng(0)
    vectors, between, labels = rng.normal(size=(6, 4)), rng.uniform(1, 3, 4), np.arange(6) % 2
    expected = np.empty((6, 2))
    for speaker in range(2):
        variance = 1 / (1 / between + 3)
        mean = variance * vectors[labels == speaker].sum(axis=0)
        expected[:, speaker] = multivariate_normal(mean).pdf(vectors) * np.exp(-variance.sum() / 2)
    settings = {"acoustic": 1, "regularising": 1, "rounds": 1, "between": between}
    found = vbx(vectors, labels, weights=np.ones(6), changes=np.ones(6), **settings)
    assert found == pytest.approx(expected / expected.sum(axis=1, keepdims=True))


def made_segments(people, seed=0):
    """Segments of 1.2 s, each near the point of the person who is named for it."""
    rng, points = np.random.default_rng(seed), np.random.default_rng(9).normal(size=(20, 213))
    drawn = points[people] + rng.normal(size=(len(people), 213))
    vectors = drawn[:, 21:] / np.linalg.norm(drawn[:, 21:], axis=1, keepdims=True)
    starts = 150 * np.arange(len(people))
    return Segments(np.column_stack([starts, starts + 120]), drawn[:, :21], (vectors,))


def alike(labels, people):
    return np.array_equal(np.equal.outer(labels, labels), np.equal.outer(people, people))


@pytest.mark.parametrize("count", [1, 2, 5, 11])
def test_clustering_finds_how_many_people_there_are(count):
    people = np.tile(np.repeat(np.arange(count), 6), 3)
    assert alike(DIARIZER.clustering.group(made_segments(people), DIARIZER.built_in), people)


@pytest.mark.parametrize("asked", [2, 3, 4])
def test_clustering_gives_the_number_that_is_asked_for(asked):
    segments = made_segments(np.repeat([0, 1, 2], 10))
    assert DIARIZER.clustering.group(segments, DIARIZER.built_in, asked, asked).max() + 1 == asked


def test_linking_unites_one_persons_groups_but_never_those_that_must_stay_apart():
    people = np.array([0, 1, 1, 2, 0, 2])
    groups = Groups.of(made_segments(np.repeat(people, 8)), np.repeat(np.arange(6), 8))
    apart = np.zeros((6, 6), bool)
    assert alike(link(groups, DIARIZER.built_in, apart, None), people)
    apart[1, 2] = apart[2, 1] = True
    assert alike(link(groups, DIARIZER.built_in, apart, None), np.array([0, 1, 3, 2, 0, 2]))


def test_the_segmentation_network_adds_overlap_and_speech_under_the_right_names():
    active = np.zeros((3, 1000), bool)
    active[2, :400], active[0, 400:800], active[1, 950:] = True, True, True
    heard = np.repeat([2, 6, 3, 0, 1], [350, 100, 400, 100, 50])  # 6 is its second with its third
    found = refine(active, [Window(70, np.eye(7)[heard])], 70)
    assert [np.flatnonzero(each)[[0, -1]].tolist() for each in found] == [
        [350, 849],
        [950, 999],
        [0, 449],
    ]


@given(SPANS, SPANS)
def test_times_go_to_joined_audio_and_back(spans, line):
    assert from_joined(to_joined(spans, line), line) == intersect(spans, line)


def test_a_cut_of_a_cut_goes_by_the_files_times():
    whole = Signal(np.arange(80_000.0), 8000)
    part = cut(cut(whole, ((1, 3), (5, 9))), ((2, 6),))
    assert part.spans == ((2, 3), (5, 6))
    assert np.array_equal(part.samples, np.r_[16_000:24_000, 40_000:48_000])


def test_trials_become_pairs_of_voices_and_one_ratio_each_again():
    models, tests = [[["a"]], [["b1"], ["b2"]], []], [["x"], ["y1", "y2", "y3"]]
    trials = np.array([0, 0, 1, 1, 2]), np.array([0, 1, 0, 1, 0])
    pairs = VoicePairs.of(models, tests, trials)
    met = [
        (*pairs.enrolments[r], pairs.tests[c])
        for r, c in zip(pairs.rows, pairs.columns, strict=True)
    ]
    assert met == [
        *[("a", test) for test in ("x", "y1", "y2", "y3")],
        *[("b1", "x"), ("b2", "x"), (None,), (None,)],
    ]
    ratios = np.array([2, 1, 7, 4, 6, 2, np.nan, np.nan])
    llr, evidence = pairs.by_trial(np.log(ratios), Evidence({"own": ratios}, np.zeros((8, 6))))
    assert np.exp(llr) == pytest.approx([2, 4, 4, np.nan, np.nan], nan_ok=True)
    assert evidence.scores["own"][:3].tolist() == [2, 7, 6]
    assert pairs.crowded == 1
