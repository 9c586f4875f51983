"""The manual's curl and JavaScript examples, run against a real server."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import playwright
import pytest
import soundfile

import earwitness
from earwitness.audio.reader import read

PAGE = (Path(__file__).parents[2] / "docs/service.md").read_text()
NODE = Path(playwright.__file__).parent / "driver/node"  # so that the machine needs none of its own


@pytest.fixture
def run_example(service, examples, tmp_path):
    def run(language, *command):
        (code,) = re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)
        done = subprocess.run(
            command,
            input=code.replace("http://127.0.0.1:8765", service.url),
            env=os.environ | {"EARWITNESS_TOKEN": service.token, "no_proxy": "127.0.0.1"},
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    shutil.copytree(examples, tmp_path / "examples")
    return run


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_curl(run_example):
    printed = run_example("shell", "sh", "-e")
    assert re.findall(r'"decision":"(\w+)"', printed) == ["different", "same"]
    assert printed.endswith('{"removed":"Ann Lee"}')


def test_javascript(run_example, examples, tmp_path):
    samples = read(earwitness.Source(examples / "voice-a-2.flac"), rate=8000)
    soundfile.write(tmp_path / "call.ulaw", samples, 8000, "ULAW", format="RAW")
    checked, streamed = map(str.split, run_example("js", NODE, "--input-type=module").splitlines())
    assert checked[0] == "same"
    assert float(streamed[1]) > 0
