import gzip
import json

import numpy as np
import pytest
import soundfile

from earwitness.audio.source import Source
from earwitness.base.errors import FormatError
from earwitness.corpus.read import read_corpus
from earwitness.corpus.recording import Recording


def sound(path, rate=16_000):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.zeros(rate), rate, format="WAV")
    return path


def spans(path):
    return [recording.source.spans for recording in read_corpus(path).recordings]


def lines(*objects):
    return "".join(json.dumps(each) + "\n" for each in objects)


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("start,duration", "8,4.5"),
        ("Offset,Dur", "8,4.5"),
        ("onset,offset", "8,12.5"),
        ("start_sec,length", "8,4.5"),
        ("Start (ms),End (ms)", "8000,12500"),
        ("startTimeMs,duration_s", "8000,4.5"),
        ("start_sample,end_sample", "64000,100000"),
        ("segment_start,segment_end", "0:08,00:00:12.5"),
        ("tmin,tmax,duration", "8,12.5,60"),
        ("start,end,start_date,timestamp", "8,12.5,2024-01-02,1700000000"),
    ],
)
def test_each_way_of_giving_a_stretch(saved, tmp_path, headings, cells):
    sound(tmp_path / "a.wav", 8000)
    assert spans(saved(f"path,{headings}\na.wav,{cells}\n")) == [((8, 12.5),)]


def test_a_duration_alone_is_that_of_the_file(saved):
    assert spans(saved("path,duration,num_frames\na.wav,3.2,51200\n")) == [()]


@pytest.mark.parametrize(
    ("headings", "cells", "message"),
    [
        ("start_frame,end_frame", "800,1250", "'start_frame' seems to hold times"),
        ("from,to", "8,12.5", "'from' seems"),
        ("time", "8-12.5", "'time' seems"),
        ("start,len_frames", "8,450", "'len_frames' seems"),
        ("start,offset", "8,2", "'offset' seems"),
        ("start,begin", "8,9", "both 'start' and 'begin'"),
        ("end,duration", "8,2", "no start"),
        ("start,end,duration", "0,3000,3", "name the unit"),
        ("start,end", "48000,96000", "name the unit"),
    ],
)
def test_times_that_are_not_understood_are_refused(saved, headings, cells, message):
    with pytest.raises(FormatError, match=message) as caught:
        read_corpus(saved(f"path,{headings}\na.wav,{cells}\n"))
    assert caught.value.code == "unclear_times"


@pytest.mark.parametrize(
    ("rate", "row"),
    [
        (16_000, "u,3.0,a.wav,48000,96000,ann"),
        (8000, "u,21.7,$data_root/a.wav,24000,48000,ann"),  # the duration of the whole file
        (8000, "u,3,a.wav,3,6,ann"),
    ],
)
def test_speechbrain_counts_samples(saved, tmp_path, rate, row):
    source = Source(sound(tmp_path / "a.wav", rate), None, ((3, 6),))
    path = saved(f"ID,duration,wav,start,stop,spk_id\n{row}\n")
    assert read_corpus(path).recordings == (Recording("u", source, "ann", session="a"),)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("wav.scp", "a audio/a.wav\n"),
        ("wav.scp", "a sox -c 1 -t wavpcm -e signed-integer audio/a.wav -t wavpcm - |\n"),
        ("list.csv", "id,path\na,audio/a.wav\n"),
        ("list.json", '{"key": "a", "wav": "audio/a.wav"}\n'),
    ],
)
def test_paths_start_beside_the_list_or_else_at_the_working_directory(
    saved, tmp_path, monkeypatch, name, text
):
    monkeypatch.chdir(tmp_path)
    path = saved(text, f"data/test/{name}")
    for place in ("audio/a.wav", "data/test/audio/a.wav"):
        audio = saved(name=place)
        assert read_corpus(path).find("a").source.path == audio


