import os
import struct

import numpy as np
import pytest
import scipy.signal
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from earwitness.audio import source
from earwitness.audio.reader import read
from earwitness.audio.source import Source
from earwitness.base.errors import AudioError


def likeness(a, b):
    """The greatest normalised correlation at any delay."""
    return scipy.signal.correlate(a, b).max() / np.linalg.norm(a) / np.linalg.norm(b)


def refusal(path):
    with pytest.raises(AudioError) as caught:
        read(Source(path))
    message = str(caught.value)
    assert message.startswith(f"{path}: ")
    assert "\n" not in message
    return message.removeprefix(f"{path}: ")


def sphere(count, coding="pcm", width=2):
    header = (
        f"NIST_1A\n   1024\nchannel_count -i 1\nsample_count -i {count}\nsample_rate -i 16000\n"
        f"sample_n_bytes -i {width}\nsample_byte_format -s2 01\n"
        f"sample_coding -s{len(coding)} {coding}\nend_head\n"
    )
    return header.encode().ljust(1024)


@pytest.mark.parametrize(
    ("name", "codec", "error"),
    [
        ("a.wav", "pcm_u8", 2**-7),
        ("a.wav", "pcm_s16le", 2**-15),
        ("a.wav", "pcm_s24le", 2**-22),
        ("a.wav", "pcm_s32le", 2**-22),
        ("a.wav", "pcm_f32le", 0),
        ("a.wav", "pcm_f64le", 0),
        ("a.wav", "pcm_mulaw", 0.02),
        ("a.wav", "pcm_alaw", 0.02),
        ("a.w64", "pcm_s16le", 2**-15),
        ("a.aiff", "pcm_s16be", 2**-15),
        ("a.au", "pcm_s16be", 2**-15),
        ("a.caf", "pcm_s16le", 2**-15),
        ("a.flac", "flac", 2**-15),
        ("a.m4a", "alac", 2**-15),
    ],
)
def test_sample_for_sample_codings(talk, encode, name, codec, error):
    samples = talk(5)
    decoded = read(Source(encode(name, samples, codec=codec)))
    assert decoded.dtype == np.float32
    np.testing.assert_allclose(decoded, samples, atol=error, rtol=0)


@pytest.mark.parametrize(
    ("name", "codec", "rate", "options"),
    [
        ("a.wav", "adpcm_ms", 8000, {}),
        ("a.wav", "adpcm_ima_wav", 11025, {}),
        ("a.wav", "libmp3lame", 22050, {}),
        ("a.wav", "pcm_s16le", 192000, {"rf64": "always"}),
        ("a.mp3", "libmp3lame", 44100, {}),
        ("a.mp3", "libmp3lame", 16000, {"write_xing": "0", "id3v2_version": "0"}),
        ("a.m4a", "aac", 44100, {}),
        ("a.m4a", "aac", 16000, {"movflags": "frag_keyframe+empty_moov"}),
        ("a.aac", "aac", 16000, {}),
        ("a.ogg", "vorbis", 44100, {}),
        ("a.opus", "libopus", 48000, {}),
        ("a.webm", "libopus", 48000, {}),
        ("a.webm", "libopus", 48000, {"live": "1"}),
        ("a.wma", "wmav2", 44100, {}),
        ("a.mp4", "aac", 48000, {"video": True}),
        ("a.mkv", "libopus", 48000, {"video": True}),
        ("a.avi", "libmp3lame", 32000, {"video": True}),
        ("a.ts", "mp2", 48000, {"video": True}),
    ],
)
def test_compressed_stereo_by_content_alone(talk, encode, name, codec, rate, options):
    samples = scipy.signal.resample_poly(talk(2), rate, 16000)
    path = encode(name, [samples, samples], rate, codec, **options)
    decoded = read(Source(path.rename(path.with_name("misnamed.wav"))))
    assert len(decoded) == pytest.approx(32000, abs=2500)
    assert likeness(decoded, talk(2)) > 0.95
    assert np.linalg.norm(decoded) == pytest.approx(np.linalg.norm(talk(2)), rel=0.1)


@pytest.mark.parametrize(("magic", "size"), [(b"#!AMR\n", 12), (b"#!AMR-WB\n", 17)])
def test_amr(tmp_path, magic, size):
    """PyAV has no AMR encoder, so these are 100 frames of the lowest mode, with arbitrary bits."""
    random = np.random.default_rng(0)
    path = tmp_path / "note"
    path.write_bytes(magic + b"".join(b"\x04" + random.bytes(size) for _ in range(100)))
    decoded = read(Source(path))
    assert len(decoded) == 32000
    assert decoded.std() > 0


@pytest.mark.parametrize(("name", "codec"), [("a.wav", "pcm_s16le"), ("a.m4a", "aac")])
def test_eight_channels(talk, encode, name, codec):
    samples = np.zeros((8, 32000))
    samples[2] = talk(2)
    assert likeness(read(Source(encode(name, samples, codec=codec))), talk(2)) > 0.99


def test_sphere_files_equal_their_wavs(shared):
    files = sorted((shared / "formats" / "sphere").glob("*.sph"))
    assert len(files) == 7
    for path in files:
        wav = path.with_name(path.stem.removesuffix("_shn") + ".wav")
        for channel in range(1, int(path.name[4]) + 1):
            np.testing.assert_array_equal(
                read(Source(path, channel), rate=20000), read(Source(wav, channel), rate=20000)
            )


def test_truncated_sphere_files(shared, tmp_path):
    for path in (shared / "formats" / "sphere").glob("*.sph"):
        (tmp_path / path.name).write_bytes(path.read_bytes()[:9000])
        assert "truncated" in refusal(tmp_path / path.name)


