import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earwitness.audio.spans import parse_range, parse_ranges
from earwitness.audio.turns import read_turns
from earwitness.base.errors import FormatError


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("90-165", (90, 165)),
        ("1:30-2:45.5", (90, 165.5)),
        (" 1:02:03 – ", (3723, math.inf)),
        ("-.5", (0, 0.5)),
        ("75:00-", (4500, math.inf)),
    ],
)
def test_ranges(text, expected):
    assert parse_range(text) == expected


@pytest.mark.parametrize("text", ["", "-", "90", "9-3", "5-5", "1:75-", "1-2-3", "nan-", "1,5-2"])
def test_bad_ranges(text):
    with pytest.raises(FormatError, match=repr(text)):
        parse_range(text)


def rttm(*turns, recording="call"):
    return "".join(
        f"SPEAKER {recording} 1 {start} {end - start} <NA> <NA> {who} <NA> <NA>\n"
        for start, end, who in turns
    )


def textgrid(**tiers):
    """Praat's short text form."""
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", 0, 20, "<exists>"]
    lines.append(len(tiers))
    for name, intervals in tiers.items():
        lines += ['"IntervalTier"', f'"{name}"', 0, 20, len(intervals)]
        for start, end, text in intervals:
            lines += [start, end, f'"{text}"']
    return "".join(f"{line}\n" for line in lines)


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "labels").write_bytes(text.encode(encoding))
        return tmp_path / "labels"

    return save


def test_turns_are_where_only_the_speaker_talks(saved):
    turn = st.tuples(st.integers(0, 30), st.integers(0, 8), st.sampled_from("abc"))

    @given(st.lists(turn, max_size=12))
    def check(drawn):
        turns = [(start, start + length, who) for start, length, who in [*drawn, (39, 1, "a")]]
        talking, found = np.zeros((2, 40), bool), np.zeros(40, bool)
        for start, end, who in turns:
            talking[int(who != "a"), start:end] = True
        for start, end in read_turns(saved(rttm(*turns)), "a"):
            found[int(start) : int(end)] = True
        np.testing.assert_array_equal(found, talking[0] & ~talking[1])

    check()


def test_rttm_as_people_save_it(saved):
    text = ";; note\n\nSPKR-INFO call 1 <NA> <NA> <NA> unknown Zoë <NA>\n" + rttm((1, 2, "Zoë"))
    path = saved(text.replace("\n", "\r\n").replace(" ", "\t"), "utf-8-sig")
    assert read_turns(path, "Zoë") == read_turns(path, None, recording="call.wav") == ((1, 2),)


def test_rttm_joined_from_files_that_each_began_with_a_byte_order_mark(saved):
    path = saved(rttm((1, 2, "a")) + "\ufeff" + rttm((3, 4, "a")), "utf-8-sig")
    assert read_turns(path, "a") == ((1, 2), (3, 4))


def test_rttm_of_several_recordings(saved):
    path = saved(rttm((1, 2, "a")) + rttm((3, 4, "a"), recording="talk.1"))
    assert read_turns(path, "a", recording="talk.1") == ((3, 4),)
    assert read_turns(path, "a", recording="folder/call.wav") == ((1, 2),)
    for recording in (None, "other"):
        with pytest.raises(FormatError, match=r"'call', 'talk\.1'"):
            read_turns(path, "a", recording=recording)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_textgrid_with_a_tier_for_each_speaker(saved, encoding, newline):
    text = textgrid(Zoë=[(0, 4, "well"), (4, 5, " "), (5, 9, "so")], Bo=[(2, 3, "mm")])
    path = saved(text.replace("\n", newline), encoding)
    assert read_turns(path, "Zoë") == ((0, 2), (3, 4), (5, 9))


def test_textgrid_with_speakers_as_texts(saved):
    path = saved(textgrid(who=[(0, 4, "A"), (4, 6, "B"), (6, 9, "A")], words=[(0, 9, "hello")]))
    assert read_turns(path, "A") == ((0, 4), (6, 9))
    assert read_turns(saved(textgrid(who=[(1, 4, "A")])), None) == ((1, 4),)


