"""Streams, as a program uses them."""

import io
import json
import pickle
from itertools import groupby, pairwise

import numpy as np
import pytest
import soundfile
import soxr

from earwitness import EarwitnessError, Signal, Store, Stream
from earwitness.model.extractor import Extractor

RATE = 16000


def call(store, audio, speaker="Ann", **options):
    stream = Stream(store, speaker, **options)
    return stream.push(audio) + stream.close()


def story(updates):
    """The acceptances and changes, without repeats."""
    steps = (each.decision if each.event == "verdict" else each.event for each in updates)
    return [step for step, _ in groupby(s for s in steps if s in ("same", "speaker_changed"))]


def test_the_person_is_accepted_early_and_ends_near_the_files_ratio(people, ann):
    updates = call(people, ann)
    assert story(updates) == ["same"]
    assert next(each for each in updates if each.decision == "same").speech <= 7
    assert all((each.llr >= each.threshold) == (each.decision == "same") for each in updates)
    assert [each.final for each in updates] == [False] * (len(updates) - 1) + [True]
    whole = people.verify("Ann", Signal(ann, RATE))
    assert updates[-1].llr == pytest.approx(whole.llr, abs=0.7)
    assert updates[-1].speech == pytest.approx(whole.quality[1].seconds, rel=0.05)
    assert json.loads(json.dumps(updates[-1].to_json())) == {
        "event": "verdict",
        "decision": "same",
        "llr": updates[-1].llr,
        "threshold": 0,
        "speaker": "Ann",
        "seconds": len(ann) / RATE,
        "speech": updates[-1].speech,
        "final": True,
    }


def test_an_impostor_is_never_accepted_and_needs_more_than_one_look_would(people, bob):
    updates = call(people, bob)
    assert story(updates) == []
    assert updates[-1].llr < 0
    once = people.verify("Ann", Signal(bob, RATE), false_accept_rate=0.01)
    assert updates[-1].threshold > once.threshold


@pytest.mark.parametrize("speaker", ["Ann", None])
def test_a_takeover_is_reported_and_so_is_the_return(people, ann, bob, speaker):
    updates = call(people, np.r_[ann[: 9 * RATE], bob, ann[9 * RATE :]], speaker)
    assert story(updates) == ["same", "speaker_changed", "same"]
    (change,) = (each for each in updates if each.event == "speaker_changed")
    assert 9 < change.seconds < 18
    assert (change.speaker, updates[-1].speaker) == (speaker, "Ann")
    assert change.decision != "same"


def test_somebody_who_is_handed_the_telephone_is_judged_afresh(people, ann, bob):
    updates = call(people, np.r_[bob, bob, ann[: 12 * RATE]])
    assert story(updates) == ["same"]


def test_identifying_lists_candidates_and_names_no_stranger(people, bob):
    updates = call(people, bob, None)
    assert {each.speaker for each in updates} == {None}
    assert updates[-1].to_json()["candidates"] == [{"speaker": "Ann", "llr": updates[-1].llr}]


@pytest.mark.parametrize("rate", [8000, 44100])
def test_the_chunks_do_not_matter(people, ann, rate):
    samples = np.rint(32767 * soxr.resample(ann[: 7 * RATE], RATE, rate)).astype("<i2")
    data, stream = samples.tobytes(), Stream(people, "Ann", rate=rate)
    cuts = [0, 0, 1, 2, *sorted(np.random.default_rng(0).integers(2, len(data), 300)), len(data)]
    chunks = [data[start:end] for start, end in pairwise(cuts)]
    updates = [update for chunk in chunks for update in stream.push(chunk)] + stream.close()
    assert len(updates) > 3
    assert updates == call(people, samples, rate=rate) == call(people, samples / 32768, rate=rate)


