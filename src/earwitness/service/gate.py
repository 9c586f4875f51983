"""What every request passes through, before a byte of its body is read."""

import asyncio
import logging
import time
from contextlib import ExitStack, suppress

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from earwitness.base.errors import EarwitnessError
from earwitness.service.access import bearer
from earwitness.service.errors import error_response, idle
from earwitness.service.limits import MEGABYTE
from earwitness.service.state import Service

_log = logging.getLogger(__name__)

_OPEN, _OPEN_FOLDERS = ("/", "/healthz", "/openapi.json"), ("/static/", "/examples/")
_LARGE = 8 * MEGABYTE

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; "
    "media-src 'self' blob:; connect-src 'self'; worker-src 'self'; font-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"cache-control", b"no-store"),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"permissions-policy", b"microphone=(self)"),
    (b"referrer-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
]


class Gate:
    """Checks the site, the token and the limits, answers every failure, and records the outcome."""

    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._service = app, service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Routes match the path as it was sent, so that a slash in a name stays a part of the name.
        scope["path"] = scope["raw_path"].decode("latin-1")
        began, status = time.perf_counter(), 0

        async def answer(message: Message) -> None:
            nonlocal status
            if message["type"].endswith("http.response.start"):
                said = [(b"earwitness-warning", w.encode()) for w in scope.get("warnings", ())]
                status = message["status"]
                message["headers"] = [*message["headers"], *_HEADERS, *said]
            elif message["type"] == "websocket.accept":
                status = 101
            await send(message)

        try:
            with ExitStack() as places:
                await self._app(scope, self._admit(scope, receive, places), answer)
        except Exception as error:
            response = error_response(error, self._service.store.path, scope)
            if not status:
                with suppress(OSError):
                    await response(scope, receive, answer)
        finally:
            route = getattr(scope.get("route"), "path", "-")
            method, seconds = scope.get("method", "WEBSOCKET"), time.perf_counter() - began
            for warning in scope.get("warnings", ()):
                _log.warning("%s %s: %s", method, route, warning)
            self._service.monitor.record(method, route, status, scope.get("code", ""), seconds)

    def _admit(self, scope: Scope, receive: Receive, places: ExitStack) -> Receive:
        """Refuse the request, or give it its places and a `receive` that keeps to the limits."""
        service, headers, path = self._service, Headers(scope=scope), scope["path"]
        service.access.check_site(headers)
        if scope["type"] == "websocket":  # its token may come in its first message
            if path != "/v1/stream":
                raise EarwitnessError("the only WebSocket is /v1/stream", code="not_found")
            return receive
        if path in _OPEN or path.startswith(_OPEN_FOLDERS):
            return receive
        service.access.check_token(bearer(headers))
        if path == "/metrics":  # wanted most when the queue is full
            return receive
        if scope["query_string"] and scope["method"] != "GET":
            raise EarwitnessError("fields go in the multipart form, not in the address's query")
        limits, size, is_large = service.limits, 0, False

        def make_room(size: int) -> None:
            nonlocal is_large
            if size > limits.upload_bytes:
                raise EarwitnessError(
                    f"the service takes at most {limits.upload_bytes / MEGABYTE:g} MB in one "
                    "request; cut or compress the audio, or use the command line",
                    code="too_large",
                )
            if size > _LARGE and not is_large:
                is_large = True
                places.enter_context(service.large_uploads.one())

        async def limited() -> Message:
            nonlocal size
            try:
                async with asyncio.timeout(limits.idle_seconds):
                    message = await receive()
            except TimeoutError:
                raise idle(limits.idle_seconds) from None
            size += len(message.get("body", b""))
            make_room(size)  # a chunked body does not say its length beforehand
            return message

        make_room(int(headers.get("content-length", 0)))
        places.enter_context(service.queue.one())
        return limited