def test_a_speakers_own_words_are_no_overlap(saved):
    path = saved(textgrid(A=[(0, 4, "oh no")], words=[(0, 2, "oh"), (2.5, 4, "no")]))
    assert read_turns(path, "A") == ((0, 4),)


@pytest.mark.parametrize(
    ("text", "speaker", "cause"),
    [
        (rttm((0, 2, "a"), (2, 3, "b")), None, "choose one of 'a', 'b'"),
        (rttm((0, 2, "a"), (2, 3, "b")), "c", "no speaker 'c'; it has 'a', 'b'"),
        (rttm((0, 9, "a"), (2, 3, "b")), "b", "never speaks alone"),
        (rttm((0, 2, "a"), (3, 1, "a")), "a", "line 2"),
        ("SPEAKER call 1 0,5 2 <NA> <NA> a", "a", "line 1"),
        ("SPEAKER call 1 0 2", "a", "line 1"),
        ("", "a", "no speaker turns"),
        (textgrid(A=[(0, 1, "x")], B=[(1, 2, "x")]), None, "choose one of 'A', 'B'"),
        (textgrid(A=[(0, 1, "x")], B=[(1, 2, "x")]), "x", "several tiers"),
        (textgrid(A=[(0, 1, "x")]), "C", "tiers are 'A'; texts: 'x'"),
        (textgrid(who=[(0, 1, "A"), (1, 2, "B")]), None, "'A', 'B', 'who'"),
        (textgrid(A=[(0, 1, "x")])[:60], "A", "damaged"),
    ],
)
def test_refusals(saved, text, speaker, cause):
    with pytest.raises(FormatError, match=f"labels.*{cause}"):
        read_turns(saved(text), speaker)


def test_unreadable_labels(saved, tmp_path):
    with pytest.raises(FormatError, match="absent: cannot be read"):
        read_turns(tmp_path / "absent", "a")
    with pytest.raises(FormatError, match="UTF-8"):
        read_turns(saved(rttm((0, 1, "Zoë")), "latin-1"), None)


def test_several_ranges():
    assert parse_ranges("1:00-1:10, 0-5;3-8,2:00-") == ((0, 8), (60, 70), (120, math.inf))
    for text in ("0-1,5", "1,5-2,5", "0-5,,7-8", "0-1,5-3", ","):
        with pytest.raises(FormatError, match="range"):
            parse_ranges(text)


@pytest.mark.parametrize("tail", ["<NA> <NA>", "<NA>", "", "0.87 <NA>", "0.87", "<NA> 0", "1 <NA>"])
@pytest.mark.parametrize(
    "names", [("Speaker 1", "Speaker 2"), ("Ann Lee", "Ann de Vos"), ("0", "1")]
)
def test_names_with_spaces(saved, names, tail):
    text = rttm((0, 8, names[0]), (8, 16, names[1]), recording="my call 2")
    path = saved(text.replace("<NA> <NA>\n", f"{tail}\n"))
    assert read_turns(path, names[0], recording="my call 2.wav") == ((0, 8),)
    assert read_turns(path, names[1]) == ((8, 16),)


@pytest.mark.parametrize("tail", ["<NA> <NA> ;; checked", "0.87 <NA> too quiet", "<NA> <NA> <NA>"])
def test_a_remark_after_the_last_field_is_no_part_of_the_name(saved, tail):
    text = rttm((0, 8, "Ann Lee"), (8, 9, "Ann Lee")).replace("<NA> <NA>\n", f"{tail}\n", 1)
    assert read_turns(saved(text), None) == ((0, 9),)


@pytest.mark.parametrize("gap", ["", " "])
def test_rttms_joined_without_a_newline_are_refused(saved, gap):
    text = rttm((0, 4, "ann"), (4, 8, "bob")).rstrip() + gap + rttm((8, 9, "ann"))
    with pytest.raises(FormatError, match="line 2: holds several turns"):
        read_turns(saved(text), "ann")


