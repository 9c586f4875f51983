"""Files as recorders, telephone exchanges and browsers really leave them."""

import struct
import tracemalloc

import av
import numpy as np
import pytest
import soundfile
import soxr

from earwitness.audio.reader import read, read_pieces
from earwitness.audio.source import Source
from earwitness.audio.suffixes import AUDIO_SUFFIXES, HEADERLESS
from earwitness.base.errors import AudioError

TAG = b"LIST\x05\0\0\0INFOx\0"


def with_size(data, size):
    at = data.index(b"data") + 4
    return data[:at] + struct.pack("<I", size) + data[at + 4 :]


def code_of(source):
    with pytest.raises(AudioError) as caught:
        read(source)
    return caught.value.code, caught.value.option


@pytest.mark.parametrize(
    "spoil",
    [
        lambda blob: blob,
        lambda blob: blob + TAG,
        lambda blob: blob + TAG[:-1],
        lambda blob: blob + bytes(9000),
        lambda blob: with_size(blob, 0),
        lambda blob: with_size(blob, 0xFFFFFFFF),
        lambda blob: with_size(blob, len(blob)),
        lambda blob: with_size(blob, 0)[: blob.index(b"data") + 8] + blob,
    ],
)
@pytest.mark.parametrize("codec", ["pcm_s16le", "pcm_s24le", "pcm_u8"])
def test_joined_wavs(talk, encode, caplog, spoil, codec):
    samples = talk(3)
    whole = read(Source(path := encode("whole.wav", samples, codec=codec)))
    blobs = [encode("blob.wav", part, codec=codec).read_bytes() for part in np.split(samples, 3)]
    path.write_bytes(b"".join(map(spoil, blobs)))
    np.testing.assert_array_equal(read(Source(path)), whole)
    np.testing.assert_array_equal(read(Source(path, spans=((1.5, 2.5),))), whole[24000:40000])
    assert not caplog.records


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.aiff", "pcm_s16be"),
        ("a.au", "pcm_s16be"),
        ("a.caf", "pcm_s16le"),
        ("a.w64", "pcm_s16le"),
        ("a.flac", "flac"),
        ("a.m4a", "alac"),
        ("a.wma", "wmav2"),
        ("a.flv", "aac"),
    ],
)
def test_other_joined_files(talk, encode, name, codec):
    paths = [encode(f"{seed}{name}", talk(2, seed=seed), codec=codec) for seed in range(2)]
    expected = np.concatenate([read(Source(path)) for path in paths])
    np.testing.assert_array_equal(read(Source(b"".join(p.read_bytes() for p in paths))), expected)


def test_joined_wavs_of_two_rates(talk, encode):
    data = b"".join(encode("a.wav", talk(1), rate).read_bytes() for rate in (8000, 16000))
    assert code_of(Source(data)) == ("unsupported_audio", None)


@pytest.mark.parametrize("options", [{}, {"rf64": "always"}])
def test_a_wav_that_stops_short_gives_its_samples_and_one_warning(talk, encode, caplog, options):
    whole = read(Source(path := encode("a.wav", talk(3), **options)))
    path.write_bytes(path.read_bytes()[:-31999])
    source = Source(path)
    for _ in range(2):
        np.testing.assert_array_equal(read(source), whole[:32000])
    assert [r.getMessage().count("stops 1 s short") for r in caplog.records] == [1]


def test_a_wav_that_goes_on_past_its_stated_size(talk, encode, caplog):
    whole = read(Source(path := encode("a.wav", talk(3))))
    path.write_bytes(with_size(path.read_bytes(), 32000))
    np.testing.assert_array_equal(read(Source(path)), whole)
    np.testing.assert_array_equal(read(Source(path, spans=((2, 3),))), whole[32000:])
    assert "2.0 s past" in caplog.text


