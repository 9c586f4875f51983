import json
import math
from dataclasses import replace

import numpy as np
import pytest
from evaluation.simulated import simulate
from llreval.quick_eval import tarnon_2_eer_cllr_mincllr

from earwitness.base.errors import EarwitnessError
from earwitness.corpus.scores import Scores, write_scores
from earwitness.corpus.trials import Trials
from earwitness.evaluation.evaluate import evaluate
from earwitness.evaluation.metrics import measure
from earwitness.stats.detection import Costs

KEY, LLRS = simulate()


def write_key(path):
    labels = np.where(KEY.is_target, "target", "nontarget")
    path.write_text("".join(f"{' '.join(KEY.pair(k))} {labels[k]}\n" for k in range(len(KEY))))
    return path


def write_directory(folder, names=KEY.models):
    folder.mkdir()
    for name in names:
        (folder / f"{name}.wav").touch()
    (folder / "wav.scp").write_text("".join(f"{name} {name}.wav\n" for name in names))
    (folder / "utt2spk").write_text("".join(f"{name} {name[:4]}\n" for name in names))
    (folder / "spk2gender").write_text("".join(f"s{k:03} {'fm'[k >= 6]}\n" for k in range(12)))
    return folder


def test_llr_is_the_main_column_and_the_rest_are_systems():
    costs = Costs(0.05, 1, 1)
    scores = Scores(KEY, {"gmm": -LLRS, "llr": LLRS})
    result = evaluate(scores, costs=costs, normalise=False)
    expected = measure(LLRS, KEY.is_target, costs=costs, normalise=False)
    shown = json.loads(json.dumps(result.to_json(), allow_nan=False))
    for name, value in vars(expected).items():
        assert shown[name] == getattr(result, name) == value
        assert shown["intervals"][name][0] < value < shown["intervals"][name][1]
    assert (shown["targets"], shown["nontargets"], shown["unscored"]) == (72, 1056, 0)
    assert shown["costs"] == {"prior": 0.05, "miss": 1, "false_accept": 1}
    assert (shown["dcf_normalised"], shown["speakers"], shown["resamples"]) == (False, 12, 1000)
    assert list(shown["systems"]) == ["gmm"]
    assert shown["systems"]["gmm"]["eer"] == pytest.approx(0.5)


def test_the_order_of_trials_does_not_matter():
    order = np.random.default_rng(0).permutation(len(KEY))
    shuffled = Trials.of(map(KEY.pair, order), KEY.is_target[order])
    scores = Scores(KEY, {"score": LLRS})
    assert evaluate(scores, shuffled) == evaluate(scores)


def test_unscored_trials_are_counted_and_left_out(tmp_path, caplog):
    partial = np.where(np.arange(len(KEY)) < 10, math.nan, LLRS.round(6))
    columns = {"llr": partial, "full": LLRS, "empty": np.full(len(KEY), math.nan)}
    write_scores(Scores(KEY, columns), tmp_path / "scores.tsv")
    result = evaluate(tmp_path / "scores.tsv", write_key(tmp_path / "key"))
    assert (result.targets, result.unscored, result.systems["full"].unscored) == (69, 10, 0)
    assert result.cllr == pytest.approx(measure(partial[10:], KEY.is_target[10:]).cllr)
    assert list(result.systems) == ["full"]
    assert "'empty'" in caplog.text


def test_a_key_in_a_data_directory_gives_results_by_sex(tmp_path):
    key = write_key(write_directory(tmp_path / "data") / "trials")
    result = evaluate(Scores(KEY, {"llr": LLRS}), key)
    women, men = KEY.test_index < 24, KEY.model_index >= 24
    for sex, among in (("f", women), ("m", men)):
        assert result.by_sex[sex].eer == measure(LLRS[among], KEY.is_target[among]).eer
        assert (result.by_sex[sex].targets, result.by_sex[sex].nontargets) == (36, 240)


