import numpy as np
import pytest
import soxr
from scipy.signal import lfilter
from voices import analyse, speak, telephone

from earwitness.audio.channel import add_noise
from earwitness.features.analysis import Analysis
from earwitness.features.quality import Quality
from earwitness.voices.front_end import FRONT_END, PAPER_FRONT_END

TIME = np.arange(20 * 8000) / 8000
NOISE = np.random.default_rng(0).normal(0, 1, len(TIME))


def tone(hertz):
    return np.sin(2 * np.pi * hertz * TIME)


NOT_SPEECH = {
    "silence": 0 * TIME,
    "offset": 0 * TIME + 0.3,
    "white noise": NOISE,
    "brown noise": lfilter([1], [1, -0.99], NOISE),
    "noise after digital silence": NOISE * (TIME > 8),
    "tone": tone(1000),
    "hum": sum(tone(50 * k) / k for k in range(1, 30)),
    "sweep": np.sin(2 * np.pi * (300 * TIME + 70 * TIME**2)),
    "busy signal": (tone(480) + tone(620)) * (TIME % 1 < 0.5) + 0.02 * NOISE,
    "ringing": (tone(400) + tone(450)) * (TIME % 3 < 1),
    "dialling": (tone(697 + 80 * (TIME // 0.2 % 3)) + tone(1336)) * (TIME % 0.2 < 0.1),
    "clicks": NOISE * (TIME % 0.7 < 0.003) + 1e-3 * NOISE,
}


@pytest.mark.parametrize("front_end", [FRONT_END, PAPER_FRONT_END], ids=["network", "level"])
@pytest.mark.parametrize("name", NOT_SPEECH)
def test_other_sounds_are_not_speech(name, front_end):
    assert Analysis(NOT_SPEECH[name], 8000, front_end).quality.seconds < 0.3


def test_speech_is_found_and_pauses_are_not():
    samples = telephone(speak(3, 0)[0])
    loud = np.abs(samples[: len(samples) // 80 * 80]).reshape(-1, 80).max(axis=1) > 0.01
    speech = analyse(samples, 8000).speech
    assert speech[loud].mean() > 0.95
    assert not speech[:15].any()
    assert not speech[-15:].any()


@pytest.mark.parametrize("hiss", [0, 1e-4])
def test_minutes_of_leading_silence_change_nothing(hiss):
    samples = telephone(speak(3, 0)[0])
    silence = np.random.default_rng(1).normal(0, hiss, 180 * 8000)
    sides = samples, np.r_[silence, samples]
    plain, late = (Analysis(each, 8000, PAPER_FRONT_END) for each in sides)
    assert not late.speech[:18000].any()
    assert late.quality.seconds == pytest.approx(plain.quality.seconds, rel=0.02)
    # The network hears 2.5 s to each side, so only frames within that of the silence may differ.
    plain, late = (analyse(each, 8000).speech for each in sides)
    assert not late[:18000].any()
    assert np.mean(late[18250:] != plain[250:]) < 0.01


def test_noise_lowers_the_measured_ratio_by_as_much():
    samples = telephone(speak(2, 0)[0])
    noise = NOISE[: len(samples)]
    high, low = (analyse(add_noise(samples, noise, snr=s), 8000).quality.snr for s in (25, 15))
    assert high - low == pytest.approx(10, abs=2.5)


@pytest.mark.parametrize("hiss", [0, 0.003])
def test_bandwidth_is_measured_whatever_the_sample_rate(hiss):
    full = speak(2, 0)[0]
    call = soxr.resample(telephone(full), 8000, 16000)
    call += np.random.default_rng(1).normal(0, hiss, len(call))
    assert analyse(full, 16000).bandwidth >= FRONT_END.full_band
    assert 3000 < analyse(call, 16000).bandwidth < 4300


def test_qualities_add_by_their_seconds():
    total = Quality(30, 20, 4000) + Quality(10, 40, 8000)
    assert (total.seconds, total.snr, total.bandwidth) == (40, 25, 5000)
