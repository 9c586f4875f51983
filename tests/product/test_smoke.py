"""A short pass through every dependency, which CI also makes on their lowest allowed versions."""

import json
from pathlib import Path

import pytest
from voices import write_corpus

A, SAME, OTHER = (
    Path(__file__).parents[2] / f"examples/voice-{name}.flac" for name in ("a-1", "a-2", "b")
)


@pytest.fixture(autouse=True)
def _work_in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("command", ["", "verify", "train", "score", "speakers list"])
def test_help(run, command):
    status, output, _ = run(*command.split(), "--help")
    assert (status, "Usage" in output) == (0, True)


def test_a_usage_error(run):
    status, output, _ = run("verify", "--json")
    assert (status, json.loads(output)["error"]["code"]) == (2, "bad_usage")


def test_recordings(run):
    assert run("verify", A, SAME, "--report", "case.html")[0] == 0
    assert "Speaker comparison" in Path("case.html").read_text(encoding="utf-8")
    assert run("enroll", "ann", A, "--store", "people.db")[0] == 0
    assert run("identify", OTHER, "--store", "people.db")[0] == 1
    assert run("segment", OTHER, "-o", "phones.TextGrid")[0] == 0


def test_corpora(run):
    write_corpus(Path("corpus"), range(8), takes=2, seconds=4, rate=8000)
    pairs = [(a, b) for a in range(8) for b in range(8)]
    Path("trials").write_text(
        "".join(f"s{a}-0 s{b}-1 {'non' * (a != b)}target\n" for a, b in pairs)
    )
    for command in (
        "train corpus --systems gmm -o model.ewm",
        "score trials --corpus corpus --model model.ewm -o scores.tsv",
        "evaluate scores.tsv --key trials --report evaluation.html --json",
    ):
        status, output, errors = run(*command.split())
        assert status == 0, errors
    assert json.loads(output)["eer"] < 0.25
