"""Calibrating and fusing other systems."""

import json

import numpy as np
import pytest
from evaluation.simulated import simulate

import earwitness
from earwitness import Embeddings, Scores, Trials
from earwitness.fusion.linear import deal_folds, out_of_fold, train_linear

KEY, LLRS = simulate()
NOISE = np.random.default_rng(0).normal(size=(48, 16))
VECTORS = NOISE + 0.8 * np.random.default_rng(1).normal(size=(12, 16)).repeat(4, axis=0)


@pytest.mark.parametrize("prior", [0.5, 0.01])
def test_gaussian_scores_get_their_true_ratios(prior):
    """A score s of unit variance about ±d has the log-likelihood ratio 2ds."""
    same = np.arange(60_000) < 20_000
    scores = np.random.default_rng(0).normal(size=(len(same), 2))
    scores += np.outer(np.where(same, 1, -1), [1, 0.5])
    fitted = train_linear(scores * [100, -0.01] + [7, 0], same, prior)
    assert fitted.weights == pytest.approx([0.02, -100], rel=0.04)
    assert fitted.offset == pytest.approx(-0.14, abs=0.03)


def test_scores_without_errors_or_without_variety_give_finite_ratios():
    scores = np.c_[KEY.is_target + LLRS / 100, np.ones(len(KEY))]
    llr = train_linear(scores, KEY.is_target, 0.5).llr(scores)
    assert np.array_equal(llr > 0, KEY.is_target)
    assert np.abs(llr).max() < 15


def test_a_trial_learns_nothing_from_either_of_its_speakers():
    speakers = np.c_[KEY.model_index, KEY.test_index] // 4
    folds = deal_folds(speakers, KEY.is_target, 5)
    before = out_of_fold(LLRS[:, None], KEY.is_target, folds, 0.5)
    for trial in (0, 5, 700):
        touched = np.isin(speakers, speakers[trial]).any(axis=1) & (np.arange(len(KEY)) != trial)
        after = out_of_fold(np.where(touched, -LLRS, LLRS)[:, None], KEY.is_target, folds, 0.5)
        assert after[trial] == pytest.approx(before[trial])
        assert not np.allclose(after[~touched], before[~touched])


def test_scores_and_embeddings_fuse_to_better_than_either(run, tmp_path):
    key, raw, vectors, out = (tmp_path / name for name in ("key", "raw", "x.ark", "fused.tsv"))
    earwitness.write_trials(KEY, key)
    earwitness.write_scores(Scores(KEY, {"score": 50 - LLRS / 9}), raw, "kaldi")
    Embeddings(KEY.models, VECTORS).save(vectors)
    command = "fuse", raw, vectors, "--key", key, "-o", out
    status, text, _ = run(*command, "--json")
    result = json.loads(text)
    assert status == 0
    assert result["cllr"] < min(each["cllr"] for each in result["systems"].values()) < 0.6
    assert earwitness.evaluate(out, key, resamples=0).cllr == pytest.approx(result["cllr"], 1e-5)

    status, text, _ = run("evaluate", out, vectors, "--key", key, "--json")
    assert (status, json.loads(text)["differences"]["eer"]["change"] > 0) == (0, True)

    (pairs := tmp_path / "pairs").write_text(" ".join(KEY.pair(7)))
    assert run(*command, "--apply", raw, "--apply", vectors, "--trials", pairs)[0] == 0
    a, b = VECTORS[0], VECTORS[8]
    scores = 50 - LLRS[7] / 9, a @ b / np.linalg.norm(a) / np.linalg.norm(b)
    expected = np.dot([*result["weights"].values()], scores) + result["offset"]
    assert earwitness.read_scores(out).columns["llr"] == pytest.approx([expected], abs=1e-4)
    assert "give one for each" in run(*command, "--apply", raw)[2]
    assert "is also an input" in run("fuse", out, "--key", key, "-o", out)[2]


def test_a_trial_that_one_system_lacks_stays_unscored():
    systems = [Scores(KEY, {"llr": LLRS}), Embeddings(KEY.models[1:], VECTORS[1:])]
    fused = earwitness.fuse(systems)
    for scores in (fused.scores, fused.apply(systems)):
        assert np.array_equal(np.isnan(scores.columns["llr"]), KEY.model_index == 0)


def test_too_few_speakers_and_values_out_of_range_are_refused():
    few, scores = simulate(speakers=3)
    with pytest.raises(earwitness.EarwitnessError, match="too few speakers"):
        earwitness.fuse(Scores(few, {"llr": scores}))
    for option, value in (("folds", 2), ("prior", 1), ("prior", np.nan)):
        with pytest.raises(earwitness.EarwitnessError) as caught:
            earwitness.fuse(Scores(KEY, {"llr": LLRS}), **{option: value})
        assert caught.value.option == option


def test_embeddings_are_scored_by_cosine_with_pooled_models():
    vectors = Embeddings(
        ("a1", "a2", "x", "y", "silent"), [[9, 0], [0, 1], [1, 1], [-1, 0], [0, 0]]
    )
    key = Trials.of([("ann", "x.wav"), ("ann", "y"), ("ann", "silent"), ("bob", "x")], [1, 0, 0, 0])
    result = earwitness.evaluate(vectors, key, enrollments={"ann": ["a1", "a2", "lost"]})
    assert result.scores["cosine"] == pytest.approx([1, -(0.5**0.5), np.nan, np.nan], nan_ok=True)
    with pytest.raises(earwitness.EarwitnessError, match="'ann' has none"):
        earwitness.evaluate(vectors, key)
