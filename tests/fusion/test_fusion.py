from dataclasses import replace

import numpy as np
import pytest
from sklearn.svm import SVC

from earwitness.evaluation.metrics import measure
from earwitness.features.quality import Quality
from earwitness.fusion import svm as svm_module
from earwitness.fusion.bounds import supported_bounds
from earwitness.fusion.evidence import Development, Evidence, conditions
from earwitness.fusion.fusion import cross_validate, train_fusion

SYSTEMS = ("a", "b", "noise")


def simulate(seed, count=12_000):
    """Two systems whose true ratio is known, and whose worth grows with the speech."""
    rng = np.random.default_rng(seed)
    speakers = rng.integers(400, size=(count, 2))
    same = rng.random(count) < 0.3
    speakers[:, 1] = np.where(
        same, speakers[:, 0], (speakers[:, 0] + 1 + speakers[:, 1] % 99) % 400
    )
    table = np.zeros((count, 6))
    table[:, 0] = rng.uniform(0, 3, count)
    separation = np.exp(table[:, 0] / 2 - 0.5)
    a, b = (rng.normal(np.where(same, 0.5, -0.5) * separation * worth) for worth in (1, 0.5))
    evidence = Evidence({"a": 10 * a + 3, "b": b, "noise": rng.normal(size=count)}, table)
    return Development(evidence, speakers, speakers[:, 0] % 3, np.ones(count), 3000), separation * (
        a + b / 2
    )


def test_logistic_fusion_recovers_the_true_ratio_in_every_condition():
    fusion, (trials, truth) = train_fusion(simulate(0)[0], SYSTEMS, "logistic"), simulate(1)
    assert np.abs(fusion.unbounded(trials.evidence) - truth).mean() < 0.15
    shares = fusion.contributions(trials.evidence)
    assert shares["a"].std() > 2 * shares["b"].std() > 10 * shares["noise"].std()


def test_less_speech_than_training_saw_pulls_the_ratio_towards_one():
    fusion = train_fusion(simulate(0)[0], SYSTEMS, "logistic")
    table = np.zeros((4, 6))
    table[:, 0] = [3, 1.5, 0, -2]
    llr = fusion.unbounded(Evidence(dict.fromkeys(SYSTEMS, np.full(4, 4.0)), table))
    assert np.all(np.diff(llr) < 0)
    assert 0 < llr[-1] < llr[-2] / 2


def test_svm_fusion_is_calibrated_on_new_trials():
    fusion, (trials, truth) = train_fusion(simulate(0, 3000)[0], SYSTEMS, "svm"), simulate(1)
    ours, best = (measure(llr, trials.is_target) for llr in (fusion.llr(trials.evidence), truth))
    assert ours.cllr < ours.min_cllr + 0.03
    assert ours.eer < best.eer + 0.03


def test_the_stored_svm_scores_as_scikit_learn_does(monkeypatch):
    machines, fit = [], SVC.fit
    monkeypatch.setattr(SVC, "fit", lambda self, *a, **k: machines.append(fit(self, *a, **k)))
    trials = simulate(0, 1500)[0]
    stored, scores = svm_module.train_svm(trials, SYSTEMS), trials.evidence.table(SYSTEMS)
    inputs = stored.scale.apply(np.hstack([scores, trials.evidence.conditions[:, :2]]))
    expected = machines[0].decision_function(inputs) - machines[0].intercept_
    np.testing.assert_allclose(
        stored.score(scores, trials.evidence.conditions), expected, atol=1e-8
    )


def test_the_svm_weighs_a_score_by_its_worth():
    trials = simulate(0, 1500)[0]
    scale = svm_module.train_svm(trials, SYSTEMS).scale
    inputs = np.hstack([trials.evidence.table(SYSTEMS), trials.evidence.conditions[:, :2]])
    a, b, noise = scale.apply(inputs).std(axis=0)[:3]
    assert a > 1.5 * b > 4 * noise > 0


