import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

import earwitness
from earwitness.model.listener import Listener

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="session")
def engine():
    return earwitness.Engine(neural="none", jobs=1)


@pytest.fixture(scope="session")
def indexed(tmp_path_factory, engine):
    """Two people's recordings, a call between them and two useless files; and their index."""
    root = tmp_path_factory.mktemp("archive")
    (a1, rate), (a2, _), (b, _) = (
        soundfile.read(EXAMPLES / f"voice-{name}.flac") for name in ("a-1", "a-2", "b")
    )
    half, silence = len(b) // 2, np.zeros(rate)
    files = {"ann/1": a1, "ann/2": a2, "bob/1": b[:half], "bob/2": b[half:], "bob/quiet": silence}
    files["call"] = np.c_[np.r_[a2, 0 * b], np.r_[0 * a2, b]]
    for name, samples in files.items():
        (path := root / "audio" / f"{name}.wav").parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, samples, rate)
    (root / "audio/ann/notes.wav").write_text("not audio")
    earwitness.cluster(root / "audio", model=engine, index=root / "index.db")
    return root


@pytest.fixture
def folder(indexed, tmp_path, monkeypatch):
    """A copy of those recordings, with a copy of their index as the default one."""
    monkeypatch.setenv("EARWITNESS_INDEX", str(shutil.copy(indexed / "index.db", tmp_path)))
    return shutil.copytree(indexed / "audio", tmp_path / "audio")


@pytest.fixture
def analysed(monkeypatch):
    """The names of the files that have been listened to."""
    names, hear = [], Listener.hear

    def counted(self, audio):
        names.append(audio.path.name)
        return hear(self, audio)

    monkeypatch.setattr(Listener, "hear", counted)
    return names
