"""The guard that models of format 1 may hold."""

from dataclasses import replace

import numpy as np
import pytest

from earwitness.fusion.evidence import Evidence
from earwitness.fusion.fusion import Fusion, Validation
from earwitness.fusion.guard import Guard
from earwitness.fusion.logistic import Logistic, Scale


def plain(columns):
    return Scale(np.zeros(columns), np.ones(columns))


GUARD = Guard(("a",), plain(2), np.array([-1.0, 2.0]), 0.5)
LIKENESS = np.array([[0, 4], [0, 1], [9, 1], [9, 1]])  # its own ratios are 8.5, 2.5, -6.5 and -6.5
EVIDENCE = Evidence({"a": np.array([4.0, 4, 4, -3])}, np.zeros((4, 6)), {}, {"a": LIKENESS})


def test_the_guard_only_weakens_support_for_one_speaker():
    limited = GUARD.limit(EVIDENCE.scores["a"], EVIDENCE)
    assert limited == pytest.approx([4, 2.5, np.log(2) * 4 / (np.log(2) + 4), -3])


def test_contributions_shrink_with_the_guarded_ratio():
    identity = Logistic(plain(1), plain(6), np.zeros((2, 6)), np.eye(15)[0])
    fusion = Fusion(("a",), None, identity, GUARD, (-9, 9), Validation([], [], 0, 0))
    assert replace(fusion, guard=None).llr(EVIDENCE) == pytest.approx(EVIDENCE.scores["a"])
    assert fusion.contributions(EVIDENCE)["a"] == pytest.approx(fusion.llr(EVIDENCE))
    assert fusion.llr(EVIDENCE)[1] == 2.5
