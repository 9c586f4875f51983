import math

import pytest

from earwitness.base.errors import EarwitnessError
from earwitness.stats.detection import Costs


def test_defaults_are_nist_2006():
    assert Costs().threshold == pytest.approx(math.log(9.9))


def test_equal_costs_leave_the_prior_alone():
    assert Costs(0.05, 3, 3).threshold == pytest.approx(math.log(19))
    assert Costs(0.5, 1, 1).threshold == 0


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        *[({"prior": value}, "between 0 and 1") for value in (0, 1, 5, -0.1, math.nan)],
        *[({"miss": value}, "cost of a miss") for value in (0, -1, math.inf, math.nan)],
        ({"false_accept": 0}, "cost of a false accept"),
        ({"prior": 1e-320}, "less extreme"),
    ],
)
def test_impossible_costs_are_refused(settings, cause):
    with pytest.raises(EarwitnessError, match=cause):
        Costs(**settings)
