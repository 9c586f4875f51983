import json
import shutil

import numpy as np
import pytest
from voices import speak, telephone, write_corpus

import earwitness
from earwitness.audio.channel import change_speed
from earwitness.audio.reader import read, write_wav


@pytest.fixture(scope="module")
def scores(model, strangers):
    return earwitness.score(strangers / "trials-single", strangers, model=model)


def test_unseen_talkers_are_scored_and_evaluated(run, model_file, strangers, tmp_path):
    key, output = strangers / "trials-pooled", tmp_path / "scores.tsv"
    options = ["--enrollments", strangers / "enrollments", "--model", model_file]
    assert run("score", key, "--corpus", strangers, "-o", output, *options)[:2] == (0, "")
    rows = [line.split("\t") for line in output.read_text().splitlines()]
    assert rows[0][:4] == ["model", "test", "llr", "embedder"]
    assert [row[:2] for row in rows[1:]] == [line.split()[:2] for line in key.open()]
    status, text, _ = run("evaluate", output, "--key", key, "--json")
    result = json.loads(text)
    assert status == 0
    assert result["eer"] < 0.05
    assert result["cllr"] < 0.5
    assert result["systems"]["prosody"]["eer"] < 0.3
    assert "DCF is not normalised" in run("evaluate", output, "--key", key, "--no-normalise")[1]


def test_a_score_depends_on_its_own_trial_alone(scores, model, strangers):
    chosen = [63, 9, 12]
    few = earwitness.Trials.of(scores.trials.pair(trial) for trial in chosen)
    again = earwitness.score(few, strangers, model=model, jobs=1)
    for name, column in again.columns.items():
        np.testing.assert_allclose(column, scores.columns[name][chosen], rtol=0, atol=1e-9)
    for trial in chosen:
        files = (strangers / f"{name}.wav" for name in scores.trials.pair(trial))
        verdict = earwitness.verify(*files, model=model)
        expected = {name: column[trial] for name, column in scores.columns.items()}
        assert {"llr": verdict.llr, **verdict.systems} == pytest.approx(expected, abs=1e-9)


def test_bad_recordings_are_set_aside_and_the_rest_is_kept(
    run, scores, model_file, strangers, tmp_path
):
    folder = shutil.copytree(strangers, tmp_path / "eval")
    (folder / "s101-2.wav").write_bytes(b"not audio")
    write_wav(folder / "s103-0.wav", np.zeros(16000), 16000)
    write_wav(folder / "s107-2.wav", telephone(speak(107, 2)[0]), 8000)
    key, output = folder / "trials-single", tmp_path / "scores.tsv"
    status, _, errors = run("score", key, "--corpus", folder, "-o", output, "--model", model_file)
    assert status == 0
    assert errors.count("s101-2.wav") == errors.count("s103-0.wav") == 1
    ours = earwitness.read_scores(output).columns["gmm"].reshape(8, 8)
    expected = scores.columns["gmm"].reshape(8, 8).copy()
    expected[3] = expected[:, 1] = np.nan
    np.testing.assert_allclose(ours[:, :7], expected[:, :7], atol=1e-6)
    call = earwitness.verify(folder / "s100-0.wav", folder / "s107-2.wav", model=model_file)
    assert ours[0, 7] == pytest.approx(call.systems["gmm"], abs=1e-6)
    assert earwitness.evaluate(output, key).unscored == 15


def test_an_unknown_id_is_named_before_any_work(run, strangers, tmp_path):
    (key := tmp_path / "trials").write_text("s100-0 s100-1 target\ns100-0 nobody nontarget\n")
    status, _, errors = run("score", key, "--corpus", strangers, "-o", tmp_path / "out")
    assert (status, errors.count("\n")) == (2, 1)
    assert "'nobody'" in errors
    assert str(key) in errors
    assert not (tmp_path / "out").exists()


def test_calibration_adapts_a_model_to_new_recordings(run, model_file, tmp_path):
    calls = write_corpus(tmp_path / "calls", range(200, 212), takes=3, rate=8000)
    for path in calls.glob("*.wav"):  # unlike the training corpus, or there is nothing to learn
        write_wav(path, change_speed(read(earwitness.Source(path), rate=8000), 0.75), 8000)
    output = tmp_path / "mine.ewm"
    status, text, _ = run("calibrate", calls, "-o", output, "--model", model_file, "--json")
    change = json.loads(text)["telephone"]
    assert status == 0
    assert 0 < change["after"] < 0.7
    before, after = earwitness.load(model_file), earwitness.load(output)
    assert after.card["calibrated_on"]["telephone"][0]["name"] == "calls"
    assert after.backend.branches["full"].key == before.backend.branches["full"].key
    assert after.extractor.fingerprint == before.extractor.fingerprint
    assert after.backend.fingerprint != before.backend.fingerprint
    cohorts = [
        len(m.backend.branches["telephone"].scorers["gmm"].cohort.steps) for m in (before, after)
    ]
    assert cohorts[1] == cohorts[0] + 12
