"""Damaged lists give a result or a clear error. Set EARWITNESS_FUZZ_ROUNDS for a longer run."""

import json
import os
import random
import re
from contextlib import suppress

import pytest

from earwitness.base.errors import EarwitnessError
from earwitness.corpus.annotations import read_annotation
from earwitness.corpus.read import read_corpus
from earwitness.corpus.scores import read_scores
from earwitness.corpus.trials import read_enrollments, read_trials
from earwitness.units.lexicon import read_lexicon

ROUNDS = int(os.environ.get("EARWITNESS_FUZZ_ROUNDS", "150"))
TAPE = {"id": "a", "sources": [{"type": "file", "channels": [0, 1], "source": "a.wav"}]}
TURN = {"id": "s", "recording_id": "a", "start": 0.5, "duration": 2, "channel": 1, "gender": "f"}
OBJECTS = [
    {"audio_filepath": "a.wav", "offset": 1, "duration": 2, "label": "x", "channel_selector": 0},
    {"key": "u", "spk": "ann", "wav": "cat a.wav |", "vad": [[1, 2], [3, 4]]},
    {"u": {"wav": {"file": "a.wav", "start": 1, "stop": 2}, "length": 3}},
    {"id": "u", "start": 0, "duration": 5, "recording": TAPE, "supervisions": [TURN]},
    TAPE | {"duration": 9, "transforms": [{"name": "Resample"}]},
    TURN,
]
KALDI = {
    "wav.scp": "a sox -c 1 -t wavpcm a.wav -t wav - remix 1 |\nb ffmpeg -i 'b c.mp3' -f wav - |\n",
    "segments": "u a 0.5 2\nv b 3 -1 1\n",
    "utt2spk": "u ann\nv bob\n",
    "spk2gender": "ann f\nbob m\n",
}
LISTS = [
    "ann a target 2.5\nbob b spoof 1\n1 a b.wav c.wav\n",
    "71 f ab.sph:B,cd.sph:A\n72 m ef.sph:A\n",
    "model,test,side,n,score,label\nann,a,b,0,1.5,target\nbob,b,a,1,-2,bad\n",
    "ann ann x 1.5\nbob ann y -2\n",
    'name;recordings;;file 2\nann;"a, b";c;d\n',
]
MANIFESTS = [
    "ID,duration,wav,start,stop,spk_id\nu,3.0,a.wav,48000,96000,ann\n",
    "path\tonset\toffset\tchannel\tsex\ttime\na.wav\t0:01,5\t3\tB\tf\tnoon\n",
    "path,start_ms,duration\na.wav,500,2\n",
]
LEXICONS = ["word,phones,n\nnew york,N UW,1\n", 'a(2)\t0.9\t1\t/AH0 B/\n"b c" B IY # x\nd 1 2\n']
LABELS = [
    "0 1000000 a\n1000000 9000000 hello\n///\n",
    "hello world\n",
    '"ooTextFile" "TextGrid" 0 1 <exists> 1 "IntervalTier" "x" 0 1 2 0 0.5 "a" 0.5 1 ""',
]
KINDS = {
    "lists": ("list", LISTS, (read_trials, read_scores, read_enrollments)),
    "manifests": ("list.csv", MANIFESTS, (read_corpus,)),
    "json": ("supervisions.json", list(map(json.dumps, OBJECTS)), (read_corpus,)),
    "kaldi": (None, list(KALDI.values()), (lambda path: read_corpus(path.parent),)),
    "lexicons": ("lexicon", LEXICONS, (read_lexicon,)),
    "labels": (None, LABELS, (read_annotation,)),
}
ODD = [*" \t\n\r,;:\"'#|/\\.-[]{}\0é²٣\u2028", "", "0", "-1", "1e999", "NaN", "null", "[]", "{}"]
ODD += ["true", '""', '"\\ud800"', '"\\u0000"', "9" * 5000, "a" * 5000, "a " * 2000, "(" * 5000]


def damaged(text, others, rng):
    """The text with a few of its tokens replaced, added or repeated."""
    token = r'"\w*"|[\w.]+|.|\n'
    tokens, spare = re.findall(token, text), re.findall(token, rng.choice(others))
    for _ in range(rng.choice([1, 1, 2, 3, 6])):
        at = rng.randrange(len(tokens) + 1)
        new = rng.choice([[rng.choice(ODD)], [rng.choice(spare)], tokens[at // 2 : at], []])
        tokens[at : at + rng.choice([0, 1, 1, 1, 3])] = new
    return "".join(tokens)


@pytest.mark.parametrize("kind", KINDS)
def test_damaged_files_give_a_result_or_a_clear_error(tmp_path, kind):
    (name, samples, readers), rng = KINDS[kind], random.Random(0)
    names = {"kaldi": list(KALDI), "labels": ["a.lab", "a.lab", "a.TextGrid"]}.get(kind)
    (tmp_path / "recordings.json").write_text(json.dumps(TAPE))
    for file, text in KALDI.items():
        (tmp_path / file).write_text(text)
    for _ in range(ROUNDS):
        choice = rng.randrange(len(samples))
        path = tmp_path / (name or names[choice])
        path.write_bytes(damaged(samples[choice], samples, rng).encode())
        for read in readers:
            with suppress(EarwitnessError):
                assert read(path)
        path.write_text(samples[choice])
