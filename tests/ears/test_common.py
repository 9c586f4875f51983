"""Audio that two recordings both contain."""

from pathlib import Path

import numpy as np
import pytest
import soxr
import voices
from voices import RATE, speak

from earwitness import Signal, Source
from earwitness.audio.channel import add_noise, convolve, microphone, room
from earwitness.audio.codecs import TELEPHONE, transcode
from earwitness.audio.reader import read
from earwitness.audio.spans import total_length
from earwitness.voices.common import Common, find_common
from earwitness.voices.sketch import Sketch

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@pytest.fixture(scope="module")
def clips():
    """A prompt of 5 s, the same voice saying something else, and another voice."""
    prompt, same, other = (read(Source(path)) for path in sorted(EXAMPLES.glob("*.flac")))
    return prompt[: 5 * RATE], same, other


def common(a, b):
    return find_common(Sketch.of([a]), Sketch.of([b]))


def assert_spans(found, expected):
    np.testing.assert_allclose(found, expected, atol=0.3)


@pytest.mark.parametrize("codec", TELEPHONE, ids=lambda codec: codec.name)
def test_a_prompt_is_found_through_another_line_at_any_offset(clips, codec):
    prompt, same, other = clips
    rng = np.random.default_rng(0)
    call = soxr.resample(np.r_[other[:37_003], prompt, other[37_003:]], RATE, 8000)
    call = convolve(convolve(call, room(rate=8000, rng=rng)), microphone(rate=8000, rng=rng))
    call = add_noise(call, rng.standard_normal(len(call), np.float32), snr=20)
    call = transcode(call / abs(call).max(), rate=8000, codec=codec, bit_rate=codec.bit_rates[0])
    found = find_common(Signal(np.r_[prompt, same], RATE), Signal(-0.01 * call, 8000))
    assert_spans(found.spans, [[(0, 5)], [(2.31, 7.31)]])
    assert found.contained == (False, False)


def test_each_playing_of_a_prompt_is_found_whichever_side_repeats_it(clips):
    prompt, same, other = clips
    once = np.r_[same[: 4 * RATE], prompt]
    twice = np.r_[prompt, other[: 3 * RATE], prompt, other[3 * RATE :]]
    for spans in (common(once, twice).spans, common(twice, once).spans[::-1]):
        assert_spans(spans[0], [(4, 9)])
        assert_spans(spans[1], [(0, 5), (8, 13)])


def jingle():
    time = np.arange(RATE // 4) / RATE
    notes = 220 * 2 ** (np.array([0, 4, 7, 12, 9, 5, 7, 2, 4, 11, 14, 12]) / 12)
    waves = np.sin(2 * np.pi * notes[:, None, None] * np.arange(1, 5)[:, None] * time)
    return (0.1 * waves.sum(axis=1) * np.exp(-8 * time)).ravel()


def test_a_jingle_is_found(clips):
    _, same, other = clips
    found = common(np.r_[jingle(), same], np.r_[other[: 2 * RATE], jingle(), other[2 * RATE :]])
    assert_spans(found.spans, [[(0, 3)], [(2, 5)]])


def test_other_speech_by_one_voice_is_not_common_even_over_one_hum(clips):
    prompt, same, _ = clips
    assert common(prompt, same) == Common()
    assert common(speak(3, 0)[0], speak(3, 1)[0]) == Common()
    hum = 0.003 * np.sin(np.outer(np.arange(len(prompt)), [5, 7, 9]) * np.pi / 160).sum(axis=1)
    assert common(prompt + hum, same[: len(hum)] + hum) == Common()


def test_the_same_sounds_with_their_pulses_elsewhere_are_not_common(monkeypatch):
    """No person could say a sentence again as exactly as this."""
    first, phone, rng = speak(2, 0)[0], voices._phone, np.random.default_rng(0)
    monkeypatch.setattr(voices, "_phone", lambda *given: np.roll(phone(*given), rng.integers(160)))
    assert common(first, speak(2, 0)[0]) == Common()


def test_a_copy_is_one_recording_even_on_a_clock_that_drifts(clips):
    _, same, _ = clips
    copy = np.r_[np.zeros(RATE, np.float32), soxr.resample(same, 1.0001, 1)]
    assert all(common(same, same).contained)
    assert all(common(same, copy).contained)


@pytest.mark.parametrize("level", [1, 0.05])
def test_one_second_of_other_speech_makes_two_recordings(clips, level):
    prompt, same, other = clips
    a, b = np.r_[prompt, level * same[:RATE]], np.r_[prompt, level * other[:RATE]]
    assert common(a, b).contained == (False, False)
    assert common(prompt, b).contained == (True, False)
    assert not all(common(prompt, b).contained)


def test_times_are_those_of_the_audio_as_read():
    path = EXAMPLES / "voice-a-1.flac"
    found = find_common(Source(path, spans=((0, 2), (10, 14))), Source(path, spans=((8, 18),)))
    assert_spans(found.spans, [[(2, 6)], [(2, 6)]])


@pytest.mark.parametrize("length", [0, 1, 100, RATE])
def test_silence_shares_nothing(clips, length):
    silence = np.zeros(length, np.float32)
    assert common(silence, silence) == common(silence, clips[0]) == Common()


def test_a_sketch_does_not_depend_on_its_pieces(clips):
    whole, parts = Sketch.of([clips[0]]), Sketch.of(np.array_split(clips[0], 77))
    np.testing.assert_allclose(whole.power, parts.power, rtol=1e-3, atol=1e-3)
    assert whole.duration == parts.duration == 5


def test_a_prompt_is_found_far_into_a_long_recording(clips):
    prompt, same, _ = clips
    noise = 0.02 * np.random.default_rng(0).standard_normal(129 * RATE, np.float32)
    found = common(np.r_[prompt, same], np.r_[noise, prompt, noise[::-1][: 9 * RATE]])
    assert_spans(found.spans, [[(0, 5)], [(129, 134)]])


@pytest.mark.parametrize("level", [0.3, 0.5, 1])
def test_strangers_over_one_piece_of_music_keep_their_speech(clips, level):
    prompt, _, other = clips
    music = np.resize(jingle(), len(prompt))
    a, b = (x / x.std() + level * music / music.std() for x in (prompt, other[: len(prompt)]))
    found = common(a, b)
    assert found.contained == (False, False)
    assert total_length(found.spans[0]) < 1.5
