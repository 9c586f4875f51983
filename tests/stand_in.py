"""A hub on loopback, whose "campplus" is the tiny network of `formats/model-1-network.ewm`."""

import hashlib
import threading
from contextlib import suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import earwitness
from earwitness.features.network import marks
from earwitness.hub.catalogue import EMBEDDERS, KNOWN

FORMATS = Path(__file__).parent / "formats"
MODEL, NETWORK = FORMATS / "model-1-network.ewm", FORMATS / "network.onnx"
CONTENT = NETWORK.read_bytes()


def pin(setitem=dict.__setitem__):
    """Make the catalogue expect the stand-in's file."""
    pinned = {"size": len(CONTENT), "sha256": hashlib.sha256(CONTENT).hexdigest()}
    signature = earwitness.load(MODEL).extractor.networks["neural"].signature
    campplus = replace(
        KNOWN["campplus"], dimensions=len(signature), marks=frozenset(marks(signature)), **pinned
    )
    setitem(KNOWN, "campplus", campplus)
    setitem(EMBEDDERS, "campplus", campplus)
    setitem(KNOWN, "segmentation", replace(KNOWN["segmentation"], **pinned))


class Hub(ThreadingHTTPServer):
    """Behaves as its `mode` says, and keeps the paths that it was `asked` for."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.mode, self.asked, self.released = "reachable", [], threading.Event()
        self.tokens = []
        self.url = f"http://127.0.0.1:{self.server_port}"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        if self.path != "/storage":
            hub.asked.append(self.path)
            hub.tokens.append(self.headers["Authorization"])
            if hub.mode in ("silent", "waiting"):
                hub.released.wait()
            if hub.mode not in ("silent", "hanging up"):
                self.send_response(403 if hub.mode == "refusing" else 302)
                self.send_header("Location", "/storage")  # as the real one does
                self.end_headers()
            return
        self.send_response(200)
        if hub.mode != "endless":
            self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        with suppress(OSError):
            self._send(hub)

    def _send(self, hub):
        if hub.mode in ("stalling", "cut short"):
            self.wfile.write(CONTENT[:1000])
            hub.released.wait(None if hub.mode == "stalling" else 0)
        elif hub.mode in ("trickling", "endless"):
            while not hub.released.wait(0.02):
                self.wfile.write(b"." if hub.mode == "trickling" else CONTENT)
        else:
            self.wfile.write(CONTENT[::-1] if hub.mode == "wrong hash" else CONTENT)

    def log_message(self, *_):
        pass
