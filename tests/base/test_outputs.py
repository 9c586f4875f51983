import errno
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import earwitness
from earwitness import EarwitnessError, Scores, Trials, write_scores
from earwitness.base.outputs import MODEL, check_output
from earwitness.units.labels import write_labels

ROOT = Path(__file__).parents[2]
VOICE, FORMATS = ROOT / "examples/voice-b.flac", ROOT / "tests/formats"
TRIALS = Trials.of([("a", "b"), ("a", "c")])
SCORED = Scores(TRIALS, {"llr": np.array([-1.5, 2.0]), "gmm": np.array([np.nan, 1.0])})

PRECIOUS = {
    "recording": VOICE.read_bytes()[:9000],
    "headerless recording": b"\xff\x7f" * 4000,
    "store": (FORMATS / "store-1.db").read_bytes()[:9000],
    "model": (FORMATS / "model-1.ewm").read_bytes()[:9000],
    "another tool's model": b"PK\x03\x04" + bytes(26) + b"archive/data.pkl",
    "network": b"\x08\x08\x12\x07pytorch",
    "wav.scp": b"a a.wav\nb b.wav\n",
    "segments": b"a-1 a 0.000000 1.500000\n",
    "trials": b"a b 1\na c 0\n",
    "key": b"model\ttest\tlabel\na\tb\ttarget\n",
    "transcript": b"hello world\n",
}


def save_labels(path):
    write_labels([(0.0, 0.5, "AA")], path, duration=1.0, tier="phones", recording="a")


WRITERS = {
    "out.tsv": lambda path: write_scores(SCORED, path),
    "kaldi": lambda path: write_scores(SCORED, path, "kaldi"),
    "nist.txt": lambda path: write_scores(SCORED, path, "nist"),
    "out.ewm": lambda path: earwitness.load(FORMATS / "model-1.ewm").save(path),
    "out.html": lambda path: earwitness.verify(VOICE, VOICE, report=path),
    "out.TextGrid": save_labels,
    "out.ctm": save_labels,
    "out.lab": save_labels,
}


def code_of(call, *arguments):
    with pytest.raises(EarwitnessError) as caught:
        call(*arguments)
    return caught.value.code


@pytest.mark.parametrize("name", WRITERS)
def test_an_output_replaces_no_other_kind_of_file_whatever_its_name(tmp_path, name):
    for kind, content in PRECIOUS.items():
        if (kind, name) != ("model", "out.ewm"):
            (path := tmp_path / name).write_bytes(content)
            assert code_of(WRITERS[name], path) == "refused_output", kind
            assert path.read_bytes() == content


@pytest.mark.parametrize("name", WRITERS)
def test_an_output_replaces_an_empty_file_and_its_own_kind(tmp_path, name):
    (path := tmp_path / name).touch()
    WRITERS[name](path)
    first = path.stat()
    WRITERS[name](path)
    assert path.stat().st_size == first.st_size > 0
    assert path.stat().st_ino != first.st_ino


def test_a_link_does_not_hide_a_recording(tmp_path):
    (link := tmp_path / "out.tsv").symlink_to(shutil.copy(VOICE, tmp_path))
    assert code_of(WRITERS["out.tsv"], link) == "refused_output"


@pytest.mark.parametrize(
    ("writer", "name"),
    [
        ("out.html", "x.pdf"),
        ("out.html", "x.odt"),
        ("out.tsv", "x.WAV"),
        ("out.tsv", "x.xlsx"),
        ("out.tsv", "x.tsv.gz"),
        ("out.ewm", "x.onnx"),
    ],
)
def test_a_name_that_promises_another_format_is_refused(tmp_path, writer, name):
    assert code_of(WRITERS[writer], tmp_path / name) == "refused_output"
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "command",
    [
        "verify absent.wav absent.wav --report b.wav",
        "verify absent.wav absent.wav --report x.pdf",
        "evaluate absent --report b.wav",
        "score absent --corpus . -o b.wav",
        "score absent --corpus . -o wav.scp",
        "train absent -o wav.scp",
        "calibrate absent --model model.ewm -o model.ewm",
        "segment absent.wav -o x.srt",
        "train absent -o .",
    ],
)
def test_commands_refuse_before_they_read_anything(run, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    files = {"b.wav": "recording", "wav.scp": "wav.scp", "model.ewm": "model"}
    for name, kind in files.items():
        Path(name).write_bytes(PRECIOUS[kind])
    status, _, errors = run(*command.split())
    assert status == 2
    assert errors.startswith(f"earwitness: {command.split()[-1]}: ")
    assert "file to write" in errors or "wrong name" in errors


def test_a_place_that_cannot_be_written_is_refused_at_the_start(tmp_path):
    (tmp_path / "file").touch()
    assert code_of(check_output, tmp_path / "file/new/model.ewm", MODEL) == "not_writable"


def test_a_full_disk_is_named_and_leaves_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    write_scores(SCORED, path := tmp_path / "out.tsv", "kaldi")
    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    assert code_of(write_scores, SCORED, path) == "disk_full"
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [before]


@pytest.mark.skipif(not Path("/dev/fd").is_dir(), reason="needs /dev/fd")
def test_a_descriptor_that_the_shell_opened_to_append_is_appended_to(tmp_path):
    (path := tmp_path / "log").write_text("earlier\n")
    with path.open("a") as file:
        write_scores(SCORED, f"/dev/fd/{file.fileno()}", "kaldi")
    assert path.read_text() == "earlier\na b -1.500000\na c 2.000000\n"
