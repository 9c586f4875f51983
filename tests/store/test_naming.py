"""The rule of `identify`, on simulated ratios that are calibrated by construction."""

import math

import numpy as np
import pytest
from scipy.stats import norm

from earwitness import Costs, EarwitnessError
from earwitness.store.naming import Impostors, Search, rule

MEAN, SPREAD = 8.0, 4.0  # a variance of twice the mean makes true ratios; their EER is 2.3%
QUANTILES = norm.ppf((np.arange(4001) + 0.5) / 4001, -MEAN, SPREAD)
IMPOSTORS, DEFAULT = Impostors(QUANTILES, 9000), Search()
# People, the share of them who are rivals at all, and what a shared setting adds to every ratio.
STORES = {
    "alone": (1, 1, 0),
    "small": (5, 1, 0),
    "large": (2000, 1, 0),
    "mixed": (2000, 0.02, 0),
    "shared setting": (200, 1, 3),
}


def ruling(ratios, search=DEFAULT, bound=8.0, enrolled=None):
    best = np.sort(np.array(ratios, float))[::-1][:14]
    people = enrolled or len(ratios)
    return rule(np.minimum(best, bound), best, IMPOSTORS, enrolled=people, search=search)


def searches(store, count, *, enrolled, search=DEFAULT):
    """The shares of searches that name the first person, and that name another."""
    (people, share, shift), rng = store, np.random.default_rng(0)
    named = np.zeros(2)
    for _ in range(count):
        ratios = rng.normal(shift - MEAN, SPREAD, people)
        ratios[math.ceil(share * people) :] -= 15
        ratios[0] += 2 * MEAN * enrolled
        named[int(ratios.argmax() != 0)] += ruling(ratios, search).named
    return named / count


@pytest.mark.parametrize("store", STORES)
@pytest.mark.parametrize(("rate", "count"), [(0.01, 3000), (0.1, 600)])
def test_strangers_are_named_at_no_more_than_the_false_alarm_rate(store, rate, count):
    admitted = searches(STORES[store], count, enrolled=False, search=Search(0.5, rate)).sum()
    assert admitted <= rate + 2 * math.sqrt(rate / count)


@pytest.mark.parametrize(
    ("store", "least"),
    [("alone", 0.88), ("small", 0.7), ("large", 0.25), ("mixed", 0.6), ("shared setting", 0.5)],
)
def test_enrolled_people_are_named(store, least):
    right, wrong = searches(STORES[store], 600, enrolled=True)
    assert right >= least
    assert wrong <= 0.01


@pytest.mark.parametrize(("store", "most"), [((8, 1, 3), 0.03), ((2000, 0.05, 3), 0.045)])
def test_a_setting_that_few_people_share_is_only_partly_seen(store, most):
    """The limit that the manual states."""
    assert searches(store, 1500, enrolled=False).sum() <= most


def test_people_who_are_no_rivals_cost_nothing():
    few = [6.5, *np.linspace(-3, -9, 11)]
    assert ruling(few, enrolled=100_000).named
    assert ruling(few, enrolled=100_000).rivals == pytest.approx(ruling(few).rivals, rel=0.03)


def test_a_low_bound_still_lets_somebody_be_named_but_only_if_verify_would_agree():
    ratios = [20, *np.linspace(3, 0, 11)]
    assert ruling(ratios, bound=math.log(89), enrolled=5000).named
    assert not ruling(ratios, bound=Costs().threshold - 0.01).named
    assert not ruling([Costs().threshold - 0.01], Search(0.999, 0.9)).named


@pytest.mark.parametrize("names", [[12, 12], [25, 9], [25, 9, 9], [100, 100, 100]])
@pytest.mark.parametrize("others", [0, 20])
def test_one_person_under_several_names_gets_none(names, others):
    found = ruling([*names, *np.linspace(-3, -9, others)])
    assert (found.named, found.ambiguous) == (False, True)


def test_a_lower_prior_or_rate_asks_for_more():
    searches = Search(0.5, 0.1), DEFAULT, Search(0.5, 0.001), Search(1e-4, 0.001)
    needed = [ruling(np.linspace(0, -9, 50), search).threshold for search in searches]
    assert np.all(np.diff(needed) > 0)


@pytest.mark.parametrize("pairs", [6, 9000])
def test_the_tail_is_cautious_and_its_threshold_is_its_inverse(pairs):
    impostors = Impostors(QUANTILES, pairs)
    for llr in np.linspace(-10, 30, 81):
        true = norm.sf(llr, -MEAN, SPREAD)
        assert (0.8 * true if pairs > 6 else 0) < impostors.share(llr) <= math.exp(-max(llr, 0))
    for share in np.geomspace(1e-9, 0.9, 40):
        least = impostors.threshold(share)
        assert impostors.share(least) <= share * (1 + 1e-9) < impostors.share(least - 0.01)


@pytest.mark.parametrize("value", [0, 1, 5, -0.1, math.nan])
@pytest.mark.parametrize("option", ["prior", "false_alarm_rate"])
def test_only_fractions_are_taken(option, value):
    with pytest.raises(EarwitnessError) as caught:
        Search(**{option: value})
    assert caught.value.option == option
