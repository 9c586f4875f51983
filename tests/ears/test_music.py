"""Music is no evidence of a voice, to today's models or to those of format 1."""

from pathlib import Path

import numpy as np
import pytest
import soxr

import earwitness
from earwitness.audio.channel import add_noise
from earwitness.audio.reader import read
from earwitness.features.analysis import Analysis
from earwitness.voices.front_end import FRONT_END, PAPER_FRONT_END

ROOT = Path(__file__).parents[2]
A1, A2, B = (
    read(earwitness.Source(ROOT / f"examples/voice-{name}.flac")) for name in ("a-1", "a-2", "b")
)
MODELS = {"bundled": None, "format 1": ROOT / "tests/formats/model-1-network.ewm"}


def tune(seed, seconds=10):
    """Plucked notes with many harmonics over a bass, as loud as the examples' speech."""
    rng, time = np.random.default_rng(seed), np.arange(4800) / 16000

    def note(hertz):
        harmonics = np.arange(1, 7000 // hertz)
        return np.sin(2 * np.pi * hertz * np.outer(time, harmonics)) @ (1 / harmonics)

    steps = rng.choice([0, 2, 4, 5, 7, 9, 12], round(seconds / 0.3))
    sound = np.hstack([(note(262 * 2 ** (s / 12)) + note(131)) * np.exp(-12 * time) for s in steps])
    return (sound * A1.std() / sound.std()).astype(np.float32)


def at(rate, *parts):
    return soxr.resample(np.hstack(parts), 16000, rate), rate


@pytest.fixture(scope="module", params=MODELS)
def engine(request):
    return earwitness.Engine(MODELS[request.param], neural="none")


def test_a_detector_that_goes_by_level_takes_this_tune_for_speech():
    assert Analysis(tune(0), 16000, PAPER_FRONT_END).speech.mean() > 0.5


@pytest.mark.parametrize("rate", [8000, 16000])
def test_a_tune_alone_has_no_speech(engine, rate):
    with pytest.raises(earwitness.AudioError) as error:
        engine.verify(at(rate, tune(0)), at(rate, tune(1)))
    assert error.value.code == "no_speech"


@pytest.mark.parametrize("rate", [8000, 16000])
def test_a_tune_before_two_strangers_changes_nothing(engine, rate):
    plain = engine.verify(at(rate, A1), at(rate, B))
    held = engine.verify(at(rate, tune(0), A1), at(rate, tune(0), B))
    assert held.decision == plain.decision
    assert held.llr == pytest.approx(plain.llr, abs=0.7)
    assert held.quality[0].seconds == pytest.approx(plain.quality[0].seconds, rel=0.05)


def test_wideband_music_does_not_widen_a_telephone_call(engine):
    call = soxr.resample(at(8000, A1)[0], 8000, 16000)
    assert engine.verify(at(16000, tune(0), call), at(16000, A2)).band == "telephone"


@pytest.mark.parametrize("samples", [A1, A2, B])
def test_the_screen_leaves_plain_speech_every_sample(samples):
    (piece,) = PAPER_FRONT_END.pieces(earwitness.Signal(samples, 16000))
    assert np.array_equal(piece, samples)


@pytest.mark.parametrize("band", ["telephone", "full"])
def test_clean_speech_keeps_its_frames(band):
    clear = Analysis(A1, 16000, PAPER_FRONT_END).speech
    assert FRONT_END.analyse(A1, band).speech[clear].mean() > 0.95


@pytest.mark.parametrize("trouble", ["thump", "noise"])
def test_neither_a_thump_nor_loud_noise_hides_the_speech(trouble):
    time = np.arange(len(A1)) / 16000 - 5
    thump = 100 * A1.std() * np.sin(2 * np.pi * 40 * time) * np.exp(-20 * np.abs(time)) * (time > 0)
    noise = np.random.default_rng(0).normal(size=len(A1))
    spoilt = A1 + thump if trouble == "thump" else add_noise(A1, noise, snr=5)
    clean, found = (earwitness.verify((x, 16000), (A2, 16000)) for x in (A1, spoilt))
    assert found.quality[0].seconds == pytest.approx(clean.quality[0].seconds, rel=0.15)
    assert found.llr > (clean.llr / 2 if trouble == "thump" else 0)