def test_a_missing_file_is_not_replaced_from_the_working_directory(saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(name="b.wav"), saved(name="data/a.wav")
    corpus = read_corpus(saved("a a.wav\nb b.wav\n", "data/wav.scp"))
    assert corpus.find("b").source.path == tmp_path / "data/b.wav"


def test_a_folder_gives_whatever_can_be_decoded(saved, tmp_path):
    saved(name="ann/1.gsm"), saved("notes", "ann/README"), saved("x", "ann/2.log")
    sound(tmp_path / "ann/call.0017"), sound(tmp_path / "ann/voicemail")
    ids = [recording.id for recording in read_corpus(tmp_path).recordings]
    assert ids == ["ann/1", "ann/call.0017", "ann/voicemail"]


NEMO = {"id": "u", "audio_filepath": "a.wav", "offset": 1, "duration": 2, "label": "ann"}
TAPE = {"id": "a", "sources": [{"type": "file", "channels": [0], "source": "a.wav"}], "duration": 9}
TURN = {"id": "s", "recording_id": "a", "start": 0.5, "duration": 2, "channel": 0, "speaker": "ann"}
CUT = {"id": "u", "start": 0.5, "duration": 5, "recording": TAPE, "supervisions": [TURN]}


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(
    "text",
    [
        lines(NEMO),
        "\ufeff\r\n// dev set\n" + lines(NEMO | {"text": "-", "rttm_filepath": None}, NEMO),
        json.dumps([NEMO], indent=2),
        lines({"key": "u", "spk": "ann", "wav": "a.wav", "vad": [["1", "2"], [2, 3]]}),
        json.dumps({"u": {"wav": "{data_root}/a.wav", "start": 1, "end": 3, "spk_id": "ann"}}),
        json.dumps({"u": {"wav": {"file": "a.wav", "start": 8000, "stop": 24000}, "spk": "ann"}}),
        lines(CUT),
    ],
)
def test_each_toolkits_json(tmp_path, text, packed):
    source = Source(sound(tmp_path / "a.wav", 8000), None, ((1, 3),))
    path = tmp_path / ("list.jsonl.gz" if packed else "list.json")
    path.write_bytes(gzip.compress(text.encode()) if packed else text.encode())
    assert read_corpus(path).recordings == (Recording("u", source, "ann", session="a"),)


def test_nemos_placeholder_is_no_speaker_and_its_channels_count_from_zero(saved):
    fields = NEMO | {"label": "infer", "offset": 0, "duration": None, "channel_selector": 1}
    (found,) = read_corpus(saved(lines(fields))).recordings
    assert (found.speaker, found.source.channel, found.source.spans) == (None, 2, ())


def test_lhotse_supervisions_find_their_recordings(saved, tmp_path):
    stereo = TAPE | {"sources": [{"type": "file", "channels": [0, 1], "source": "a.wav"}]}
    tapes = saved(lines(stereo), "swb_recordings_dev.jsonl")
    turns = lines(
        TURN | {"channel": 1, "gender": "F"}, TURN | {"id": "t", "start": 0, "duration": 9}
    )
    file = tmp_path / "a.wav"
    assert read_corpus(saved(turns, "swb_supervisions_dev.jsonl")).recordings == (
        Recording("s", Source(file, 2, ((0.5, 2.5),)), "ann", "f", "a"),
        Recording("t", Source(file, 1), "ann"),
    )
    assert read_corpus(tapes).recordings == (Recording("a", Source(file)),)


def test_a_cut_of_two_people_gives_each_their_own_speech(saved):
    other = TURN | {"id": "t", "speaker": "bob", "start": 3, "duration": 4}
    found = read_corpus(saved(lines(CUT | {"supervisions": [TURN, other]}))).recordings
    assert [(r.id, r.speaker, *r.source.spans) for r in found] == [
        ("s", "ann", (1, 3)),
        ("t", "bob", (3.5, 5.5)),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (lines(NEMO) + "\n{'wav': 'a.wav'}\n", "line 3: is not JSON"),
        (lines(NEMO, {"label": "bob"}), "line 2: names no audio file"),
        (lines(NEMO | {"audio_filepath": ["a.wav", "b.wav"]}), "must be one value"),
        (lines(CUT | {"start": float("nan")}), "expected a number"),
        (lines(TURN), "keep the recordings beside them"),
        (lines({"id": "m", "tracks": []}), "mixed"),
        (lines(CUT | {"recording": TAPE | {"transforms": [{"name": "Speed"}]}}), "'Speed'"),
        (lines(TAPE | {"sources": [{"type": "url", "source": "a.wav"}]}), "'url' is not read"),
        (lines({"wav": "sox a.wav -t wav - speed 2 |"}), "never run"),
        pytest.param('{"a":' * 100_000, "too deep", id="deep"),
    ],
)
def test_bad_json(saved, text, message):
    with pytest.raises(FormatError, match=message):
        read_corpus(saved(text))


def test_a_gzip_file_that_stops_short(tmp_path):
    (path := tmp_path / "cuts.jsonl.gz").write_bytes(gzip.compress(lines(CUT).encode())[:-9])
    with pytest.raises(FormatError, match="not a whole gzip file"):
        read_corpus(path)
