"""Choosing and piping audio on the command line, with the bundled model."""

import hashlib
import io
import json
from pathlib import Path

import numpy as np
import pytest

import earwitness
from earwitness.audio.reader import read, write_wav

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Two calls in which the same two people speak in opposite orders."""
    a, b = (
        read(earwitness.Source(EXAMPLES / f"voice-{name}.flac", spans=((0, 4),)))
        for name in ("a-1", "b")
    )
    monkeypatch.chdir(tmp_path)
    write_wav("ab.wav", np.concatenate([a, b]), 16000)
    write_wav("ba.wav", np.concatenate([b, a]), 16000)
    Path("ab.pcm").write_bytes(Path("ab.wav").read_bytes()[44:])
    Path("labels.txt").write_text("0\t4\tAnn Lee\n4\t8\tBo\n")
    Path("one.rttm").write_text("SPEAKER ab 1 0 4 <NA> <NA> Ann Lee <NA> <NA>\n")
    Path("any.rttm").write_text("SPEAKER <NA> 1 0 4 <NA> <NA> Ann Lee <NA> <NA>\n")


@pytest.fixture
def pipe(monkeypatch):
    def pipe(name):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(Path(name).read_bytes())))

    return pipe


pytestmark = pytest.mark.usefixtures("files")


def test_every_way_of_choosing_gives_one_verdict(run, pipe):
    first, second = (earwitness.excerpt("ab.wav", times=times) for times in ("0-4", "4-"))
    expected = earwitness.verify(first, second).llr
    raw, ranges = ["--encoding", "s16le", "--rate", 16000], ["--range", "0-2,2-4", "--range", "4-"]
    for arguments in (
        ["-", "-", *ranges],
        ["ab.pcm", "ab.wav", *raw, *ranges],
        ["ab.wav", "ab.wav", "--turns", "labels.txt", "--talker", "Ann Lee", "--talker", "Bo"],
        ["ab.wav", "ba.wav", "--turns", "one.rttm", "--recording", "ab"],
    ):
        pipe("ab.wav")
        assert json.loads(run("verify", *arguments, "--json")[1])["llr"] == pytest.approx(expected)


def test_standard_input_in_every_command(run, pipe):
    pipe("ab.wav")
    assert run("enroll", "Ann", "-", "--range", "0-2", "--range", "2-4", "--store", "s.db")[0] == 0
    pipe("ba.wav")
    found = run("identify", "-", "--range", "4-", "--store", "s.db", "--json")[1]
    assert json.loads(found)["speaker"] == "Ann"
    pipe("ab.pcm")
    assert run("segment", "-", "--encoding", "s16le", "--rate", 16000, "-o", "piped.lab")[0] == 0
    run("segment", "ab.wav", "-o", "file.lab")
    assert Path("piped.lab").read_text() == Path("file.lab").read_text()


def test_a_report_on_bytes_gives_their_digest():
    data = Path("ab.wav").read_bytes()
    earwitness.verify(data, io.BytesIO(data), report="case.html")
    assert Path("case.html").read_text("utf-8").count(hashlib.sha256(data).hexdigest()) == 2


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["ab.wav", "ba.wav", "--turns", "one.rttm"], "no recording 'ba.wav'"),
        (["ba.wav", "ab.wav", "--turns", "one.rttm", "--turns", "-"], "(--recording)"),
        (["ab.wav", "ba.wav", "--turns", "any.rttm"], "once for each file"),
        (["ab.wav", "ba.wav", "--turns", "labels.txt", "--talker", "Bo"], "once for each file"),
        (["ab.wav", "ab.wav", "--turns", "labels.txt"], "(--talker)"),
        (["ab.wav", "ab.wav", "--talker", "Bo"], "(--turns)"),
        (["ab.pcm", "ab.wav"], "(--encoding)"),
        (["ab.pcm", "ab.wav", "--encoding", "s16le"], "(--rate)"),
        (["ab.pcm", "ab.wav", "--encoding", "s16le", "--rate", "16k"], "whole number"),
    ],
)
def test_refusals_say_what_to_give(run, arguments, advice):
    status, output, errors = run("verify", *arguments)
    assert (status, output) == (2, "")
    assert advice in errors