@pytest.mark.parametrize("start", [b"ID3\4\0", b"APETAGEX", b"JUNK" + struct.pack("<I", 20000)])
def test_a_large_tag_after_a_wav_is_no_sound(talk, encode, start):
    whole = read(Source(path := encode("a.wav", talk(1))))
    data = path.read_bytes() + start + np.random.default_rng(0).bytes(20000)
    np.testing.assert_array_equal(read(Source(data)), whole)


@pytest.mark.parametrize("channels", [1, 2])
def test_64_bit_pcm(talk, encode, channels):
    path = encode("a.wav", [talk(1)] * channels, codec="pcm_s64le")
    np.testing.assert_allclose(read(Source(path)), talk(1), atol=1e-7)


def remux(path, keep=lambda time: True, shift=lambda time: 0):
    """A copy without some packets, or with their times moved."""
    copy = path.with_stem("copy")
    with av.open(str(path)) as old, av.open(str(copy), "w") as new:
        stream = new.add_stream_from_template(old.streams.audio[0])
        for packet in old.demux():
            if packet.size and keep(time := float(packet.pts * packet.time_base)):
                packet.pts = packet.dts = packet.pts + round(shift(time) / packet.time_base)
                packet.stream = stream
                new.mux(packet)
    return copy


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.webm", "libopus"), ("a.mka", "flac"), ("a.m4a", "aac"), ("a.ts", "mp2"), ("a.flv", "aac")],
)
def test_times_are_kept_across_a_gap(talk, encode, name, codec):
    path = encode(name, talk(5), codec=codec)
    whole, holed = read(Source(path)), read(Source(remux(path, lambda time: not 1 < time < 3)))
    assert len(holed) == pytest.approx(len(whole), abs=400)
    assert np.abs(holed[22000:44000]).max() < 1e-3
    later = whole[56000:72000]
    assert np.correlate(holed[55800:72200], later).max() > 0.9 * later @ later


def test_many_lost_packets_do_not_add_up_to_a_shift(talk, encode):
    path = encode("a.webm", talk(8), codec="libopus")
    holed = remux(path, lambda time: round(time * 50) % 10 != 5)
    assert len(read(Source(holed))) == pytest.approx(8 * 16000, abs=2000)


def test_jitter_is_no_gap(talk, encode):
    path = encode("a.webm", talk(3), codec="libopus")
    jittered = remux(path, shift=lambda time: 0.015 * (round(time * 50) % 2) + 0.05 * (time > 1))
    np.testing.assert_array_equal(read(Source(jittered)), read(Source(path)))


@pytest.mark.parametrize(("magic", "size", "noise"), [(b"#!AMR\n", 12, 8), (b"#!AMR-WB\n", 17, 9)])
def test_amr_with_pauses(magic, size, noise):
    random = np.random.default_rng(0)
    speech = b"".join(b"\x04" + random.bytes(size) for _ in range(50))
    pause = (bytes([noise << 3 | 4]) + random.bytes(5) + b"\x7c" * 9) * 5
    data = magic + pause + speech + pause + speech
    seconds = read(Source(data)).reshape(4, 16000)[:, 500:-500]
    assert (np.abs(seconds).max(axis=1) > 1e-4).tolist() == [False, True, False, True]
    assert len(read(Source(data * 2))) == 8 * 16000


@pytest.mark.parametrize("start", [b"\x02", b"", b"#!AMR\n\x02"])
def test_silk_is_named(start):
    with pytest.raises(AudioError, match=r"SILK.*convert it to WAV"):
        read(Source(start + b"#!SILK_V3\x0c\0" + bytes(400)))


