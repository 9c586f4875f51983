import math
from dataclasses import replace

import numpy as np
import pytest

from earwitness.fusion.caution import Caution
from earwitness.fusion.evidence import Development, Evidence
from earwitness.fusion.fusion import fit_fusion

RNG = np.random.default_rng(0)
COUNT = 12_000
TARGET, FOLDS = np.arange(COUNT) % 2 == 0, np.arange(COUNT) // 2 % 3


def trials(scores=None, likeness=None):
    evidence = Evidence(scores or {}, np.ones((COUNT, 6)), {}, likeness or {})
    speakers = np.stack([np.zeros(COUNT, int), (~TARGET).astype(int)], axis=1)
    return Development(evidence, speakers, FOLDS, np.ones(COUNT), 1000)


def test_the_hardest_fold_sets_each_factor():
    llr = np.where(TARGET, 4, -4) + RNG.normal(0, 2, COUNT) + np.array([0, 4, -5])[FOLDS]
    careful = Caution.fit(llr, trials(), impostors=0.02, targets=0.03).apply(llr)
    same = [np.mean(careful[~TARGET & (f == FOLDS)] > math.log(9.9)) for f in range(3)]
    different = [np.mean(careful[TARGET & (f == FOLDS)] < -math.log(9.9)) for f in range(3)]
    assert same == pytest.approx([0, 0.02, 0], abs=0.001)
    assert different == pytest.approx([0, 0, 0.03], abs=0.001)
    assert np.array_equal(np.argsort(careful), np.argsort(llr))


def test_ratios_that_are_safe_stay_as_they_are():
    llr = np.where(TARGET, 9, -9) + RNG.normal(0, 2, COUNT)
    assert np.array_equal(Caution.fit(llr, trials(), impostors=0.02, targets=0.03).apply(llr), llr)


def test_likeness_that_shows_a_shared_setting_is_taken_out_of_the_score():
    setting = RNG.normal(0, 2, COUNT)
    scores = {"gmm": 3 * TARGET + setting + RNG.normal(0, 1, COUNT)}
    made = trials(scores, {"gmm": setting[:, None]})
    llr = fit_fusion(made, ("gmm",), "logistic").llr(made.evidence)
    assert abs(np.corrcoef(llr[~TARGET], setting[~TARGET])[0, 1]) < 0.1
    assert np.mean((llr > 0) == TARGET) > 0.92  # 0.75 by the score alone


def test_confidence_allows_for_the_luck_of_having_few_speakers():
    people = np.arange(COUNT) // 6 % 40
    made = replace(trials(), speakers=np.stack([people, people + ~TARGET], axis=1))
    llr = np.where(TARGET, 2, -9) + 2 * np.random.default_rng(1).normal(size=40)[people]
    llr += np.random.default_rng(2).normal(0, 2, COUNT)
    plain, sure = (
        Caution.fit(llr, made, impostors=0.02, targets=0.03, confidence=each)
        for each in (None, 0.95)
    )
    assert sure.different < 0.9 * plain.different
    assert sure.same == plain.same