def test_the_corpus_names_speakers_whom_no_target_joins(tmp_path):
    kept = ~KEY.is_target | (KEY.model_index < 20)
    key = Trials.of(map(KEY.pair, np.flatnonzero(kept)), KEY.is_target[kept])
    scores = Scores(key, {"llr": LLRS[kept]})
    assert evaluate(scores).speakers == 5 + 7 * 4
    assert evaluate(scores, corpus=write_directory(tmp_path / "data")).speakers == 12


def test_enrolled_names_take_the_sex_of_their_targets(tmp_path):
    pairs = [(f"person{k}", name) for k in range(12) for name in KEY.tests]
    key = Trials.of(pairs, [int(model[6:]) == int(test[1:4]) for model, test in pairs])
    scores = Scores(key, {"llr": np.zeros(len(key))})
    result = evaluate(scores, corpus=write_directory(tmp_path / "data"), resamples=0)
    assert (result.speakers, result.by_sex["m"].targets, result.intervals) == (12, 24, {})


def test_a_wrong_corpus_is_refused_only_when_it_was_asked_for(tmp_path):
    folder = write_directory(tmp_path / "data", ["s000-x", "s001-x"])
    scores = Scores(KEY, {"llr": LLRS})
    with pytest.raises(EarwitnessError, match="is this the right corpus"):
        evaluate(scores, corpus=folder)
    assert evaluate(scores, write_key(folder / "trials")) == evaluate(scores)
    (folder / "wav.scp").write_text("")
    assert evaluate(scores, folder / "trials") == evaluate(scores)


def test_infinite_cllr_is_null_in_json():
    result = evaluate(Scores(KEY, {"llr": np.where(KEY.is_target, -math.inf, LLRS)}))
    assert json.loads(json.dumps(result.to_json(), allow_nan=False))["cllr"] is None


@pytest.mark.parametrize(
    ("labels", "llrs", "cause"),
    [
        (None, LLRS, "no trial is labelled"),
        (np.zeros(len(KEY), bool), LLRS, "no target trials"),
        (np.ones(len(KEY), bool), LLRS, "no non-target trials"),
        (KEY.is_target, LLRS * math.nan, "no trial has a score in 'llr'"),
        (KEY.is_target, np.where(KEY.is_target, math.nan, LLRS), "no target trial has a score"),
    ],
)
def test_what_cannot_be_measured_is_refused(labels, llrs, cause):
    with pytest.raises(EarwitnessError, match=cause):
        evaluate(Scores(replace(KEY, is_target=labels), {"llr": llrs}))


@pytest.mark.parametrize("name", ["dev-4col.txt", "test-4col.txt"])
def test_four_column_files_equal_llreval(shared, name):
    path = shared / "formats" / "scores" / name
    rows = np.loadtxt(path, str)
    scores, same = rows[:, 3].astype(float), rows[:, 0] == rows[:, 1]
    result = evaluate(path)
    assert (result.targets, result.nontargets) == (390, 520)
    expected = tarnon_2_eer_cllr_mincllr(scores[same], scores[~same])
    assert (result.eer, result.cllr, result.min_cllr) == pytest.approx(expected, abs=1e-6)


def test_least_half_total_error_equals_bob_measure(shared):
    path = shared / "formats" / "scores" / "dev-4col.txt"
    result = evaluate(path, costs=Costs(0.5, 1, 1), normalise=False)
    assert result.min_dcf == pytest.approx((22 / 520 + 31 / 390) / 2)


def test_the_main_system_and_spoof_trials(tmp_path):
    rows = [f"e{i},t{i},{i},{i}.5,target\ne{i},x{i},{i},-{i}.5,nontarget\n" for i in range(1, 5)]
    path = tmp_path / "scores.csv"
    path.write_text("".join(["model,test,duration,score,label\n", *rows, "e1,s,1,9,spoof\n"]))
    found = evaluate(path, resamples=0)
    assert (found.column, found.eer, found.nontargets) == ("score", 0, 4)
    assert found.to_json()["spoofs"] == 1
    assert evaluate(path, resamples=0, system="duration").eer == pytest.approx(0.5)
    with pytest.raises(EarwitnessError, match="choose among score, duration"):
        evaluate(path, system="gmm")
