import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earwitness.audio.turns import parse_range, read_turns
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
    assert read_turns(path, "Zoë") == read_turns(path, None, recording="renamed") == ((1, 2),)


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
