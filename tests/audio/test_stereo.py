import numpy as np
import pytest
import scipy.signal

from earwitness.audio import reader
from earwitness.audio.reader import RATE, read, read_pieces
from earwitness.audio.source import Signal, Source
from earwitness.base.errors import AudioError


def noise(like, level):
    return np.random.default_rng(1).normal(0, level, len(like))


def in_room(samples, seed):
    """As much reverberation as direct sound, falling by 60 dB in half a second."""
    tail = np.random.default_rng(seed).normal(size=8000) * np.logspace(0, -3, 8000)
    response = np.append(1, tail / np.linalg.norm(tail))
    return scipy.signal.fftconvolve(samples, response)[: len(samples)]


ONE_TALKER = {
    "copy": lambda x: x,
    "quieter": lambda x: 0.1 * x,
    "inverted": lambda x: -0.9 * x,
    "delayed": lambda x: 0.9 * np.roll(x, 480),
    "offset": lambda x: 0.5 * x + 0.3,
    "noisy": lambda x: 0.3 * x + noise(x, 0.01),
    "distant": lambda x: 0.3 * in_room(x, 0),
    "silent": lambda x: 0 * x,
    "hiss": lambda x: noise(x, 0.2),
    "hum": lambda x: 0.3 * np.sin(np.arange(len(x)) * 2 * np.pi * 50 / RATE),
    "click": lambda x: 1.0 * (np.arange(len(x)) == 5000),
}


@pytest.mark.parametrize("kind", ONE_TALKER)
@pytest.mark.parametrize("order", [1, -1])
def test_one_talker_gives_the_better_channel_untouched(talk, kind, order):
    samples = talk(10)
    stereo = np.array([samples, ONE_TALKER[kind](samples)][::order])
    np.testing.assert_array_equal(read(Signal(stereo, RATE)), samples)


def test_a_microphone_pair(talk):
    pair = np.array([in_room(talk(10), 1), 0.7 * in_room(talk(10), 2)], np.float32)
    np.testing.assert_array_equal(read(Signal(pair, RATE)), pair[0])


@pytest.mark.parametrize("gain", [1, 0.03])
@pytest.mark.parametrize("bleed", [0, 0.03, 0.3])
@pytest.mark.parametrize("manner", ["turns", "at once", "one remark"])
def test_two_talkers_are_never_mixed(talk, manner, bleed, gain):
    a, b, time = talk(20), talk(20, seed=1), np.arange(20 * RATE) / RATE
    if manner != "at once":
        second = time % 8 > 4 if manner == "turns" else time > 18
        a, b = a * ~second, b * second
    with pytest.raises(AudioError, match=r"call: .*choose channel 1 \(left\) or 2 \(right\)"):
        read(Signal(np.array([a + bleed * b, gain * (b + bleed * a)]), RATE, "call"))


@pytest.mark.parametrize("kept", [0, 1 << 30])
def test_the_whole_recording_decides(talk, encode, monkeypatch, kept):
    monkeypatch.setattr(reader, "_KEPT_BYTES", kept)
    speech, quiet = talk(5), np.zeros(40 * RATE)
    left, right = np.append(speech, quiet), np.append(quiet, speech).astype(np.float32)
    path = encode("call.wav", [left, right], codec="pcm_f32le")
    with pytest.raises(AudioError, match="choose channel"):
        next(read_pieces(Source(path), seconds=5))
    np.testing.assert_array_equal(read(Source(path, 2)), right)
    np.testing.assert_array_equal(read(Source(path, spans=((40, 45),))), speech)

    path = encode("late.wav", [0 * left, right], codec="pcm_f32le")
    np.testing.assert_array_equal(np.hstack(list(read_pieces(Source(path), seconds=5))), right)


def test_silence_is_left_for_the_analysis_to_refuse():
    assert not read(Signal(np.zeros((2, RATE)), RATE)).any()


def test_a_mix_beside_one_of_its_talkers(talk):
    a, b = np.append(talk(6), np.zeros(14 * RATE)), np.append(np.zeros(6 * RATE), talk(14, seed=1))
    with pytest.raises(AudioError, match="choose channel"):
        read(Signal(np.array([a + b, b]), RATE))
