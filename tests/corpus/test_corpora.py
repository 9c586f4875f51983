import math

import pytest

from earwitness.audio.source import Source
from earwitness.base.errors import CorpusError, EarwitnessError, FormatError
from earwitness.corpus.read import read_corpus
from earwitness.corpus.recording import Recording


def labels(path):
    return [(r.id, r.speaker, r.sex, r.session, r.text) for r in read_corpus(path).recordings]


def test_kaldi_directory_with_segments(saved, tmp_path):
    saved("\ufeffr1 audio/my call.wav\r\n\r\nr2 /data/b.flac\r\n", "wav.scp")
    saved("u1 r1 0.5 2\nu2 r1 3 -1\nu3 r2 0 1 1\n", "segments")
    saved("u1 ann\nu2 ann\nu3 bob\n", "utt2spk")
    saved("ann Female\nbob M\n", "spk2gender")
    saved("u1 GOOD DAY\nu2\n", "text")
    assert labels(tmp_path) == [
        ("u1", "ann", "f", "r1", "GOOD DAY"),
        ("u2", "ann", "f", "r1", None),
        ("u3", "bob", "m", "r2", None),
    ]
    corpus = read_corpus(tmp_path)
    assert corpus.find("u2").source == Source(
        tmp_path / "audio/my call.wav", None, ((3, math.inf),)
    )
    assert corpus.find("u3").source == Source(tmp_path / "/data/b.flac", 2, ((0, 1),))
    with pytest.raises(CorpusError, match="could be 'u1' or 'u2'"):
        corpus.find("my call.wav")


@pytest.mark.parametrize(
    ("command", "file", "channel"),
    [
        ("/opt/bin/sph2pipe -f wav -p -c 2 a.sph |", "a.sph", 2),
        ("flac -c -d -s 'my call.flac'|", "my call.flac", None),
        ("sox a.mp3 -t wav -r 8000 -b 16 - remix 2 |", "a.mp3", 2),
        ("sox -t wav a.wav -c 1 -t wav - rate 8k |", "a.wav", None),
        ("sox -c 1 -t wavpcm -e signed-integer a.wav -t wavpcm - |", "a.wav", None),
        ("cat a.wav |", "a.wav", None),
        ("ffmpeg -v 8 -i a.m4a -f wav -acodec pcm_s16le - |", "a.m4a", None),
        ("ffmpeg -i a.m4a -map_channel 0.0.1 -f wav pipe:1 |", "a.m4a", 2),
        ("ffmpeg -i a.m4a -af 'pan=mono|c0=c0' -f wav - |", "a.m4a", 1),
    ],
)
def test_a_plain_conversion_names_its_file(saved, tmp_path, command, file, channel):
    saved(f"u {command}\n", "wav.scp")
    assert read_corpus(tmp_path).recordings == (Recording("u", Source(tmp_path / file, channel)),)


@pytest.mark.parametrize(
    "command",
    [
        "touch made |",
        "sox a.wav -t wav - speed 1.1 |",
        "sox -m a.wav b.wav -t wav - |",
        "sox -r 8000 a.wav -t wav - |",
        "sox -t raw -c 1 -b 16 a.wav -t wav - |",
        "sph2pipe -t 1:2 a.sph |",
        "ffmpeg -ss 5 -i a.wav -f wav - |",
        "flac -cd a.flac | sox - -t wav - |",
        "flac -cd $DATA/a.flac |",
    ],
)
def test_other_commands_are_refused_by_name(saved, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    saved(f"u {command}\n", "wav.scp")
    with pytest.raises(FormatError, match=f"line 1: u: .*never run.*{command.split()[0]}"):
        read_corpus(tmp_path)
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("wav.scp", "u a.wav\nu b.wav\n", "line 2: 'u' is listed twice"),
        ("wav.scp", "u -\n", "path is missing"),
        ("wav.scp", "u a.ark:17\n", "archive"),
        ("segments", "s other 0 1\n", "'other' is not in wav.scp"),
        ("segments", "s u 2 1\n", "not a time range"),
        ("utt2spk", "v ann\n", "no line for 'u'"),
        ("spk2gender", "ann 1\n", "not a sex"),
    ],
)
def test_bad_kaldi_directory(saved, tmp_path, name, text, message):
    saved("u a.wav\n", "wav.scp")
    saved(text, name)
    with pytest.raises(FormatError, match=f"{name}.*{message}"):
        read_corpus(tmp_path)


def test_folders_ignore_clutter_and_loops(saved, tmp_path):
    clutter = ["ann/._1.wav", ".trash/1.wav", "__MACOSX/ann/1.wav", "ann/notes.txt"]
    for name in ["ann/1.WAV", "bob/day/1.flac", "bob/day/1.wav", "loose.mp3", *clutter]:
        saved(name=name)
    grid = saved(name="ann/1.TextGrid")
    saved("ann f\n", "spk2gender")
    (tmp_path / "ann/loop").symlink_to(tmp_path)
    assert labels(tmp_path) == [
        ("ann/1", "ann", "f", None, None),
        ("bob/day/1.flac", "bob", None, "bob/day", None),
        ("bob/day/1.wav", "bob", None, "bob/day", None),
        ("loose", None, None, None, None),
    ]
    assert read_corpus(tmp_path).find("ann/1").phones == grid


