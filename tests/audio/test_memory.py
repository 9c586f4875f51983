import io
import os
import pickle
import threading
import zipfile

import numpy as np
import pytest

from earwitness.audio import memory
from earwitness.audio.reader import read
from earwitness.audio.source import Source, as_audio
from earwitness.base.errors import AudioError


class Stream:
    """All that a response body or an upload may have."""

    def __init__(self, data):
        self._file = io.BytesIO(data)

    def read(self, size):
        return self._file.read(min(size, 1000))


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.wav", "pcm_s16le"), ("a.mp3", "libmp3lame"), ("a.m4a", "aac"), ("a.webm", "libopus")],
)
def test_memory_gives_what_the_file_gives(talk, encode, monkeypatch, name, codec):
    path = encode(name, talk(2), codec=codec)
    data, written, archive = path.read_bytes(), io.BytesIO(), zipfile.ZipFile(io.BytesIO(), "a")
    written.write(data)
    archive.writestr(name, data)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
    with path.open("rb") as file:
        forms = [data, bytearray(data), memoryview(data), file, file, written, Stream(data), "-"]
        sources = [as_audio(form) for form in (*forms, archive.open(name))]
    for source in sources:
        assert np.array_equal(read(pickle.loads(pickle.dumps(source))), read(Source(path)))
    part = {"spans": ((1, 1.5),)}
    np.testing.assert_array_equal(read(Source(data, **part)), read(Source(path, **part)))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_by_its_path(talk, encode, tmp_path):
    path, (out, into) = encode("a.wav", talk(3)), os.pipe()

    def feed():
        with os.fdopen(into, "wb") as file:
            file.write(path.read_bytes())

    threading.Thread(target=feed, daemon=True).start()
    assert np.array_equal(read(as_audio(f"/dev/fd/{out}")), read(Source(path)))
    os.close(out)
    os.mkfifo(tmp_path / "idle")
    with pytest.raises(AudioError, match="idle: is empty"):
        read(as_audio(tmp_path / "idle"))


@pytest.mark.parametrize(
    "audio", [None, 3, 1.5, {}, [], ["a.wav"], (1, 2, 3), object(), np.zeros(9), io.StringIO("x")]
)
def test_any_other_type(audio):
    with pytest.raises(AudioError) as caught:
        as_audio(audio)
    assert caught.value.code == "wrong_type"


def test_causes_have_their_own_codes(talk, encode, tmp_path, monkeypatch):
    path, closed = encode("a.flac", [talk(4), talk(4, seed=1)], codec="flac"), io.BytesIO()
    closed.close()
    monkeypatch.setattr(memory, "MAX_STREAM_GIB", 1e-3)
    for code, audio in {
        "file_not_found": tmp_path / "absent.wav",
        "file_unreadable": closed,
        "empty_audio": b"",
        "not_audio": b"Dear diary,\n" * 99,
        "damaged_audio": path.read_bytes()[:20000],
        "too_long": io.BytesIO(bytes(2 << 20)),
        "several_channels": path,
        "no_such_channel": Source(path, 3),
        "bad_range": Source(path, 1, ((7, 9),)),
    }.items():
        with pytest.raises(AudioError) as caught:
            read(as_audio(audio))
        assert caught.value.code == code
        assert "--" not in str(caught.value)
