import re
import wave

import numpy as np
import pytest
from voices import analyse, speak, telephone

from earwitness.features.analysis import Spectrogram, Step
from earwitness.features.cepstra import PAPER_LFCC, PAPER_MFCC, cepstra, deltas
from earwitness.features.spectrum import (
    Filterbank,
    Framing,
    log_energy,
    log_filterbank,
    power_spectrum,
)


@pytest.fixture(scope="module")
def samples():
    return telephone(speak(0, 0)[0])


@pytest.mark.parametrize("number", range(1, 7))
def test_mfcc_equal_those_of_htk(shared, number):
    folder = shared / "formats/htk"
    text = (folder / f"hcopy{number}.conf").read_text()
    config = dict(re.findall(r"^(\w+)\s*=\s*(\S+)", text, re.MULTILINE))
    with wave.open(str(folder / "test.wav")) as file:
        signal = np.frombuffer(file.readframes(file.getnframes()), "<i2").astype(np.float32)
    warp = [
        float(config[key]) for key in ("WARPFREQ", "WARPLCUTOFF", "WARPUCUTOFF") if key in config
    ]
    bank = Filterbank(
        Framing(0.025, preemphasis=float(config["PREEMCOEF"])),
        filters=int(config["NUMCHANS"]),
        low=float(config["LOFREQ"]),
        high=float(config["HIFREQ"]),
        power=True,
        warp=tuple(warp) or None,
    )
    static = cepstra(log_filterbank(signal, rate=16000, bank=bank), count=12, lifter=22)
    if config["TARGETKIND"].endswith("_E"):
        static[:, 0] = log_energy(signal, rate=16000, window=0.025)
    static = np.roll(static, -1, axis=1)
    ours = np.hstack([static, deltas(static), deltas(deltas(static))])
    theirs = np.fromfile(folder / f"test.wav.fea_htk.{number}", ">f4", offset=12).reshape(-1, 39)
    np.testing.assert_allclose(ours, theirs, atol=5e-3)


def test_power_spectrum_equals_the_plain_formula(samples):
    frames = np.lib.stride_tricks.sliding_window_view(samples.astype(float), 160)[::80]
    emphasised = frames - 0.97 * np.hstack([frames[:, :1], frames[:, :-1]])
    plain = np.abs(np.fft.rfft(emphasised * np.hamming(160), 256)) ** 2
    fast = power_spectrum(samples, rate=8000, framing=Framing())
    np.testing.assert_allclose(fast, plain, rtol=1e-3, atol=1e-6)


def test_deltas_of_a_ramp_are_its_slope_and_flatten_at_the_ends():
    slopes = deltas(np.arange(7.0)[:, None] * 3)[:, 0]
    np.testing.assert_allclose(slopes, [1.5, 2.4, 3, 3, 3, 2.4, 1.5], rtol=1e-6)


def test_lfcc_have_33_columns_standardised_over_the_speech(samples):
    frames = PAPER_LFCC.speech_frames(analyse(samples, 8000))
    assert frames.shape[1] == 33
    np.testing.assert_allclose(frames.mean(axis=0), 0, atol=1e-4)
    np.testing.assert_allclose(frames.std(axis=0), 1, atol=1e-3)


def test_mfcc_have_30_columns_and_lose_only_their_static_mean(samples):
    frames = PAPER_MFCC.speech_frames(analyse(samples, 8000))
    assert frames.shape[1] == 30
    np.testing.assert_allclose(frames[:, :15].mean(axis=0), 0, atol=1e-3)
    assert frames[:, :15].std(axis=0).min() > 1.5


@pytest.mark.parametrize(("gain", "offset"), [(1e-6, 0), (3e4, 0), (0.1, 0.5)])
def test_level_and_offset_change_nothing(samples, gain, offset):
    plain, changed = analyse(samples, 8000), analyse(samples * gain + offset, 8000)
    assert np.array_equal(plain.speech, changed.speech)
    np.testing.assert_allclose(changed[PAPER_LFCC], plain[PAPER_LFCC], atol=0.02)


@pytest.mark.parametrize("length", [0, 1, 79, 80, 161, 800])
def test_every_window_gives_one_frame_for_every_10_ms(samples, length):
    analysis = analyse(samples[4000 : 4000 + length], 8000)
    for window in (0.02, 0.025, 0.032):
        assert len(analysis[Spectrogram(Framing(window))]) == length // 80
    assert np.isfinite(analysis[PAPER_LFCC]).all()


def test_equal_steps_are_computed_once_and_costly_ones_outlive_the_analysis(samples, tmp_path):
    calls = []

    class Length(Step[int]):
        costly = True

        def compute(self, analysis):
            calls.append(1)
            return len(analysis.samples)

    first = analyse(samples, 8000, cache=tmp_path)
    later = analyse(lambda: pytest.fail("the audio was read again"), 8000, cache=tmp_path)
    assert first[Length()] == first[Length()] == later[Length()] == len(samples)
    assert len(calls) == 1