@pytest.mark.parametrize(("encoding", "subtype"), [("mulaw", "ULAW"), ("alaw", "ALAW")])
def test_telephone_codings_are_read_as_libsndfile_reads_them(people, ann, encoding, subtype):
    file, form = io.BytesIO(), {"samplerate": 8000, "subtype": subtype, "format": "RAW"}
    soundfile.write(file, soxr.resample(ann[: 4 * RATE], RATE, 8000), **form)
    data = file.getvalue()
    samples, _ = soundfile.read(io.BytesIO(data), channels=1, dtype="int16", **form)
    expected = call(people, samples, rate=8000)
    assert expected[-1].llr > 0
    assert call(people, data, encoding=encoding, rate=8000) == expected
    assert call(people, np.frombuffer(data, np.uint8), encoding=encoding, rate=8000) == expected


@pytest.mark.parametrize("level", [0, 0.01])
@pytest.mark.parametrize("length", [0, 5, 5 * RATE])
def test_a_call_without_speech_is_inconclusive(people, level, length):
    noise = level * np.random.default_rng(0).standard_normal(length)
    (update,) = call(people, noise)
    assert (update.decision, update.llr, update.speech) == ("inconclusive", 0, 0)
    assert update.seconds == length / RATE


def test_work_and_memory_do_not_grow_with_the_call(people, ann, monkeypatch):
    heard, summarise = [], Extractor.summarise

    def counted(self, audio):
        heard.append(len(audio.samples) / RATE)
        return summarise(self, audio)

    monkeypatch.setattr(Extractor, "summarise", counted)
    stream, sizes = Stream(people, "Ann", rate=8000), []
    turn = np.r_[soxr.resample(ann, RATE, 8000), np.zeros(20 * 8000)]
    for _ in range(6):
        assert story(stream.push(turn)) == ["same"]
        state = vars(stream._segmenter) | vars(stream._segmenter._gate) | vars(stream._follower)
        shared = ("_extractor", "_front_end", "_backend", "_gate", "_decoder")
        sizes.append(len(pickle.dumps([v for name, v in state.items() if name not in shared])))
    assert max(heard) < 6
    assert sum(heard) < 6 * 19 + 10
    assert max(sizes) < min(sizes) + 6 * RATE * 4


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"speaker": "Eve"}, "unknown_name"),
        ({"encoding": "mp3"}, "bad_encoding"),
        ({"rate": 8}, "unsupported_audio"),
        ({"rate": float("nan")}, "unsupported_audio"),
        ({"rate": "8000"}, "needs_rate"),
        *(({"false_accept_rate": r}, "invalid_request") for r in (0, 1, np.nan, "1%", 1e-5)),
    ],
)
def test_bad_settings_are_refused_at_once(people, options, code):
    with pytest.raises(EarwitnessError) as caught:
        Stream(people, **{"speaker": "Ann"} | options)
    assert caught.value.code == code


def test_an_empty_store_is_refused_at_once(tmp_path):
    with pytest.raises(EarwitnessError, match="enrol"):
        Stream(Store(tmp_path / "none.db", neural="none"))


def test_a_bad_chunk_is_refused_and_loses_nothing(people, ann):
    stream = Stream(people, "Ann")
    updates = stream.push(ann[:20_001])
    for chunk in ("text", None, np.zeros((9, 2)), np.array([np.nan]), np.array(["a"])):
        with pytest.raises(EarwitnessError):
            stream.push(chunk)
    updates += stream.push(ann[20_001:50_000, None]) + stream.close()
    assert updates == call(people, ann[:50_000])
    assert stream.close() == []
    with pytest.raises(EarwitnessError, match="closed"):
        stream.push(b"")


def test_faint_chatter_in_a_long_pause_is_no_takeover(people, ann, bob):
    hiss = 0.001 * np.random.default_rng(0).standard_normal(len(bob))
    chatter = 0.01 * (bob + ann[::-1][: len(bob)] + np.roll(bob, RATE)) + hiss
    assert story(call(people, np.r_[ann[: 9 * RATE], chatter, ann[9 * RATE :]])) == ["same"]


def test_a_much_quieter_voice_that_takes_over_is_reported(people, ann, bob):
    assert story(call(people, np.r_[ann[: 9 * RATE], 0.1 * bob])) == ["same", "speaker_changed"]
