"""Damaged copies of well-formed input give a result or the product's own error, and nothing else.

Set EARWITNESS_FUZZ to a number of cases for a longer run.
"""

import os
import random
from contextlib import suppress

import numpy as np
import pytest

from earwitness.audio.reader import read_pieces
from earwitness.audio.source import Source, merge_spans
from earwitness.audio.spans import parse_ranges
from earwitness.audio.turns import read_turns
from earwitness.base.errors import AudioError, FormatError

CASES = int(os.environ.get("EARWITNESS_FUZZ", 300))

WORDS = [
    *b'" "" ! [ ] - -1 0 1 2 1e999 1e-9 nan inf , . : ; # \\ <NA> SPEAKER A'.split(),
    *(b"\n", b"\r", b"\t", b" ", b"\0", b"\xff", b"\xff" * 4, bytes(4), b"9" * 400, b"9" * 5000),
    *(each.encode() for each in ("²", "٣", "\ufeff", "\u2028", "e\u0308")),
]
LABELS = {
    "rttm": "SPEAKER call 1 0 4.5 <NA> <NA> a <NA> <NA>\n"
    "SPEAKER call 2 3 4 <NA> <NA> b c 0.5 <NA>\n"
    "SPKR-INFO call 1 <NA> <NA> <NA> unknown a <NA>\nSPEAKER call 1 6 1 <NA> <NA> a 1 <NA>\n",
    "audacity": "0.000000\t4.500000\ta\n\\\t100.0\t900.0\n3,5\t7\tb c\n8\t8\t\n",
    "textgrid": 'File type = "ooTextFile"\nObject class = "TextGrid"\nxmin = -1\n9 <exists> 3\n'
    'item [1]:\n"IntervalTier" "a" -1 9 2\n-1 4 "x ""y"""\n4 9 ""\n"TextTier" "p" 0 9 1\n2 "H"\n'
    '"IntervalTier" "who" 0 9 2\n0 6.25e-05 "b"\n3 9 "a"\n',
}


def mutants(data, seed):
    draw = random.Random(seed)
    for _ in range(CASES):
        changed = bytearray(data)
        for _ in range(draw.randint(1, 3)):
            at = draw.randint(0, min(len(changed), draw.choice([100, len(changed)])))
            other = draw.randrange(len(data))
            patch = draw.choice(
                [draw.choice(WORDS), draw.randbytes(1), data[other : other + 30], data, b""]
            )
            cut = draw.choice([0, 1, 5, len(patch), len(patch), len(patch), len(changed)])
            changed[at : at + cut] = patch
        yield bytes(changed)


def check_spans(spans):
    assert spans == merge_spans(spans)
    assert all(0 <= start < end for start, end in spans)


@pytest.mark.parametrize("kind", LABELS)
def test_labels(tmp_path, kind):
    path = tmp_path / "labels"
    for number, data in enumerate(mutants(LABELS[kind].encode(), kind)):
        path.write_bytes(data)
        choices = {
            "recording": ("call.wav", None)[number % 2],
            "channel": (None, 1)[number % 5 < 1],
        }
        with suppress(FormatError):
            check_spans(read_turns(path, ("a", "a", None)[number % 3], **choices))


def test_ranges():
    for data in mutants(b"0-5, 1:30-2:45.5;1:02:03-", 0):
        with suppress(FormatError):
            check_spans(parse_ranges(data.decode(errors="replace")))


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.wav", "pcm_s16le", {}),
        ("a.wav", "pcm_s24le", {"rf64": "always"}),
        ("a.aiff", "pcm_s16be", {}),
        ("a.m4a", "aac", {}),
        ("a.webm", "libopus", {}),
        ("a.opus", "libopus", {}),
        ("a.mp3", "libmp3lame", {}),
        ("a.amr", None, {}),
    ],
)
def test_recordings(talk, encode, name, codec, options):
    amr = b"#!AMR\n" + (b"\x04" + bytes(range(12)) + b"\x44abcde\x7c") * 9
    whole = encode(name, talk(0.1), codec=codec, **options).read_bytes() if codec else amr
    for number, data in enumerate(mutants(whole * 2, name)):
        if number > CASES // 5:
            break
        stated = {"encoding": "alaw", "rate": 8000} if number % 7 == 0 else {}
        with suppress(AudioError):
            assert np.isfinite(next(read_pieces(Source(data, **stated), seconds=1))).all()


def test_a_wav_whose_stated_coding_decodes_no_packet_is_refused(talk, encode):
    data = bytearray(encode("a.wav", talk(0.1), codec="pcm_s16le").read_bytes())
    data[20:22] = b"\x01\x20"  # DTS
    with pytest.raises(AudioError):
        next(read_pieces(Source(bytes(data)), seconds=1))


def test_another_talkers_turn_of_no_length_parts_nothing(tmp_path):
    lines = (
        f"SPEAKER call 1 {turn} <NA> <NA>\n" for turn in ("0 4 <NA> <NA> a", "3 0 <NA> <NA> b")
    )
    (tmp_path / "turns").write_text("".join(lines))
    assert read_turns(tmp_path / "turns", "a") == ((0, 4),)
