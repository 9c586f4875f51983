"""`evaluate` on RTTM files."""

import json

import pytest

import earwitness
from earwitness.voices.diarization import Diarization, Voice

TRUE = [("a call", 0, 10, "Ann"), ("a call", 8, 12, "Bob"), ("b", 0, 8, "Cy")]
FOUND = [("a call", 0, 12, "1"), ("a call", 12, 9, "2"), ("b", 0, 4, "1"), ("b", 4, 4, "2")]


def write(path, turns, end="\n"):
    path.parent.mkdir(exist_ok=True)
    line = "SPEAKER {} 1 {} {} <NA> <NA> {} <NA> <NA>" + end
    path.write_text("".join(line.format(*turn) for turn in turns), newline="")
    return path


@pytest.fixture
def files(tmp_path):
    return write(tmp_path / "found.txt", FOUND, "\r\n"), write(tmp_path / "true.rttm", TRUE)


def test_the_command_gives_every_part_of_the_error(run, files):
    status, text, _ = run("evaluate", files[0], "--reference", files[1], "--json")
    result = json.loads(text)
    each = result.pop("by_recording")
    times = {"speech": 30, "missed": 2, "false_alarm": 1, "confusion": 6}
    counts = {"recordings": 2, "right_count": 1}
    assert (status, result) == (0, {"der": 0.3, **times, **counts, "collar": 0, "overlap": True})
    assert {name: own["der"] for name, own in each.items()} == {"a_call": 5 / 22, "b": 0.5}
    text = run("evaluate", files[0], "--key", files[1])[1]
    assert "All 30.00 6.67 3.33 20.00 30.0 right in 1 of 2" in " ".join(text.split())


def test_collar_overlap_and_uem(run, files, tmp_path):
    (uem := tmp_path / "times.uem").write_text(";; scored\na call 1 0 9\na call 1 9 15.0\n")
    options = "--collar", 0.5, "--no-overlap", "--uem", uem, "--json"
    result = json.loads(run("evaluate", files[0], "--key", files[1], *options)[1])
    assert (result["speech"], result["confusion"], result["recordings"]) == (11.5, 1.5, 1)


def test_a_folder_is_its_files_and_an_absent_recording_is_missed(files, tmp_path, caplog):
    write(tmp_path / "found/one.rttm", FOUND[:2])
    write(tmp_path / "found/other.RTTM", [("c", 0, 5, "1")])
    result = earwitness.evaluate_diarization(tmp_path / "found", files[1])
    assert (result.missed, result.false_alarm, list(result.by_recording)) == (
        10,
        1,
        ["a_call", "b"],
    )
    assert "in 'b', so all the speech there is missed" in caplog.text
    assert "The reference lacks 'c'" in caplog.text
    write(tmp_path / "found/copy.rttm", FOUND[:2])
    with pytest.raises(earwitness.EarwitnessError, match="two recordings are called 'a_call'"):
        earwitness.evaluate_diarization(tmp_path / "found", files[1])


def test_a_diarization_measures_the_same_in_memory_and_in_its_file(files, tmp_path):
    voices = Voice("1", ((0, 12),), ()), Voice("2", ((12, 21),), ())
    found = Diarization("a call", 21, voices, [])
    earwitness.write_turns(found, tmp_path / "ours.rttm")
    for form in (found, [found], tmp_path / "ours.rttm"):
        assert earwitness.evaluate_diarization(form, files[1]).by_recording["a_call"].der == 5 / 22


def test_what_is_unclear_is_refused(run, files, tmp_path):
    other = write(tmp_path / "other.rttm", [("c", 0, 5, "1")])
    (scores := tmp_path / "scores").write_text("a b 0.5\n")
    for arguments, cause in (
        (files, "say which RTTM is the truth"),
        ((other, "--key", files[1]), "no recording in common"),
        ((scores, "--key", files[1]), "holds no speaker turns"),
        ((files[0], "--key", files[1], "--collar", -1), "(--collar)"),
        ((files[0], "--key", files[1], "--uem", scores), "line 1: expected `recording channel"),
        ((files[0], "--key", files[1], "--report", tmp_path / "x.html"), "take only"),
    ):
        status, _, errors = run("evaluate", *arguments)
        assert (status, cause in errors) == (2, True), errors
