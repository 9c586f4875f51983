import json
import math
import re
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

from earwitness.wording import ratio_against, statement

VOICE = Path(__file__).parents[2] / "examples/voice-b.flac"


@pytest.mark.parametrize("edge", [2, 10, 100, 1000, 10_000])
@pytest.mark.parametrize("sign", [1, -1])
def test_one_printed_ratio_always_gets_the_same_words(edge, sign):
    below, near, above = (
        statement(sign * math.log(edge * share), bounded=False) for share in (0.9, 0.996, 1.004)
    )
    assert near == above
    assert below.split(":")[1] != above.split(":")[1]


def test_a_rounded_ratio_does_not_contradict_its_decision():
    ratios = (9.87, 9.91, 9.8, 1 / 9.97, 1 / 10.03)
    texts = [ratio_against(math.log(ratio), math.log(9.9)) for ratio in ratios]
    assert texts == ["just under 9.9", "9.9", "9.8", "just over 1/10", "1/10"]


def test_the_report_gives_the_bandwidth_that_the_command_line_does(run, tmp_path):
    """A telephone call, with the faint image above 4 kHz that a cheap resampler leaves."""
    samples, rate = soundfile.read(VOICE)
    call = soxr.resample(samples, rate, 8000)
    imaged = np.zeros(2 * len(call))
    imaged[::2] = call
    spectrum = np.fft.rfft(imaged)
    spectrum[len(spectrum) * 48 // 80 :] = 0
    soundfile.write(path := tmp_path / "call.wav", np.fft.irfft(spectrum), 16000)
    _, output, _ = run("verify", path, VOICE, "--json", "--report", page := tmp_path / "case.html")
    expected = [f"{side['bandwidth'] / 1000:.1f}" for side in json.loads(output)["quality"]]
    assert re.findall(r"([\d.]+) kHz</td>", page.read_text()) == expected[::-1]  # B is first
