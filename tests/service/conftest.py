"""Real servers on loopback, each in a thread of this process, with the embedded model."""

import threading
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import numpy as np
import pytest

import earwitness
from earwitness.audio.reader import read, write_wav
from earwitness.service.access import Access
from earwitness.service.limits import Limits
from earwitness.service.server import Server, listen, url_of
from earwitness.service.state import Service

TOKEN = "a-token-for-the-tests"


@dataclass(frozen=True)
class Running:
    url: str
    token: str
    store: Path
    client: httpx.Client
    inside: Service

    @property
    def link(self):
        return f"{self.url}/#token={self.token}"

    def post(self, route, **fields):
        """Send a form. A path or a (name, bytes) is an upload, and a list repeats its field."""
        parts = [
            (field, _part(each))
            for field, value in fields.items()
            for each in (value if isinstance(value, list) else [value])
        ]
        return self.client.post(route, files=parts)


def _part(value):
    if isinstance(value, Path):
        return value.name, value.read_bytes()
    return value if isinstance(value, tuple) else (None, str(value))


@contextmanager
def running(engine, store, names=(), **limits):
    people = earwitness.Store(store, model=engine)
    inside = Service(engine, people, Access(TOKEN, names), Limits(**limits))
    ready, listener = threading.Event(), listen("127.0.0.1", 0)
    server, url = Server(inside, ready.set), url_of(listener)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    headers = {"Authorization": f"Bearer {TOKEN}"}
    try:
        assert ready.wait(60)
        options = {"timeout": 300, "trust_env": False, "verify": False}
        with httpx.Client(base_url=url, headers=headers, **options) as client:
            yield Running(url, TOKEN, store, client, inside)
    finally:
        server.should_exit = True
        thread.join()


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="session")
def embedded():
    return earwitness.Engine(neural="none")


@pytest.fixture(scope="module")  # a running server holds BLAS to one thread
def shared_service(embedded, tmp_path_factory):
    with running(embedded, tmp_path_factory.mktemp("service") / "people.db") as service:
        yield service


@pytest.fixture
def service(shared_service):
    """The server that tests share, with nobody enrolled."""
    store = shared_service.inside.store
    for person in store.speakers():
        store.remove(person.name)
    return shared_service


@pytest.fixture
def start_service(embedded, tmp_path_factory):
    """Start another server, with other limits and no store yet."""
    with ExitStack() as servers:
        yield lambda **limits: servers.enter_context(
            running(embedded, tmp_path_factory.mktemp("service") / "people.db", **limits)
        )


@pytest.fixture(scope="session")
def clips(examples, tmp_path_factory):
    """Telephone WAVs: `a1`, `a2` and `a3` of one voice, `b` and `b2` of another, and `silence`."""
    folder = tmp_path_factory.mktemp("clips")
    cuts = {"a1": ("a-1", 0), "a2": ("a-2", 0), "a3": ("a-2", 8), "b": ("b", 0), "b2": ("b", 6)}
    for name, (voice, start) in cuts.items():
        source = earwitness.excerpt(examples / f"voice-{voice}.flac", times=f"{start}-{start + 6}")
        write_wav(folder / f"{name}.wav", read(source, rate=8000), 8000)
    write_wav(folder / "silence.wav", np.zeros(16_000, np.float32), 8000)
    return {path.stem: path for path in folder.iterdir()}
