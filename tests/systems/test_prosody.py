from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from melodies import hum
from voices import RATE, analyse, speak

from earwitness.audio.source import Source
from earwitness.base.errors import CorpusError
from earwitness.base.stored import deserialise, serialise
from earwitness.corpus.recording import Recording
from earwitness.parallel.dataset import Dataset
from earwitness.report.delivery import DELIVERY
from earwitness.systems.default.prosody import ProsodySettings
from earwitness.systems.papers.kockmann import TABLE_1, TABLE_2
from earwitness.units.syllables import SyllableSettings

SYSTEMS = {"default": ProsodySettings()} | {
    name: replace(settings, syllables=SyllableSettings())
    for name, (settings, _) in (TABLE_1 | TABLE_2).items()
}
MAIN = [SYSTEMS["default"], SYSTEMS["Baseline + deltas + HLDA + eigenchannels"]]


def heard(samples, speaker=None):
    return analyse(lambda: samples, RATE, Recording("id", Source(Path()), speaker))


@pytest.fixture(scope="module")
def calls():
    return [[heard(speak(s, take)[0], str(s)) for take in range(4)] for s in range(18)]


@pytest.fixture(scope="module")
def data(calls):
    return Dataset.of([call for takes in calls[:12] for call in takes])


def trained(settings, data):
    system = settings.train(data)
    return deserialise(serialise((system, system.fit(data))))


@pytest.mark.parametrize("name", SYSTEMS)
def test_new_speakers_score_higher_against_themselves(name, calls, data):
    system, scorer = trained(SYSTEMS[name], data)
    speakers = [scorer.enrol([call[system] for call in takes[:3]]) for takes in calls[12:]]
    scores = scorer.score(speakers, [scorer.probe(takes[3][system]) for takes in calls[12:]])
    others = scores[~np.eye(6, dtype=bool)]
    assert np.mean(scores.diagonal()[:, None] > others) > 0.8


@pytest.mark.parametrize("settings", MAIN)
def test_brief_speech_scores_finitely_and_no_voice_scores_zero(settings, calls, data):
    system, scorer = trained(settings, data)
    voice = calls[12][0].samples
    noise = np.random.default_rng(0).normal(size=RATE)
    signals = [voice[:RATE], voice[3200:8000], voice[3200:4000], noise, 0 * noise, noise[:0]]
    summaries = [heard(samples)[system] for samples in signals]
    speakers = [scorer.enrol([summary]) for summary in summaries]
    scores = scorer.score(speakers, [scorer.probe(summary) for summary in summaries])
    assert np.isfinite(scores).all()
    assert scores[0, 0] > 0
    np.testing.assert_allclose(scores[3:], 0, atol=1e-5)
    np.testing.assert_allclose(scores[:, 3:], 0, atol=1e-5)


def test_summaries_of_pieces_add_up_to_nearly_that_of_the_whole(calls):
    system = ProsodySettings().train(Dataset.of([]))
    whole = heard(np.concatenate([call.samples for call in calls[0][:2]]))[system]
    pieces = calls[0][0][system] + calls[0][1][system]
    traits = system.settings.traits
    assert pieces.voiced == pytest.approx(whole.voiced, rel=0.01)
    assert np.median(np.abs(pieces.describe(traits, 20) - whole.describe(traits, 20))) < 0.02


@pytest.mark.parametrize("settings", MAIN)
def test_speakers_with_one_recording_each_still_train(settings, calls):
    system, scorer = trained(settings, Dataset.of([takes[0] for takes in calls[:3]]))
    summary = calls[5][0][system]
    assert np.isfinite(scorer.score([scorer.enrol([summary])], [scorer.probe(summary)])).all()


@pytest.mark.parametrize("settings", MAIN)
def test_a_corpus_without_voices_is_refused(settings):
    with pytest.raises(CorpusError, match="too little speech"):
        trained(settings, Dataset.of([heard(np.zeros(RATE), name) for name in "ab"]))


def test_delivery_is_read_from_the_sums_of_pieces():
    delivery = hum(100, 141.4)[DELIVERY] + hum(141.4, 200)[DELIVERY]
    assert delivery.median_pitch == pytest.approx(141.4, rel=0.01)
    assert delivery.pitch_spread == pytest.approx(9.6, abs=0.2)
    assert delivery.syllable_rate == pytest.approx(4, abs=0.15)


def test_silence_has_no_delivery():
    delivery = heard(np.zeros(RATE))[DELIVERY]
    assert delivery.median_pitch is delivery.pitch_spread is delivery.syllable_rate is None


def test_a_tone_before_the_speech_is_not_taken_for_its_pitch():
    tone = 3000 * np.sin(2 * np.pi * 425 * np.arange(24000) / 8000)
    samples = np.concatenate([tone, np.zeros(8000), hum().samples])
    assert analyse(lambda: samples, 8000)[DELIVERY].median_pitch == pytest.approx(120, rel=0.01)
