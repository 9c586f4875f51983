import gc

import numpy as np
import pytest
from scipy.signal import correlate, fftconvolve
from voices import speak, telephone

from earwitness.audio.channel import add_noise, change_speed, convolve, simulate_channel
from earwitness.audio.codecs import TELEPHONE, WIDEBAND, transcode

WIDE = speak(0, 0, 2)[0]
NARROW = telephone(WIDE)


@pytest.mark.parametrize(
    ("codec", "rate"), [(c, 8000) for c in TELEPHONE] + [(c, 16000) for c in WIDEBAND]
)
def test_every_codec_changes_the_signal_but_keeps_it(codec, rate):
    samples = NARROW if rate == 8000 else WIDE
    for bit_rate in codec.bit_rates:
        coded = transcode(samples, rate=rate, codec=codec, bit_rate=bit_rate)
        likeness = correlate(coded, samples).max() / np.linalg.norm(coded) / np.linalg.norm(samples)
        assert len(coded) == len(samples)
        assert 0.4 < likeness < 0.99999


@pytest.mark.parametrize("codec", TELEPHONE)
def test_a_codec_leaves_nothing_for_a_collector_that_seldom_runs(codec):
    gc.collect()
    gc.disable()
    try:
        transcode(NARROW, rate=8000, codec=codec, bit_rate=codec.bit_rates[0])
        assert gc.collect() == 0
    finally:
        gc.enable()


def test_convolution_equals_that_of_scipy():
    response = np.random.default_rng(0).normal(size=500)
    expected = fftconvolve(NARROW, response)[: len(NARROW)]
    np.testing.assert_allclose(convolve(NARROW, response), expected, atol=1e-4)


def test_noise_is_added_at_the_ratio_asked_for():
    noise = add_noise(NARROW, np.random.default_rng(0).normal(size=len(NARROW)), snr=12) - NARROW
    assert 20 * np.log10(NARROW.std() / noise.std()) == pytest.approx(12, abs=0.05)


def test_speed_moves_pitch_and_length_together():
    faster = change_speed(np.sin(2 * np.pi * 200 * np.arange(8800) / 8000), 1.1)
    assert (len(faster), np.abs(np.fft.rfft(faster)).argmax()) == (8000, 220)


def test_a_channel_is_set_by_its_seed():
    def through(seed):
        rng = np.random.default_rng(seed)
        return simulate_channel(NARROW, rate=8000, rng=rng, voices=[NARROW[::-1]][: seed % 2])

    outputs = [through(seed) for seed in range(8)]
    assert all(np.array_equal(output, through(seed)) for seed, output in enumerate(outputs))
    assert len({output.tobytes() for output in outputs}) == 8
    assert all(np.isfinite(output).all() and len(output) == len(NARROW) for output in outputs)