def test_find_knows_the_spellings_of_trial_lists(saved, tmp_path):
    for name in [
        "wav/id1/v/1.m4a",
        "wav/id2/v/1.m4a",
        "wav/id2/v/abcd.sph",
        "wav/id2/v/e\u0301.wav",
    ]:
        saved(name=name)
    corpus = read_corpus(tmp_path)
    for spelling in ["id1/v/1", "id1/v/1.wav", "wav/id1/v/1.m4a", "id1\\v\\1.wav"]:
        assert corpus.find(spelling).speaker == "id1"
    spellings = ["abcd", "abcd.sph", "abcd:A", "abcd.sph:b"]
    assert [corpus.find(name).source.channel for name in spellings] == [None, None, 1, 2]
    assert corpus.find("\u00e9.wav").speaker == "id2"
    with pytest.raises(CorpusError, match=f"{tmp_path.name}: has no recording 'id3/v/1.wav'"):
        corpus.find("id3/v/1.wav")


def test_find_picks_the_side_that_a_pipe_chose(saved, tmp_path):
    saved("x sph2pipe -c 1 abcd.sph |\ny sph2pipe -c 2 abcd.sph |\n", "wav.scp")
    assert read_corpus(tmp_path).find("abcd:B").id == "y"


@pytest.mark.parametrize("start", ["", "LibriSpeech", "LibriSpeech/dev"])
def test_librispeech(saved, tmp_path, start):
    saved(";ID |SEX| SUBSET\n84   | F | dev | 8.0 | |A|B\n", "LibriSpeech/SPEAKERS.TXT")
    saved(name="LibriSpeech/dev/84/12/84-12-0000.flac")
    saved("84-12-0000 GO ON\n", "LibriSpeech/dev/84/12/84-12.trans.txt")
    assert labels(tmp_path / start) == [("84-12-0000", "84", "f", "84-12", "GO ON")]


@pytest.mark.parametrize("case", [str.upper, str.lower])
def test_timit(saved, tmp_path, case):
    for name in ["SA1.WAV", "SI6.WAV", "SI6.WAV.WAV", "SI6.PHN", "SI6.TXT"]:
        saved("0 4800 Go on.\n", case(f"TRAIN/DR1/MABC0/{name}"))
    assert labels(tmp_path) == [(case("MABC0_SI6"), case("MABC0"), "m", None, "Go on.")]
    assert read_corpus(tmp_path).recordings[0].phones.name == case("SI6.PHN")


@pytest.mark.parametrize(
    "text",
    [
        "id,path,speaker,sex,channel,start,end\nu,a/my call.wav,ann,f,2,1.5,3\n",
        "\ufeffCalls 2024;;\r\n\r\nUtt ID;File name;Speaker_ID;Gender;Side;Start (s);End (s)\r\n"
        "u;a\\my call.wav; ann ;Female;B;1,5;3,0\r\n;;;;;;\r\n",
        'speaker\tnote\twav\tid\tsex\tchannel\tstart\tend\nann\t"Hi" I said\ta/my call.wav\tu\tF\t'
        "right\t1.5\t3\n",
    ],
)
def test_manifest(saved, tmp_path, text):
    source = Source(tmp_path / "a/my call.wav", 2, ((1.5, 3),))
    assert read_corpus(saved(text)).recordings == (Recording("u", source, "ann", "f", "a/my call"),)


def test_manifest_ids_tell_parts_of_a_file_apart(saved):
    path = saved("path,channel,start,end\nx.wav,,,\nx.wav,2,,\nx.wav,,1,2.5\nx.wav,,,\n")
    assert [row[0] for row in labels(path)] == ["x", "x:B", "x@1-2.5"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a.wav,ann\n", "line 1: expected a header"),
        ("path,speaker\na.wav,ann\na.wav,bob\n", "line 3: 'a' is listed twice"),
        ("path,speaker\na.wav,ann\nb.wav,Ann\n", "line 3: .* differ only in case"),
        ("path,speaker\na.wav,ann\nTotal,\n", "line 3: 'Total' is not an audio file"),
        ("path,channel\na.wav,0\n", "line 2: .* count from 1"),
    ],
)
def test_bad_manifest(saved, text, message):
    with pytest.raises(FormatError, match=message):
        read_corpus(saved(text))


def test_what_is_not_a_corpus(tmp_path):
    for name, message in [("", "no recordings"), ("gone", "No such"), ("a.wav", "one recording")]:
        with pytest.raises(EarwitnessError, match=message):
            read_corpus(tmp_path / name)


def test_real_kaldi_directories(shared):
    recordings = read_corpus(shared / "calls/train").recordings
    assert (len(recordings), len({r.speaker for r in recordings})) == (1376, 291)
    assert all(r.sex and r.session and r.source.path.is_file() for r in recordings)
    with pytest.raises(FormatError, match=r"never run.*sox .* synth"):
        read_corpus(shared / "formats/kaldi-data")
