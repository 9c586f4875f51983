import threading

import pytest
from huggingface_hub import constants
from stand_in import Hub, pin

from earwitness.features import network
from earwitness.hub import notices


@pytest.fixture
def online(monkeypatch, tmp_path):
    """Undo the suite's offline mode, with an empty cache."""
    monkeypatch.setenv("HF_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("HF_HUB_OFFLINE")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(notices.log, "disabled", False)
    notices.going_without.cache_clear()


@pytest.fixture
def hub(online, monkeypatch):
    pin(monkeypatch.setitem)
    forget_networks()
    with Hub() as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for name in ("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"):  # they must not count
            monkeypatch.setenv(name, "1000000")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()
    forget_networks()


def forget_networks():
    """An open network knows what the catalogue called it."""
    network._exported.cache_clear()
    network._quickest.cache_clear()
