from pathlib import Path

import numpy as np
import pytest

import earwitness
from earwitness.audio.reader import RATE, read, write_wav

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="session")
def engine():
    return earwitness.Engine(neural="none")


@pytest.fixture(scope="session")
def clips():
    """Two recordings of one voice, and one of another."""
    names = {"a": "a-1", "again": "a-2", "b": "b"}
    return {k: read(earwitness.Source(EXAMPLES / f"voice-{v}.flac")) for k, v in names.items()}


@pytest.fixture(scope="session")
def talk(clips):
    """Joins stretches, given as a clip's name and two times, with half a second between them."""

    def talk(*turns):
        pause = np.zeros(RATE // 2, np.float32)
        parts = [clips[name][round(a * RATE) : round(b * RATE)] for name, a, b in turns]
        return np.hstack([each for part in parts for each in (part, pause)])

    return talk


@pytest.fixture(scope="session")
def call(talk, tmp_path_factory):
    """A speaks at 0-5 and 11-16 s, and B at 5.5-10.5 and 16.5-21.5 s."""
    path = tmp_path_factory.mktemp("talk") / "the call.wav"
    write_wav(path, talk(("a", 0, 5), ("b", 0, 5), ("a", 5, 10), ("b", 5, 10)), RATE)
    return path