@pytest.mark.parametrize(
    "name", ["é ñ 声.wav", "-i", "100%d.wav", "pipe:0", "concat:a.wav|b.wav", "data:,x", "a?b#c"]
)
def test_a_name_is_only_a_name(talk, encode, tmp_path, monkeypatch, name):
    path = encode("plain.wav", talk(1), codec="pcm_f32le").rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    np.testing.assert_array_equal(read(Source(path.relative_to(tmp_path))), talk(1))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.ffconcat", "ffconcat version 1.0\nfile other.mp3\n"),
        ("list.wav", "ffconcat version 1.0\nfile other.mp3\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nother.mp3\n#EXT-X-ENDLIST\n"),
    ],
)
def test_playlists_are_not_followed(talk, encode, tmp_path, name, text):
    encode("other.mp3", talk(2), codec="libmp3lame")
    (tmp_path / name).write_text(text)
    assert "not audio" in refusal(tmp_path / name)


@pytest.mark.parametrize("size", [0, 0x7FFFF000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF])
def test_streamed_wav_of_unknown_size(talk, encode, size):
    path = encode("a.wav", talk(2))
    expected, data = read(Source(path)), bytearray(path.read_bytes())
    for field in (4, data.index(b"data") + 4):
        struct.pack_into("<I", data, field, size)
    path.write_bytes(data)
    np.testing.assert_array_equal(read(Source(path)), expected)


def test_tags_in_any_encoding_or_place(talk, encode):
    path = encode("a.wav", talk(1))
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"\xe9t\xe9 "))
    assert len(read(Source(path))) == 16000
    path = encode("a.mp3", talk(2), codec="libmp3lame")
    path.write_bytes(path.read_bytes() * 2 + b"LYRICSBEGIN" + b"la " * 300 + b"TAG".ljust(128))
    assert len(read(Source(path))) == pytest.approx(64000, abs=3000)


WHOLE = [
    ("a.wav", "pcm_s16le", {}),
    ("a.wav", "pcm_s24le", {"rf64": "always"}),
    ("a.aiff", "pcm_s16be", {}),
    ("a.flac", "flac", {}),
    ("a.opus", "libopus", {}),
    ("a.webm", "libopus", {}),
    ("a.mp3", "libmp3lame", {}),
    ("a.m4a", "aac", {}),
    ("a.m4a", "aac", {"movflags": "faststart"}),
]


@pytest.mark.parametrize(("name", "codec", "options"), WHOLE[2:])
def test_truncated(talk, encode, name, codec, options):
    path = encode(name, talk(3), codec=codec, **options)
    data = path.read_bytes()
    for share in (0.3, 0.6, 0.98):
        path.write_bytes(data[: int(share * len(data))])
        assert "truncated" in refusal(path)


def test_sphere_with_too_few_samples(tmp_path):
    path = tmp_path / "a.sph"
    path.write_bytes(sphere(1000) + bytes(2000))
    assert len(read(Source(path))) == 1000
    path.write_bytes(sphere(1001) + bytes(2000))
    assert "truncated" in refusal(path)


@pytest.mark.parametrize(("name", "codec", "options"), WHOLE)
def test_damage_gives_sound_or_a_message(talk, encode, name, codec, options):
    path = encode(name, talk(0.5), codec=codec, **options)
    data = path.read_bytes()

    @settings(suppress_health_check=list(HealthCheck))
    @given(st.integers(0, 300), st.binary(min_size=1, max_size=4))
    def check(place, patch):
        path.write_bytes(data[:place] + patch + data[place + len(patch) :])
        try:
            assert np.isfinite(read(Source(path))).all()
        except AudioError:
            assert refusal(path)

    check()


def test_what_is_no_recording(tmp_path, encode):
    assert "no such file" in refusal(tmp_path / "absent.wav")
    assert "folder" in refusal(tmp_path)
    for name in ("a.wav", "a.mp3", "a.flac", "a.txt"):
        (tmp_path / name).touch()
        assert "empty" in refusal(tmp_path / name)
        (tmp_path / name).write_text("Dear diary,\n" * 500)
        assert "not audio" in refusal(tmp_path / name)
    assert "no sound track" in refusal(encode("mute.mp4", None, video=True))
    (tmp_path / "none.sph").write_bytes(sphere(0))
    assert "no samples" in refusal(tmp_path / "none.sph")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert "pipe" in refusal(tmp_path / "pipe")


@pytest.mark.parametrize("value", [np.nan, np.inf, -1e30])
def test_impossible_samples(talk, encode, value):
    samples = talk(1)
    samples[9000] = value
    assert "NaN, infinite" in refusal(encode("a.wav", samples, codec="pcm_f32le"))


def test_a_change_of_rate_part_way(talk, encode):
    first, second = (encode(f"{n}.mp3", talk(2, n), n, "libmp3lame") for n in (32000, 48000))
    first.write_bytes(first.read_bytes() + second.read_bytes())
    assert "part-way" in refusal(first)


def test_limits_are_read_from_the_header(tmp_path, talk, encode):
    for coding, width in (("pcm", 2), ("ulaw,embedded-shorten-v2.00", 1)):
        (tmp_path / "long.sph").write_bytes(sphere(13 * 3600 * 16000, coding, width) + bytes(99))
        assert "limit of 12 hours" in refusal(tmp_path / "long.sph")
    assert "1000 Hz" in refusal(encode("slow.wav", talk(1), 1000))


def test_the_limit_holds_without_a_header(talk, encode, monkeypatch):
    monkeypatch.setattr(source, "MAX_HOURS", 1 / 3600)
    assert "limit" in refusal(encode("a.webm", talk(2), codec="libopus", live="1"))
