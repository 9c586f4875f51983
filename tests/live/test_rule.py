"""How a call's false-accept rate is shared among its looks and voices."""

import pytest

from earwitness.live.rule import Match, Rule, threshold_at

STRANGER = Match("Ann", -3.0, 2.5)


def test_any_number_of_unaccepted_voices_stay_within_the_rate():
    rule, spent = Rule(0.01), 0.0
    for voice in range(1000):
        spent += 2 * rule.rate(voice > 0)  # the looks at one voice are worth two
        for new in (voice > 0, False):
            assert rule.decide(STRANGER, new)[:2] == ("verdict", "different")
    assert 0.0099 < spent < 0.01


def test_an_acceptance_holds_until_the_evidence_turns_and_ends_only_with_a_change():
    rule = Rule(0.01)
    said = [rule.decide(Match("Ann", llr, 2.5), False) for llr in (2, 2.5, 1, -0.1, 1)]
    assert said == [
        ("verdict", "inconclusive", 2.5),
        ("verdict", "same", 2.5),
        ("verdict", "same", 0),
        ("speaker_changed", "inconclusive", 0),
        ("verdict", "inconclusive", 2.5),
    ]


@pytest.mark.parametrize(
    ("match", "new", "expected"),
    [
        (Match("Ann", 3, 2.5), True, ("verdict", "same")),
        (Match("Ann", 1, 2.5), True, ("speaker_changed", "inconclusive")),
        (Match("Bob", 3, 2.5), True, ("speaker_changed", "same")),
        (Match("Bob", 1, 2.5), False, ("speaker_changed", "inconclusive")),
    ],
)
def test_a_new_voice_or_name_inherits_no_acceptance(match, new, expected):
    rule = Rule(0.01)
    rule.decide(Match("Ann", 3, 2.5), False)
    assert rule.rate(new) == Rule(0.01).rate(False)
    assert rule.decide(match, new)[:2] == expected


def test_the_threshold_goes_on_rising_below_the_rates_that_the_model_shows(people):
    fusion = people.engine.backend.branches["telephone"].fusions[0]
    thresholds = [threshold_at(fusion, 10.0**-power) for power in range(1, 9)]
    assert thresholds[1] == fusion.threshold(0.01)
    assert thresholds == sorted(set(thresholds))
