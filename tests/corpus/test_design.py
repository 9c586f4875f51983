"""Drawing trials from a corpus, and the conditions that pair them."""

from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import earwitness
from earwitness import Corpus, EarwitnessError, Recording, Source, Trials


def made(sessions, takes=3):
    """A speaker for each number of sessions. The first of those is an interview."""
    recordings = (
        Recording(
            id := f"{who}-{day}-{take}",
            Source(f"{id}.wav"),
            str(who),
            "fm"[who % 2],
            str(day),
            condition="call" if day else "Interview",
        )
        for who, count in enumerate(sessions)
        for day in range(count)
        for take in range(takes)
    )
    return Corpus("made", tuple(recordings))


def pairs(trials):
    return [trials.pair(k) for k in range(len(trials))]


def test_a_list_is_balanced_across_sessions_within_a_sex_and_without_repeats():
    corpus = made([60, 2, 3, 3, 1, 1, 4, 4])
    trials = earwitness.trials(corpus, targets=20, nontargets=2)
    counts = Counter()
    for names, same in zip(pairs(trials), trials.is_target, strict=True):
        a, b = map(corpus.find, names)
        assert (a.sex, a.speaker == b.speaker) == (b.sex, same)
        assert not same or a.session != b.session
        counts[a.speaker, same] += 1
    assert [counts[who, True] for who in "01234567"] == [20, 9, 20, 20, 0, 0, 20, 20]
    assert all(counts[who, False] == 2 * counts[who, True] for who in "01234567")
    assert len(set(map(frozenset, pairs(trials)))) == len(trials)
    assert {name[0] for name in trials.tests} == set("01234567")


def test_only_the_seed_changes_a_list():
    corpus = made([3] * 6)
    backwards = replace(corpus, recordings=corpus.recordings[::-1])
    first = pairs(earwitness.trials(corpus, targets=4))
    assert first == pairs(earwitness.trials(backwards, targets=4))
    assert first != pairs(earwitness.trials(corpus, targets=4, seed=1))


def test_conditions_choose_each_side(caplog):
    corpus = made([3] * 6)
    trials = earwitness.trials(corpus, known_condition="interview", questioned_condition="ＣALL.")
    sides = {tuple(corpus.find(name).condition for name in pair) for pair in pairs(trials)}
    assert (sides, trials.is_target.sum()) == ({("Interview", "call")}, 6 * 3 * 6)
    with pytest.raises(EarwitnessError, match="'phone'; it has 'Interview', 'call'"):
        earwitness.trials(corpus, questioned_condition="phone")
    earwitness.trials(corpus, known_condition="call", questioned_condition="call")
    assert "18 recordings in other conditions are left out: 'Interview'" in caplog.text


def test_small_corpora_give_what_they_can_or_say_why_not(caplog):
    trials = earwitness.trials(made([1, 1], takes=2), nontargets=10**9)
    assert (trials.is_target.sum(), len(trials)) == (2, 5)  # the two tests never meet
    for words in ("too easy", "alone of their sex", "only 3 non-target"):
        assert words in caplog.text
    unlabelled = Corpus("flat", (Recording("a", Source("a.wav")),))
    for corpus, cause in (
        (made([2]), "only one speaker"),
        (made([1, 1], takes=1), "no speaker has two recordings"),
        (unlabelled, "does not say who speaks"),
    ):
        with pytest.raises(EarwitnessError, match=cause):
            earwitness.trials(corpus)


NAME = st.text("01fa é,;\"'#=-./", min_size=1, max_size=5).filter(str.strip)


@given(st.lists(st.tuples(NAME, NAME), min_size=2, max_size=4), st.sampled_from(["", ".csv"]))
def test_a_written_list_reads_back(tmp_path_factory, names, suffix):
    trials = Trials.of(names, [k % 2 for k in range(len(names))])
    for _ in range(2):
        earwitness.write_trials(trials, path := tmp_path_factory.getbasetemp() / f"list{suffix}")
    read = earwitness.read_trials(path)
    assert (pairs(read), list(read.is_target)) == (names, list(trials.is_target))


def test_every_layout_gives_conditions(run, tmp_path):
    files = [f"{who}/{kind}/1.wav" for who in "ab" for kind in ("call", "interview", f"{who}-day")]
    for file in files:
        (tmp_path / "folders" / file).parent.mkdir(parents=True)
        (tmp_path / "folders" / file).touch()
    (tmp_path / "list.csv").write_text("path,Condition\na.wav,call\nb.wav,interview\nc.wav,NA\n")
    (tmp_path / "list.jsonl").write_text('{"wav": "a.wav", "condition": "call"}\n')
    (tmp_path / "wav.scp").write_text("a a.wav\nb b.wav\n")
    (tmp_path / "utt2condition").write_text("b police interview\n")
    for name, expected in (
        ("folders", [None, "call", "interview"] * 2),
        ("list.csv", ["call", "interview", None]),
        ("list.jsonl", ["call"]),
        ("wav.scp", [None, "police interview"]),
    ):
        assert [r.condition for r in earwitness.read_corpus(tmp_path / name).recordings] == expected
    options = "--known-condition", "interview", "--questioned-condition", "call"
    assert run("trials", tmp_path / "folders", "-o", tmp_path / "trials", *options)[0] == 0
    assert (tmp_path / "trials").read_text().splitlines()[:2] == [
        "a/interview/1 a/call/1 target",
        "a/interview/1 b/call/1 nontarget",
    ]
