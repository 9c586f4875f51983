"""A store and recordings of several voices. The call is real speech: A, then B, then A again."""

import json
import math
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from voices import telephone

import earwitness
from earwitness import Engine, Source, Store, excerpt
from earwitness.audio import reader
from earwitness.audio.spans import intersect, total_length
from earwitness.store.identification import Candidate, IdentifiedVoice, names_for

EXAMPLES = Path(__file__).parents[2] / "examples"
A1, A2, B = (EXAMPLES / f"voice-{name}.flac" for name in ("a-1", "a-2", "b"))


@pytest.fixture(scope="module")
def call(tmp_path_factory):
    """Its file, and when B speaks."""
    a, b = (reader.read(Source(file)) for file in (A2, B))
    half, file = len(a) // 2, tmp_path_factory.mktemp("call") / "call.wav"
    soundfile.write(file, np.r_[a[:half], b, a[half:]], 16000)
    return file, ((half / 16000, (half + len(b)) / 16000),)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("store") / "s.db", model=Engine(jobs=1))
    store.enroll("ann", A1)
    return store


@pytest.fixture
def store(original, tmp_path):
    return Store(shutil.copy(original.path, tmp_path), model=original.engine)


def share(turns, times):
    return total_length(intersect(tuple(map(tuple, turns)), times)) / total_length(turns)


def test_verify_finds_a_person_among_the_voices_and_allows_for_their_number(store, call):
    verdict = store.verify("ann", call[0])
    alone = [store.verify("ann", excerpt(call[0], talker=n)).llr for n in (1, 2)]
    assert verdict.llr == pytest.approx(math.log(np.exp(alone).mean()))
    assert (verdict.decision, [len(side) for side in verdict.voices]) == ("same", [0, 2])
    assert verdict.matched[0] is None
    assert share(verdict.matched[1].turns, call[1]) < 0.1


def test_verify_says_when_the_person_was_enrolled_with_this_very_audio(store, call, run, tmp_path):
    store.enroll("bob", excerpt(call[0], talker=2))
    claims = ("ann", A1), ("bob", call[0]), ("ann", A2), ("bob", A1)
    assert [store.verify(*each).identical for each in claims] == [True, True, False, False]
    for report in ((), ("--report", tmp_path / "r.html")):
        status, text, _ = run("verify", "--speaker", "ann", A1, "--store", store.path, *report)
        assert (status, "one recording" in text, "support" in text) == (0, True, False)


def test_enroll_refuses_several_voices_unless_one_is_chosen(store, call, run):
    def enroll(name, *options):
        return json.loads(
            run("enroll", name, call[0], "--store", store.path, "--json", *options)[1]
        )

    error = enroll("bob", "--force")["error"]
    assert error["code"] == "several_voices"
    assert all(text in error["message"] for text in ("voice 2 (", "--talker", "number of voices"))
    assert enroll("bob", "--talker", 2, "--keep-audio")["recordings"] == 1
    assert store.enroll("bob", excerpt(call[0], talker=2)).recordings == 1
    assert [store.verify("bob", file).decision for file in (B, A1)] == ["same", "different"]
    assert enroll("both", "--voices", 1)["seconds"] > 1.5 * store.recordings("bob")[0].seconds
    with store._binding.people() as people:
        (entry,) = people.entries(people.find("bob"))
    kept = len(reader.read(Source("kept", data=entry.audio))) / 16000
    assert kept == pytest.approx(total_length(call[1]), rel=0.2)


def test_a_corpus_sets_several_voices_aside(store, call, tmp_path):
    (folder := tmp_path / "corpus/bob").mkdir(parents=True)
    for file in (B, call[0]):
        shutil.copy(file, folder)
    intake = store.enroll_corpus(folder.parent)
    assert [person.recordings for person in intake.people] == [1]
    assert ["call.wav: holds voice 1" in line for line in intake.set_aside] == [True]


def test_identify_answers_for_each_voice_from_one_decoding(store, call, run, monkeypatch):
    decoded, decode = [], reader.decode
    monkeypatch.setattr(reader, "decode", lambda source: decoded.append(source) or decode(source))
    found = store.identify(call[0])
    assert len(decoded) == 1
    assert [(each.name, each.speaker) for each in found.voices] == [("1", "ann"), ("2", None)]
    assert (found.voice, found.speaker, found.candidates) == (
        "1",
        "ann",
        found.voices[0].candidates,
    )
    assert share(found.voices[1].turns, call[1]) > 0.9
    assert found.voices[1].threshold > store.identify(excerpt(call[0], talker=2)).threshold + 0.3
    assert found.threshold >= math.log(2 * 9.9) - 1e-9  # what `verify` would need of this voice
    store.enroll("bob", excerpt(call[0], talker=2))
    status, output, _ = run("identify", call[0], "--store", store.path)
    assert (status, "voice 1: ann" in output, "voice 2: bob" in output) == (0, True, True)


def test_each_channel_of_a_call_is_a_voice(store):
    b, a = (reader.read(Source(file))[:128_000] for file in (B, A2))
    stereo = np.stack([np.r_[b, 0 * a], np.r_[0 * b, a]]), 16000
    assert [(v.channel, v.speaker) for v in store.identify(stereo).voices] == [
        (1, None),
        (2, "ann"),
    ]
    store.enroll("bob", excerpt(stereo, talker=1))
    assert store.verify("bob", B).decision == "same"


def test_a_caller_is_found_from_wideband_audio_even_if_enrolled_during_the_search(
    store, monkeypatch
):
    store.identify(B)
    store.enroll("bob", (telephone(reader.read(Source(B))), 8000))
    expected = store.identify(B)
    monkeypatch.setattr("earwitness.store.search.all_wideband", lambda *_: True)
    assert Store(store.path, model=store.engine).identify(B) == expected
    assert expected.speaker == "bob"


def test_diarize_names_the_enrolled(store, call, run, tmp_path):
    plain, named = (earwitness.diarize(call[0], store=each) for each in (None, store))
    assert named == plain.renamed({"1": "ann"})
    assert run("diarize", call[0], "--store", store.path, "-o", file := tmp_path / "c.rttm")[0] == 0
    assert {line.split()[7] for line in file.read_text().splitlines()} == {"ann", "2"}
    assert earwitness.diarize((np.zeros(16000), 16000), store=store).voices == ()
    output = run("diarize", call[0], "--store", tmp_path / "none.db", "--json")[1]
    assert json.loads(output)["error"]["code"] == "empty_store"


def test_no_name_goes_to_two_voices():
    def voice(number, speaker, llr):
        return IdentifiedVoice(number, None, 5, [], speaker, [Candidate("", llr)], 2, 1, False)

    voices = [voice("1", "ann", 4), voice("2", "ann", 6), voice("3", "4", 5)]
    assert names_for(voices, "1234") == {"1": "1", "2": "ann", "3": "4", "4": "voice 4"}
