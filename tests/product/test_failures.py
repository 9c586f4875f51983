"""However a command fails, it says why, leaves nothing behind, and gives no verdict's status."""

import errno
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from voices import RATE, speak

import earwitness
from earwitness.audio.reader import write_wav

VOICE = Path(__file__).parents[2] / "examples/voice-b.flac"
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and pipes")


def fail_with(monkeypatch, error):
    def fail(*_, **__):
        raise error

    for name in ("verify", "calibrate"):
        monkeypatch.setitem(vars(earwitness), name, fail)


def start(arguments, before="", **options):
    code = f"{before}\nfrom earwitness.cli import main\nmain()"
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    return subprocess.Popen([sys.executable, "-c", code, *map(str, arguments)], **options)


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("verify brief.wav brief.wav", "too_little_speech"),
        ("verify silent.wav silent.wav", "no_speech"),
        ("identify brief.wav --store absent.db", "empty_store"),
        ("verify brief.wav brief.wav --report brief.wav", "refused_output"),
        ("verify brief.wav brief.wav --model brief.wav", "bad_model"),
        ("verify brief.wav brief.wav --prior often", "bad_usage"),
        ("verify brief.wav --unheard-of", "bad_usage"),
        ("verify", "bad_usage"),
        ("verfy", "bad_usage"),
    ],
)
def test_an_error_is_json_too(run, tmp_path, monkeypatch, command, code):
    monkeypatch.chdir(tmp_path)
    write_wav("brief.wav", speak(1, 1)[0][: RATE * 3 // 4], RATE)
    write_wav("silent.wav", np.zeros(RATE), RATE)
    status, output, errors = run(*command.split(), "--json")
    error = json.loads(output)["error"]
    assert (status, error["code"], errors) == (2, code, f"earwitness: {error['message']}\n")
    assert run(*command.split()) == (2, "", errors)


@pytest.mark.parametrize(
    ("error", "code"),
    [
        (EOFError(), "crash"),
        (SystemExit(0), "crash"),
        (SystemExit(1), "crash"),
        (SystemExit("gave up"), "crash"),
        (ZeroDivisionError(), "crash"),
        (MemoryError(), "out_of_memory"),
        (OSError(errno.ENOSPC, "No space left on device"), "disk_full"),
        (OSError(errno.EIO, "Input/output error"), "system_error"),
    ],
)
def test_a_crash_is_no_verdict(run, monkeypatch, error, code):
    fail_with(monkeypatch, error)
    status, output, errors = run("verify", VOICE, VOICE, "--json")
    assert (status, json.loads(output)["error"]["code"]) == (2, code)
    assert ("Traceback" in errors) == (code == "crash")


def test_an_interrupt_is_no_verdict(run, monkeypatch):
    fail_with(monkeypatch, KeyboardInterrupt())
    assert run("verify", VOICE, VOICE)[0] == 130


@pytest.mark.parametrize(
    ("command", "option", "flag"),
    [
        (["verify", VOICE, VOICE], "false_accept_rate", "--false-accept-rate"),
        (["verify", VOICE, VOICE], "channel", "--channel"),
        (["verify", VOICE, VOICE], "times", "--range"),
        (["calibrate", "corpus", "-o", "new.ewm"], "jobs", "--jobs"),
        (["calibrate", "corpus", "-o", "new.ewm"], "channel", None),
    ],
)
def test_the_flag_is_added_if_the_command_has_it(run, monkeypatch, command, option, flag):
    fail_with(monkeypatch, earwitness.EarwitnessError("choose", option=option))
    message = f"choose ({flag})" if flag else "choose"
    expected = {"code": "invalid_request", "message": message, "option": flag}
    assert json.loads(run(*command, "--json")[1]) == {"error": expected}


def test_a_broken_installation_is_no_verdict():
    process = start(["verify", VOICE, VOICE, "--json"], "import sys; sys.modules['numpy'] = None")
    assert json.loads(process.communicate()[0])["error"]["code"] == "crash"
    assert process.returncode == 2


@posix
@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize(
    ("command", "stream"),
    [("speakers list --json", "stdout"), ("speakers remove ann", "stderr"), ("--help", "stdout")],
)
def test_a_closed_pipe_is_no_verdict(tmp_path, command, stream, unbuffered):
    reader, writer = os.pipe()
    os.close(reader)
    store = ["--store", tmp_path / "absent.db"] * command.startswith("speakers")
    environment = os.environ | {"PYTHONUNBUFFERED": unbuffered}
    process = start([*command.split(), *store], env=environment, **{stream: writer})
    os.close(writer)
    assert "Traceback" not in (process.communicate()[1] or "")
    assert process.returncode == 2


SIGNALLED_JOB = """
import os, signal, earwitness
from earwitness.parallel.workspace import open_workspace
signal.signal({number}, signal.{inherited})
def score(*_, **__):
    with open_workspace(1) as space:
        (space.scratch / "voiceprint").touch()
        try:
            signal.raise_signal({number})
        finally:
            signal.raise_signal({number})
            print("unwound")
    raise earwitness.EarwitnessError("ran to the end")
earwitness.score = score
"""


@posix
@pytest.mark.parametrize(
    ("name", "inherited"), [("SIGHUP", "SIG_DFL"), ("SIGTERM", "SIG_DFL"), ("SIGHUP", "SIG_IGN")]
)
def test_a_signal_leaves_no_voiceprints_and_nohup_holds(tmp_path, name, inherited):
    number = getattr(signal, name)
    process = start(
        ["score", "trials", "--corpus", "corpus", "-o", tmp_path / "scores.tsv"],
        SIGNALLED_JOB.format(number=int(number), inherited=inherited),
        env=os.environ | {"TMPDIR": str(tmp_path)},
    )
    output, errors = process.communicate()
    assert (output, list(tmp_path.iterdir())) == ("unwound\n", [])
    ignored = inherited == "SIG_IGN"
    assert ("ran to the end" in errors) == ignored
    assert process.returncode == (2 if ignored else 128 + number)