@pytest.mark.parametrize("suffix", sorted(set(HEADERLESS) - {".g729"}))
def test_asterisks_extensions(talk, encode, tmp_path, suffix):
    (encoding, rate), path = HEADERLESS[suffix], tmp_path / f"call{suffix.upper()}"
    samples = soxr.resample(talk(1), 16000, rate)
    subtype = {"s16le": "PCM_16", "mulaw": "ULAW", "alaw": "ALAW", "gsm": "GSM610"}.get(encoding)
    if subtype:
        soundfile.write(path, samples, rate, subtype, "LITTLE", "RAW")
    else:
        name, _, bits = encoding.partition("-")
        codec = av.AudioCodecContext.create(
            {"g726": "g726le", "g723": "g723_1"}.get(name, name), "w"
        )
        codec.sample_rate, codec.layout, codec.format = rate, "mono", "s16"
        codec.bit_rate = int(bits) * 1000 if bits else 6300
        frame = av.AudioFrame.from_ndarray(np.int16([samples * 32768]), "s16", "mono")
        frame.sample_rate = rate
        path.write_bytes(b"".join(map(bytes, codec.encode(frame) + codec.encode(None))))
    decoded = read(Source(path))
    assert suffix in AUDIO_SUFFIXES
    assert len(decoded) == pytest.approx(16000, abs=500)
    match = np.correlate(np.pad(decoded, 500), talk(1)).max()
    assert match / np.linalg.norm(decoded) / np.linalg.norm(talk(1)) > 0.8


def test_g729_has_ten_bytes_for_each_hundredth_of_a_second(tmp_path):
    (tmp_path / "call.g729").write_bytes(np.random.default_rng(0).bytes(1000))
    assert len(read(Source(tmp_path / "call.g729"))) == 16000


@pytest.mark.parametrize(
    ("encoding", "dtype"), [("s16le", "<i2"), ("PCM_S16BE", ">i2"), ("f32le", "<f4")]
)
def test_headerless_files_are_asked_about(talk, tmp_path, encoding, dtype):
    path, samples = tmp_path / "call.pcm", np.rint(talk(4) * 32768) / 32768
    stored = (samples * (32768 if "i" in dtype else 1)).astype(dtype)
    stored.tofile(path)
    assert code_of(Source(path)) == ("needs_encoding", "encoding")
    assert code_of(Source(path, encoding=encoding)) == ("needs_rate", "rate")
    assert code_of(Source(path, encoding="hls", rate=8000)) == ("bad_encoding", "encoding")
    stated = {"encoding": encoding, "rate": 16000}
    np.testing.assert_array_equal(read(Source(path, **stated)), samples)
    np.testing.assert_array_equal(
        read(Source(path, spans=((2, 3),), **stated)), samples[32000:48000]
    )
    stereo = np.stack([stored * 0, stored], axis=1).astype(dtype).tobytes()
    np.testing.assert_array_equal(read(Source(stereo, 2, interleaved=2, **stated)), samples)


def test_an_encoding_may_not_contradict_an_extension(tmp_path):
    (path := tmp_path / "call.ulaw").write_bytes(b"\xff" * 8000)
    assert code_of(Source(path, encoding="s16le", rate=16000)) == ("bad_encoding", "encoding")
    assert len(read(Source(path, rate=16000))) == 8000


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.wav", "pcm_s16le", {}),
        ("a.flac", "flac", {}),
        ("a.aac", "aac", {}),
        ("a.mp3", "libmp3lame", {"write_xing": "0", "id3v2_version": "0"}),
    ],
)
def test_a_header_is_believed_over_extension_and_encoding(talk, encode, name, codec, options):
    expected = read(Source(path := encode(name, talk(1), codec=codec, **options)))
    np.testing.assert_array_equal(read(Source(path, encoding="alaw", rate=8000)), expected)
    np.testing.assert_array_equal(read(Source(path.rename(path.with_suffix(".ulaw")))), expected)


def test_memory_does_not_grow_with_channels_and_rate(tmp_path):
    path, size = tmp_path / "array.wav", 3 * 768_000 * 32 * 2
    form = struct.pack("<IHHIIHH", 16, 1, 32, 768_000, 768_000 * 64, 64, 16)
    with path.open("wb") as file:
        file.write(b"RIFF\0\0\0\0WAVEfmt " + form + b"data" + struct.pack("<I", size))
        file.truncate(44 + size)
    tracemalloc.start()
    total = sum(map(len, read_pieces(Source(path))))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert total == 3 * 16000
    assert peak < 120 << 20
