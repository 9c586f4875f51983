import json
import math
import pickle

import numpy as np
import pytest

import earwitness
from earwitness import Corpus, Recording, Source, Trials, excerpt
from earwitness.audio.reader import RATE, write_wav
from earwitness.audio.spans import intersect, total_length


@pytest.fixture(scope="module")
def files(talk, call, tmp_path_factory):
    """Beside the call: its first voice alone, and another call between the same two."""
    folder = tmp_path_factory.mktemp("files")
    write_wav(folder / "alone.wav", talk(("again", 0, 10), ("a", 10.2, 19)), RATE)
    write_wav(folder / "other.wav", talk(("again", 10, 18), ("b", 10.2, 12.2)), RATE)
    return {"call": call, "alone": folder / "alone.wav", "other": folder / "other.wav"}


def test_one_voice_against_several_gets_the_mean_of_their_ratios(files, engine):
    verdict = engine.verify(files["alone"], files["call"])
    each = [engine.verify(files["alone"], excerpt(files["call"], talker=n)) for n in (1, 2)]
    assert [one.decision for one in (verdict, *each)] == ["same", "same", "different"]
    assert verdict.likelihood_ratio == pytest.approx(np.mean([e.likelihood_ratio for e in each]))
    assert [voice.name for voice in verdict.matched] == ["1", "1"]
    assert "one of the 2 voices" in verdict.statement
    assert engine.verify(files["call"], files["alone"]).llr == pytest.approx(verdict.llr, abs=0.01)
    for name, share in verdict.contributions.items():
        without = np.mean([math.exp(one.llr - one.contributions[name]) for one in each])
        assert verdict.likelihood_ratio / without == pytest.approx(math.exp(share))


def test_a_false_accept_rate_is_shared_among_the_voices(files, engine):
    verdict = engine.verify(files["alone"], files["call"], false_accept_rate=0.02)
    assert verdict.threshold == verdict.fusion.threshold(0.01)


def test_a_talkers_number_gives_what_their_turns_give(files, engine, tmp_path):
    earwitness.write_turns(engine.diarize(files["call"]), turns := tmp_path / "call.json")
    parts = excerpt(files["call"], talker="2"), excerpt(files["call"], turns=turns, talker="2")
    by_number, by_turns = (engine.verify(files["alone"], part) for part in parts)
    assert by_number.systems == pytest.approx(by_turns.systems)


def test_one_person_is_summarised_as_if_nobody_had_looked_for_others(files, engine):
    ((heard,),), (plain,) = engine.hear(files["alone"]), engine.summarise(files["alone"])
    assert heard.summary.key == plain.key
    ((blended,),) = engine.hear(excerpt(files["call"], voices=1))
    assert blended.summary.key == engine.summarise(files["call"])[0].key


def test_several_voices_on_both_sides_give_pairs_and_no_verdict(files, engine, run):
    with pytest.raises(earwitness.SeveralVoices) as raised:
        engine.verify(files["call"], files["other"])
    several = pickle.loads(pickle.dumps(raised.value))
    assert [voice.name for voice in several.pairs[0].matched] == ["1", "1"]
    assert len(several.pairs) == 4
    status, output, errors = run("verify", files["call"], files["other"])
    assert (status, "How each pair compares" in output, "--talker" in errors) == (2, True, True)
    answer = json.loads(run("verify", files["call"], files["other"], "--json")[1])
    assert (answer["error"]["code"], "decision" in answer) == ("several_voices", False)
    assert answer["pairs"] == several.to_json()["pairs"]
    status, output, _ = run("verify", files["call"], files["other"], "--talker=1", "--talker=-")
    assert (status, "The likeliest is voice 1, which speaks at 0:00" in output) == (0, True)


def test_a_voice_that_is_not_there_is_refused_with_those_that_are(files, engine):
    with pytest.raises(earwitness.AudioError, match=r"no voice '3'; it has voice 1 \(.*voice 2"):
        engine.hear(excerpt(files["call"], talker=3))


def test_score_gives_what_verify_gives(files, engine):
    corpus = Corpus("c", tuple(Recording(name, Source(path)) for name, path in files.items()))
    pairs = [("alone", "call"), ("call", "alone"), ("call", "other"), ("pool", "other")]
    pool = {"pool": ["alone", "call"]}
    llr = earwitness.score(Trials.of(pairs), corpus, enrollments=pool, model=engine).columns["llr"]
    expected = [engine.verify(files[a], files[b]).llr for a, b in [*pairs[:2], ("alone", "other")]]
    assert llr == pytest.approx([*expected[:2], math.nan, expected[2]], nan_ok=True, abs=1e-6)
    blended = earwitness.score(Trials.of(pairs[2:3]), corpus, model=engine, voices=1)
    assert np.isfinite(blended.columns["llr"]).all()


def test_a_shared_prompt_is_set_aside(talk, engine):
    first, second = talk(("a", 0, 5), ("again", 0, 5)), talk(("b", 0, 5), ("a", 0, 5))
    verdict = engine.verify((first, RATE), (second, RATE))
    assert verdict.decision == "different"
    for spans, prompt in zip(verdict.shared, ((0, 5), (5.5, 10.5)), strict=True):
        assert total_length(intersect(spans, (prompt,))) > 4.8
        assert total_length(spans) < 6


def test_voices_keep_their_numbers_when_a_prompt_is_set_aside(talk, engine):
    first, second = (talk(("a", 0, 5), turn) for turn in [("again", 0, 5), ("b", 0, 6)])
    verdict = engine.verify((first, RATE), (second, RATE))
    assert [voice.name for voice in verdict.voices[1]] == ["2"]
    assert engine.verify((first, RATE), excerpt((second, RATE), talker=2)).llr == verdict.llr


def test_a_prompt_alone_meets_only_the_rest_of_a_call(talk, engine):
    verdict = engine.verify((talk(("a", 0, 5)), RATE), (talk(("a", 0, 5), ("b", 0, 9)), RATE))
    assert (verdict.decision, verdict.identical, verdict.shared[0]) == ("different", False, ())


def test_too_little_beside_the_shared_audio_is_refused_with_that_cause(talk, engine):
    first, second = talk(("a", 0, 4), ("again", 0, 0.8)), talk(("a", 0, 4), ("b", 0, 6))
    with pytest.raises(earwitness.AudioError, match="apart from audio that the other"):
        engine.verify((first, RATE), (second, RATE))


def test_one_recording_twice_is_same_and_says_why(files, engine, run):
    verdict = engine.verify(files["call"], excerpt(files["call"], times="1-"))
    assert (verdict.decision, verdict.identical) == ("same", True)
    assert "one recording" in run("verify", files["alone"], files["alone"])[1]
    assert engine.verify(excerpt(files["call"], talker=1), files["call"]).identical


def test_two_voices_of_one_recording_are_compared_as_people(files, engine):
    verdict = engine.verify(*(excerpt(files["call"], talker=number) for number in (1, 2)))
    assert (verdict.decision, verdict.identical) == ("different", False)
