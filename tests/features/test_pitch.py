import numpy as np
import pytest
from voices import analyse, analyse_by_level

from earwitness.features.pitch import track_pitch


def harmonics(hertz, rate, first=1, gain=lambda k: 1 / k):
    """A voice that follows `hertz`, a value a sample, from its `first` harmonic up."""
    phase = 2 * np.pi * np.cumsum(hertz) / rate
    return sum(gain(k) * np.sin(k * phase + k * k) * (k * hertz < 3400) for k in range(first, 49))


def at_frames(values, rate):
    return values[rate // 200 :: rate // 100]


@pytest.mark.parametrize("rate", [8000, 16000])
@pytest.mark.parametrize("first", [1, 2])
@pytest.mark.parametrize("ends", [(70, 380), (380, 70), (70, 90), (300, 380)])
@pytest.mark.parametrize("seconds", [1, 3])
def test_glides_are_tracked_within_one_percent(rate, first, ends, seconds):
    hertz = np.geomspace(*ends, seconds * rate)
    track = track_pitch(harmonics(hertz, rate, first), rate=rate)
    np.testing.assert_allclose(track[3:-3], at_frames(hertz, rate)[3:-3], rtol=0.01)


def test_a_low_voice_is_tracked_through_the_telephone_band_in_noise():
    hertz = np.linspace(85, 110, 16000)
    voice = harmonics(hertz, 8000, first=4)
    voice += np.random.default_rng(0).normal(0, voice.std() / 3, len(voice))
    track = track_pitch(voice, rate=8000)
    np.testing.assert_allclose(track[3:-3], at_frames(hertz, 8000)[3:-3], rtol=0.02)


def test_a_brief_loss_of_the_odd_harmonics_causes_no_octave_jump():
    odd = np.ones(8000)
    odd[3800:4300] = 0
    voice = harmonics(np.full(8000, 120.0), 8000, gain=lambda k: (odd if k % 2 else 1) / k)
    np.testing.assert_allclose(track_pitch(voice, rate=8000)[3:-3], 120, rtol=0.03)


def test_noise_and_silence_are_unvoiced_and_frames_lie_on_the_common_grid():
    noise = np.random.default_rng(0).normal(0, 0.5, 8000)
    signal = np.concatenate([noise, harmonics(np.full(8000, 150.0), 8000), np.zeros(8000)])
    voiced = np.flatnonzero(analyse(lambda: signal, 8000).pitch)
    assert voiced[0] == pytest.approx(100, abs=2)
    assert voiced[-1] == pytest.approx(199, abs=2)


def test_level_does_not_matter():
    voice = harmonics(np.linspace(100, 200, 8000), 8000)
    quiet, loud = (track_pitch(voice * gain, rate=8000) for gain in (1e-4, 3e4))
    np.testing.assert_allclose(quiet, loud, rtol=1e-4)


@pytest.mark.parametrize("length", [0, 79, 80, 500])
@pytest.mark.parametrize("rate", [8000, 16000])
def test_silence_of_any_length_gives_a_finite_value_for_each_frame(length, rate):
    analysis = analyse(lambda: np.zeros(length, np.float32), rate)
    assert analysis.pitch.tolist() == analysis.energy.tolist() == [0] * analysis.frame_count


def test_other_rates_are_refused():
    with pytest.raises(ValueError, match="44100"):
        track_pitch(np.zeros(44100), rate=44100)


def test_energy_is_in_decibels_from_the_mean_of_the_speech():
    gains = np.repeat([0, 1, 0, 0.1, 0], 4000)
    analysis = analyse_by_level(lambda: gains * harmonics(np.full(len(gains), 125.0), 8000), 8000)
    energy = analysis.energy
    assert energy[75] - energy[175] == pytest.approx(20, abs=0.1)
    assert energy[analysis.speech].mean() == pytest.approx(0, abs=1e-3)