def test_separable_trials_give_bounds_set_by_their_number():
    low, high = supported_bounds(
        np.full(500, 30.0), np.full(500, -30.0), target_count=49, nontarget_count=999
    )
    # One misleading trial of each kind: 1/50 + θ/1000 ≤ min(1, θ).
    assert np.exp([low, high]) == pytest.approx([1 / 50, 980], rel=0.025)


def test_ratios_stay_within_their_bounds_and_thresholds_give_their_rate():
    fusion, trials = train_fusion(simulate(0)[0], SYSTEMS, "logistic"), simulate(1)[0]
    wild = Evidence(dict.fromkeys(SYSTEMS, np.array([-1e4, 1e4])), np.full((2, 6), 9.0))
    assert tuple(fusion.llr(wild)) == fusion.bounds
    accepted = fusion.llr(trials.evidence)[~trials.is_target] >= fusion.threshold(0.05)
    assert accepted.mean() == pytest.approx(0.05, abs=0.01)


def test_bounds_and_error_rates_come_from_fusions_that_never_saw_their_trials():
    # Forty scores of pure noise, which a regression can fit to so few trials.
    trials, rng = simulate(0, 150)[0], np.random.default_rng(0)
    noise = {str(number): rng.normal(size=150) for number in range(40)}
    trials = replace(trials, evidence=replace(trials.evidence, scores=noise))
    fusion, same = train_fusion(trials, tuple(noise), "logistic"), trials.is_target
    assert measure(fusion.unbounded(trials.evidence), same).eer < 0.3
    held = np.empty(150)
    for fold in range(3):
        others = train_fusion(trials.rows(trials.folds != fold), tuple(noise), "logistic")
        held[trials.folds == fold] = others.unbounded(trials.evidence)[trials.folds == fold]
    for quantiles, kind in (fusion.validation.targets, same), (fusion.validation.nontargets, ~same):
        np.testing.assert_allclose(np.unique(quantiles), np.sort(held[kind]), rtol=1e-4, atol=1e-5)
    assert fusion.bounds == (0, 0)
    assert fusion.guard is None


def test_adapting_mends_a_shift_in_the_scores():
    base, trials = train_fusion(simulate(0)[0], SYSTEMS, "logistic"), simulate(1, 3000)[0]
    trials.evidence.scores["a"] += 20
    after = cross_validate(trials, lambda part: train_fusion(part, SYSTEMS, "logistic", base))
    before, after = (measure(llr, trials.is_target) for llr in (base.llr(trials.evidence), after))
    assert before.cllr - 0.2 > after.cllr < after.min_cllr + 0.03


def test_a_few_trials_take_no_bound_or_false_accept_rate_from_the_base():
    base = train_fusion(simulate(0)[0], SYSTEMS, "logistic")
    own = train_fusion(replace(simulate(1, 60)[0], occasions=15), SYSTEMS, "logistic", base)
    assert base.bounds[0] < own.bounds[0] <= own.bounds[1] < base.bounds[1]
    assert own.least_rate > 10 * base.least_rate
    once = own.inheriting(base)
    for fusion in (once, own.inheriting(once)):
        assert (fusion.bounds, fusion.least_rate) == (base.bounds, base.least_rate)
        assert fusion.threshold(0.3) == own.threshold(0.3) != base.threshold(0.3)
        thresholds = [fusion.threshold(rate) for rate in np.geomspace(base.least_rate, 0.9, 50)]
        assert thresholds == sorted(thresholds, reverse=True)
        assert base.threshold(base.least_rate) <= thresholds[0] < base.bounds[1]
    assert base.inheriting(own).key == base.key


def test_conditions_of_a_pair():
    table = conditions([Quality(30, 25, 8000)], [3], [Quality(10, 40, 3500)] * 2)
    assert table.shape == (1, 2, 6)
    assert table[0, 1] == pytest.approx([np.log(7.5), np.log(30), np.log(3), 25, 40, 3.5])
