import math
from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from llreval.pav_rocch import PAV, ROCCH
from llreval.quick_eval import scoreslabels_2_eer_cllr_mincllr

from earwitness.base.errors import EarwitnessError
from earwitness.evaluation.metrics import Metrics, measure
from earwitness.stats.detection import Costs

tied = st.lists(st.integers(-4, 4), min_size=1, max_size=25)


def joined(targets, nontargets):
    scores = np.array([*targets, *nontargets], float)
    return scores, np.arange(len(scores)) < len(targets)


@pytest.mark.parametrize("decimals", [0, 1, 12])
@pytest.mark.parametrize("costs", [Costs(), Costs(0.05, 1, 1), Costs(0.9, 2, 1)])
def test_equals_llreval(decimals, costs):
    rng = np.random.default_rng(decimals)
    scores, is_target = joined(rng.normal(3, 2, 300), rng.normal(-2, 3, 3000))
    scores, labels = scores.round(decimals), is_target.astype(int)
    ours = measure(scores, is_target, costs=costs)
    expected = scoreslabels_2_eer_cllr_mincllr(scores, labels)
    assert (ours.eer, ours.cllr, ours.min_cllr) == pytest.approx(expected, abs=1e-6)
    error = ROCCH(PAV(scores, labels)).Bayes_error_rate(-costs.threshold)
    unit = 1 / (1 + np.exp(abs(costs.threshold)))
    assert ours.min_dcf == pytest.approx(error / unit)


@given(tied, tied, st.sampled_from([Costs(), Costs(0.5, 1, 1)]))
def test_costs_equal_a_search_of_every_threshold(targets, nontargets, costs):
    def cost(threshold):
        miss = np.mean(np.less(targets, threshold))
        false_accept = np.mean(np.greater_equal(nontargets, threshold))
        return costs.miss * costs.prior * miss + (1 - costs.prior) * false_accept

    ours = measure(*joined(targets, nontargets), costs=costs, normalise=False)
    assert ours.min_dcf == pytest.approx(min(map(cost, range(-4, 6))))
    assert ours.act_dcf == pytest.approx(cost(costs.threshold))


@given(tied, tied, st.integers(0, 99))
def test_weights_equal_repeated_trials_in_any_order(targets, nontargets, seed):
    rng = np.random.default_rng(seed)
    scores, is_target = joined(targets, nontargets)
    weights = rng.integers(0, 3, len(scores))
    weights[[0, -1]] = 1
    repeated = rng.permutation(np.repeat(np.arange(len(scores)), weights))
    expected = astuple(measure(scores[repeated], is_target[repeated]))
    assert astuple(measure(scores, is_target, weights=weights)) == pytest.approx(expected)


def test_scores_that_say_nothing():
    assert astuple(measure(*joined([0] * 3, [0] * 7))) == pytest.approx((0.5, 1, 1, 1, 1))


def test_infinite_scores():
    inf = math.inf
    assert measure(*joined([inf, inf], [-inf])) == Metrics(0, 0, 0, 0, 0)
    assert astuple(measure(*joined([-inf], [inf]))) == pytest.approx((0.5, 1, 10.9, inf, 1))
    assert measure(*joined([inf, -inf], [-inf]), weights=np.array([1, 0, 1])).cllr == 0


@pytest.mark.parametrize(
    ("scores", "labels", "weights", "cause"),
    [
        ([], [], None, "no target"),
        ([1, 2], [0, 0], None, "no target"),
        ([1, 2], [1, 1], None, "no non-target"),
        ([1, math.nan], [1, 0], None, "NaN"),
        ([1, 2, 3], [1, 0], None, "one score and one label"),
        ([1, 2], [1, -1], None, "labels must be"),
        ([1, 2], [1, 0], [1], "one finite weight"),
        ([1, 2], [1, 0], [1, 0], "all zero"),
    ],
)
def test_unusable_input_is_refused(scores, labels, weights, cause):
    with pytest.raises(EarwitnessError, match=cause):
        measure(scores, labels, weights=weights)
