"""The process's side of the service: its socket, its start and its stop."""

import asyncio
import math
import socket
from collections.abc import Callable
from ipaddress import ip_address
from types import FrameType

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from earwitness.base.errors import EarwitnessError
from earwitness.parallel.blas import one_blas_thread
from earwitness.service.app import create_app
from earwitness.service.limits import MESSAGE_BYTES
from earwitness.service.state import Service

_GRACE = 25  # seconds for requests under way; Kubernetes kills after 30


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise EarwitnessError(
            f"cannot listen on {host!r}, port {port}: {cause}", code="system_error", option="port"
        ) from error
    # Otherwise an answer's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def is_local(listener: socket.socket) -> bool:
    return ip_address(listener.getsockname()[0]).is_loopback


def url_of(listener: socket.socket) -> str:
    """Where a browser on this machine finds it."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class _Connection(H11Protocol):
    """Closes if no whole request comes in time. uvicorn would wait for headers for ever."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._watch()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def _watch(self) -> None:
        waiting, last = self.cycle is None or self.cycle.response_complete, id(self.cycle)
        self._timer = self.loop.call_later(self.timeout_keep_alive, self._look, waiting, last)

    def _look(self, waiting: bool, last: int) -> None:
        if self.transport.get_protocol() is not self:  # it has become a WebSocket
            return
        if waiting and last == id(self.cycle):
            self.transport.close()
        else:
            self._watch()


class Server(uvicorn.Server):
    """Serves until SIGTERM, Ctrl-C or `should_exit`, and then finishes the requests that it has."""

    def __init__(self, service: Service, on_ready: Callable[[], object]) -> None:
        self._service, self._on_ready = service, on_ready
        config = uvicorn.Config(
            create_app(service),
            http=_Connection,
            ws_max_size=MESSAGE_BYTES,
            ws_per_message_deflate=False,
            lifespan="off",
            # uvicorn's own lines hold paths, and so names.
            log_config=None,
            log_level="critical",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=math.ceil(service.limits.idle_seconds),
            timeout_graceful_shutdown=_GRACE,
        )
        super().__init__(config)

    def run(self, sockets: list[socket.socket] | None = None) -> None:
        try:
            with one_blas_thread():  # held throughout, since setting it takes milliseconds
                super().run(sockets)
        finally:
            self._service.lanes.close()

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._on_ready()

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Unlike uvicorn's, this lets a stop that was asked for end in success."""
        self.force_exit, self.should_exit = self.should_exit, True
