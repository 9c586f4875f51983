from pathlib import Path

import pytest

import earwitness
from earwitness.audio.reader import read

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@pytest.fixture(scope="session")
def ann():
    """18 s of Ann that she was not enrolled with, at 16 kHz."""
    return read(earwitness.Source(EXAMPLES / "voice-a-2.flac"))


@pytest.fixture(scope="session")
def bob():
    return read(earwitness.Source(EXAMPLES / "voice-b.flac"))


@pytest.fixture(scope="session")
def people(tmp_path_factory):
    """A store that holds Ann alone."""
    store = earwitness.Store(tmp_path_factory.mktemp("live") / "people.db", neural="none")
    store.enroll("Ann", EXAMPLES / "voice-a-1.flac")
    return store
