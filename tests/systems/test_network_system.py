from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from earwitness.features.analysis import Analysis, Step
from earwitness.features.network import Network
from earwitness.systems.default.network import NetworkSystem
from earwitness.voices.front_end import FRONT_END

NETWORK = Path(__file__).parents[1] / "formats/network.onnx"


class Everything(Step):
    def compute(self, analysis):
        return np.ones(analysis.frame_count, bool)


@pytest.mark.parametrize(
    ("seconds", "ample", "expected"), [(19, 20, 19), (80, 20, 40), (300, 20, 78), (80, None, 80)]
)
def test_a_network_hears_an_even_share_of_long_speech(seconds, ample, expected, monkeypatch):
    system, heard = replace(NetworkSystem.of(NETWORK), ample=ample), []
    monkeypatch.setattr(Network, "embed", lambda _, x: heard.append(x) or system.signature)
    ramp = np.linspace(-1, 1, seconds * 16000, dtype=np.float32)
    analysis = Analysis(ramp, 16000, replace(FRONT_END, speech=Everything()))
    assert analysis[system].weight == pytest.approx(seconds)
    samples = np.concatenate(heard) * 32768
    assert len(samples) == expected * 16000
    quarters = np.histogram(samples, 4, analysis.samples[[0, -1]])[0]
    np.testing.assert_allclose(quarters / len(samples), 0.25, atol=0.03)
