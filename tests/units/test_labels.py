from pathlib import Path

import numpy as np
import pytest
import soundfile

import earwitness
from earwitness.base.errors import FormatError
from earwitness.corpus.read import read_corpus
from earwitness.units.labels import read_labels

WORDS = [(0, 0.4, "hello"), (0.4, 0.5, ""), (0.5, 0.9, "world")]
PHONES = [(0, 0.1, "HH"), (0.1, 0.3, "AH0")]


def grid(tiers):
    text = f'"ooTextFile" "TextGrid" 0 1 <exists> {len(tiers)}'
    for name, intervals in tiers.items():
        text += f'\n"IntervalTier" "{name}" 0 1 {len(intervals)}'
        text += "".join(f'\n{start} {end} "{label}"' for start, end, label in intervals)
    return text


def beside_audio(folder, files):
    for name, text in {"a.wav": "", **files}.items():
        (folder / name).write_text(text, encoding="utf-8")
    return read_corpus(folder).recordings[0]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.TextGrid", grid({"words": WORDS})),
        ("a.TextGrid", grid({"Mary": WORDS})),
        ("a.TextGrid", grid({"microphone": [(0, 1, "lapel")], "ORT-MAU": WORDS})),
        ("a.lab", "hello world"),
        ("a.lab", "\ufeffhello\r\nworld\r\n"),
        ("a.lab", "0 4000000 hello\n5000000 9000000 world\n"),
    ],
)
def test_words_are_a_transcript_and_never_phones(tmp_path, name, text):
    recording = beside_audio(tmp_path, {name: text})
    assert (recording.phones, recording.text) == (None, "hello world")
    with pytest.raises(FormatError, match="holds words"):
        read_labels(tmp_path / name)


def test_a_transcript_may_open_with_numbers(tmp_path):
    assert beside_audio(tmp_path, {"a.lab": "4 8 and 15\n"}).text == "4 8 and 15"


@pytest.mark.parametrize(
    "files",
    [
        {"a.TextGrid": grid({"words": WORDS, "Mary - phones": PHONES}), "a.lab": "hello"},
        {"a.TextGrid": grid({"ORT-MAU": WORDS, "MAU": PHONES})},
        {"a.TextGrid": grid({"Mary": PHONES})},
        {"a.TextGrid": grid({"words": WORDS}), "a.lab": "0 1000000 HH\n1000000 3000000 AH0 -7.1"},
    ],
)
def test_phones_are_found_among_other_labels(tmp_path, files):
    assert read_labels(beside_audio(tmp_path, files).phones) == PHONES


def test_ctm_names_the_channel_that_was_cut(tmp_path):
    samples, rate = soundfile.read(Path(__file__).parents[2] / "examples/voice-b.flac", 48_000)
    soundfile.write(call := tmp_path / "call.wav", np.c_[0 * samples, samples], rate)
    earwitness.segment(earwitness.Source(call, channel=2), "syllables").save(tmp_path / "a.ctm")
    rows = (tmp_path / "a.ctm").read_text().splitlines()
    assert {tuple(row.split()[:2]) for row in rows} == {("call", "2")}


@pytest.mark.parametrize(("name", "text"), [("a.lab", "0.1 0.2 aa"), ("a.TextGrid", "hello")])
def test_bad_labels_are_named(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(FormatError, match=name):
        read_labels(tmp_path / name)