@pytest.mark.parametrize("name", ["null", '" "'])
def test_a_voice_in_json_needs_a_name(saved, name):
    text = f'{{"recording": "call", "voices": [{{"name": {name}, "turns": [[0, 2]]}}]}}'
    with pytest.raises(FormatError, match="a voice has no name"):
        read_turns(saved(text), None)


def test_a_confidence_of_one_among_fractions(saved):
    lines = (f"SPEAKER c 1 {n} 1 <NA> <NA> ann {conf} <NA>\n" for n, conf in enumerate([0.5, 1, 0]))
    assert read_turns(saved("".join(lines)), None) == ((0, 3),)


@pytest.mark.parametrize(
    ("named", "file"),
    [
        ("my_call", "my call.wav"),
        ("/data/Call.WAV", "call.flac"),
        ("ES2002a", "ES2002a.Mix-Headset.wav"),
        ("Zoe\u0308", "Zoë.wav"),
        ("Zoë", "Zoe\u0308.ulaw"),
        ("<NA>", "any.wav"),
        ("waveform", "any.wav"),
        ("renamed_with_its_labels", "labels.wav"),
    ],
)
def test_spellings_of_a_recordings_name(saved, named, file):
    assert read_turns(saved(rttm((1, 2, "a"), recording=named)), "a", recording=file) == ((1, 2),)


@pytest.mark.parametrize("file", ["other.wav", "call2.wav", "call.2.wav", "call-b.wav"])
def test_one_recordings_turns_are_not_anothers(saved, file):
    with pytest.raises(FormatError, match="only 'call'") as caught:
        read_turns(saved(rttm((1, 2, "a"))), "a", recording=file)
    assert (caught.value.code, caught.value.option) == ("no_such_recording", "recording")


@pytest.mark.parametrize("asked", ["Zoë", "Zoe\u0308"])
@pytest.mark.parametrize(
    "text",
    [
        rttm((0, 2, "Zoë"), (1, 3, "Zoe\u0308")),
        "0\t2\tZoë\n1\t3\tZoe\u0308\n",
        textgrid(who=[(0, 2, "Zoë"), (2, 3, "Zoe\u0308")]),
    ],
)
def test_accents_have_one_spelling(saved, text, asked):
    assert read_turns(saved(text), asked) == ((0, 3),)


@pytest.mark.parametrize("point", [".", ","])
def test_audacitys_labels(saved, point):
    text = (
        "0.500000\t4.000000\tSpeaker 1\r\n\\\t300.000000\t3400.000000\r\n"
        "2.000000\t2.000000\tcough\r\n3.000000\t6.000000\tSpeaker 2\r\n"
        "7.000000\t9.250000\tSpeaker 1"
    )
    assert read_turns(saved(text.replace(".", point)), "Speaker 1") == ((0.5, 3), (7, 9.25))
    assert read_turns(saved("1.0\t2.0\t\n3.0\t4.0\n"), None) == ((1, 2), (3, 4))
    assert read_turns(saved("start end who\n5e-1 2E+00 a\0\n3 4 a\n"), "a") == ((0.5, 2), (3, 4))


@pytest.mark.parametrize(
    "text",
    [
        "0\t2\ta\n3\tx\ta\n",
        "0\t2\ta\n4\t3\ta\n",
        "0\t2\ta\n0\t1 250.5\ta\n",
        "0\t2\ta\n0\t1,250\ta\n",
        rttm((0, 1, "a")) + rttm((0, 1, "b")).replace("SPEAKER", "SPEAKR"),
    ],
)
def test_a_damaged_line_is_not_passed_over(saved, text):
    with pytest.raises(FormatError, match="line 2"):
        read_turns(saved(text), "a")


def test_a_textgrid_that_starts_before_zero_and_lacks_its_last_newline(saved):
    path = saved(textgrid(who=[(-2, 1, "A"), (1, 2, "B"), (2, 3, "A")]).rstrip())
    assert read_turns(path, "A") == ((0, 1), (2, 3))
