from dataclasses import replace

import numpy as np
import pytest

from earwitness.base.stored import deserialise, serialise
from earwitness.evaluation.metrics import measure
from earwitness.fusion.evidence import Development, Evidence
from earwitness.fusion.fusion import train_fusion

SAME = np.log(9.9)


def simulate(seed, count=12_000):
    """A voice raises both kinds of likeness. A foreign setting raises the broad kind far more."""
    rng = np.random.default_rng(seed)
    same, foreign = rng.random((2, count)) < [[0.3], [0.4]]
    enrolled = rng.integers(400, size=count)
    speakers = np.stack([enrolled, np.where(same, enrolled, 400 + enrolled % 97)], axis=1)
    likeness = rng.normal(size=(count, 2)) + 5.0 * same[:, None] + np.outer(foreign, [6, 1.5])
    evidence = Evidence({"a": likeness.mean(axis=1)}, np.ones((count, 6)), {}, {"a": likeness})
    return Development(evidence, speakers, enrolled % 3, np.ones(count), foreign, 2000)


@pytest.fixture(scope="module")
def fusion():
    return deserialise(serialise(train_fusion(simulate(0), ("a",), "logistic")))


def test_impostors_who_share_a_setting_are_no_longer_the_same(fusion):
    trials = simulate(1)
    impostors, targets = trials.foreign & ~trials.is_target, ~trials.foreign & trials.is_target
    assert np.mean(fusion.unguarded(trials.evidence)[impostors] >= SAME) > 0.5
    assert np.mean(fusion.llr(trials.evidence)[impostors] >= SAME) < 0.01
    # They lie 3.64 deviations from those impostors, so the true ratio accepts 88% of them.
    assert np.mean(fusion.llr(trials.evidence)[targets] >= SAME) == pytest.approx(0.88, abs=0.03)


def test_the_guard_only_weakens_support_for_one_speaker(fusion):
    trials = simulate(1)
    before, after = fusion.unguarded(trials.evidence), fusion.unbounded(trials.evidence)
    assert np.all(after <= before)
    assert np.all(after[before > 0] > 0)
    np.testing.assert_array_equal(after[before <= 0], before[before <= 0])
    familiar = ~trials.foreign
    old, new = (measure(llr[familiar], trials.is_target[familiar]).eer for llr in (before, after))
    assert new <= old + 0.001


def test_contributions_shrink_with_the_guarded_ratio(fusion):
    evidence = simulate(1).evidence
    share = fusion.contributions(evidence)["a"]
    assert np.abs(share - fusion.unbounded(evidence)).mean() < 0.5


def test_false_accept_rates_count_the_foreign_impostors(fusion):
    trials = simulate(1)
    accepted = fusion.llr(trials.evidence)[~trials.is_target] >= fusion.threshold(0.05)
    assert accepted.mean() == pytest.approx(0.05, abs=0.01)


def test_there_is_no_guard_without_foreign_trials_or_likeness():
    trials = simulate(0, 2000)
    assert train_fusion(trials.rows(~trials.foreign), ("a",), "logistic").guard is None
    blind = replace(trials, evidence=replace(trials.evidence, likeness={}))
    assert train_fusion(blind, ("a",), "logistic").guard is None
