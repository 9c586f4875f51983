"""Two systems on the same trials."""

import json

import numpy as np
import pytest
from evaluation.simulated import simulate

import earwitness
from earwitness import Scores
from earwitness.evaluation.metrics import measure

KEY, LLRS = simulate()
WORSE = LLRS + np.random.default_rng(1).normal(0, 3, len(LLRS))


def test_a_small_steady_gain_shows_though_the_intervals_overlap():
    nudged = LLRS + np.where(KEY.is_target, 0.3, 0)
    result = earwitness.evaluate_pair(Scores(KEY, {"llr": LLRS}), Scores(KEY, {"llr": nudged}))
    assert result.first.intervals["cllr"].low < result.second.intervals["cllr"].high
    assert result.differences["cllr"].better == "second"
    assert result.differences["cllr"].change == result.second.cllr - result.first.cllr


def test_a_system_does_not_differ_from_itself_even_at_an_infinite_cost():
    scores = Scores(KEY, {"llr": np.r_[-np.inf, LLRS[1:]]})
    for difference in earwitness.evaluate_pair(scores, scores, resamples=50).differences.values():
        assert (difference.change, difference.interval, difference.better) == (0, (0, 0), None)


def test_files_in_other_forms_meet_on_the_trials_that_both_scored(run, tmp_path):
    ours, theirs, key, page = (tmp_path / name for name in ("a.tsv", "<b>", "key", "page.html"))
    earwitness.write_trials(KEY, key)
    earwitness.write_scores(Scores(KEY, {"llr": WORSE, "gmm": LLRS}), ours)
    rows = [f"{WORSE[k]:.6f} {' '.join(KEY.pair(k))}\n" for k in range(10, len(KEY))]
    theirs.write_text("".join(reversed(rows)))
    command = "evaluate", ours, theirs, "--key", key, "--system", "gmm", "--system", "-"
    status, text, errors = run(*command, "--json", "--report", page)
    result = json.loads(text)
    old, new = (measure(each[10:], KEY.is_target[10:]).eer for each in (LLRS, WORSE))
    assert (status, result["unscored"], result["eer"]) == (0, 10, pytest.approx(old))
    assert result["differences"]["eer"]["change"] == pytest.approx(new - old)
    assert result["differences"]["min_cllr"]["better"] == "first"
    assert "<b>: has no score for 10 trials" in errors
    assert f"+{100 * (new - old):.2f}" in run(*command)[1]
    assert f"+{100 * (new - old):.2f}%" in page.read_text()
    assert "/&lt;b&gt;" in page.read_text()
    assert "one for each of 2 files" in run(*command, "--system", "llr")[2]


def test_systems_that_share_no_target_are_refused():
    halves = (np.where(np.arange(len(KEY)) < 500, a, b) for a, b in ((1, np.nan), (np.nan, 1)))
    with pytest.raises(earwitness.EarwitnessError, match="no target trial has a score in each"):
        earwitness.evaluate_pair(*(Scores(KEY, {"llr": LLRS * half}) for half in halves))
