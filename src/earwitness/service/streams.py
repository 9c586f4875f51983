"""Routes on live audio: the WebSocket, and the verdicts on Twilio's calls."""

import asyncio
import json
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import asdict
from functools import partial
from itertools import chain
from typing import Any

from fastapi import APIRouter, Request, WebSocket, WebSocketDisconnect
from starlette.responses import JSONResponse, Response

from earwitness.base.types import Seconds
from earwitness.service.access import bearer
from earwitness.service.calls import Call
from earwitness.service.dialects import (
    Greeting,
    Incoming,
    Own,
    Twilios,
    is_stop,
    out_of_turn,
    parse,
)
from earwitness.service.errors import error_json, explained, idle, status_of
from earwitness.service.state import service_of

router, socket_router = APIRouter(), APIRouter()

_GREETING: Seconds = 5  # the longest that anybody is connected without showing the token
# Handing work to a thread costs more than 20 ms of audio does, so messages go over in batches.
_BATCH_SECONDS, _BATCH_BYTES = 0.1, 1 << 15
_CLOSE_CODES = {429: 1013, 500: 1011, 503: 1013}  # otherwise 1008, "policy violation"


@router.get("/v1/calls/{sid}", response_model=Call)
async def show_call(request: Request, sid: str) -> Response:
    """The latest verdict on a call that Twilio streams here, by its CallSid."""
    return JSONResponse(asdict(service_of(request).calls.find(sid)))


@socket_router.websocket("/v1/stream")
async def stream(socket: WebSocket) -> None:
    """Browsers and Twilio can set no header, so their token is in the message that starts."""
    service, trusted = service_of(socket), "authorization" in socket.headers
    if trusted:
        service.access.check_token(bearer(socket.headers))
        service.streams.check()
    await socket.accept()
    with suppress(WebSocketDisconnect):
        await _Conversation(socket).hold(trusted)


class _Conversation:
    def __init__(self, socket: WebSocket) -> None:
        self._socket, self._service, self._call = socket, service_of(socket), Call()
        # Twilio signs its handshakes, and counts a message that it does not know as an error.
        self._mute = "x-twilio-signature" in socket.headers
        self._gone = False

    async def hold(self, trusted: bool) -> None:
        service = self._service
        with ExitStack() as held:
            try:
                greeting = await self._greeting()
                if not trusted:
                    service.access.check_token(greeting.token)
                if sid := greeting.call_sid:
                    service.calls.begin(sid, self._call)
                    held.callback(service.calls.end, sid, self._call)
                held.enter_context(service.streams.one())
                kind = Twilios if greeting.is_twilios else Own
                dialect = await service.lanes.live.run(lambda: kind(service.store, greeting))
                await self._say({"event": "ready"})
                await self._listen(dialect)
                last, code = {"event": "end"}, 1000
            except WebSocketDisconnect:
                raise
            except Exception as error:
                failure = explained(error)
                answer = error_json(failure, service.store.path)
                self._call.error, self._socket.scope["code"] = answer["error"], failure.code
                last, code = (
                    {"event": "error", **answer},
                    _CLOSE_CODES.get(status_of(failure), 1008),
                )
        # The place is free by now, so a client may start its next stream on hearing this.
        await self._say(last)
        if not self._gone:
            await self._socket.close(code)

    async def _greeting(self) -> Greeting:
        patience = min(_GREETING, self._service.limits.idle_seconds)
        try:
            async with asyncio.timeout(patience):
                message, _ = await self._receive()
                if isinstance(message, dict) and message.get("event") == "connected":
                    message, _ = await self._receive()
        except TimeoutError:
            raise idle(patience) from None
        if self._gone:
            raise WebSocketDisconnect
        if isinstance(message, bytes):
            raise out_of_turn("the first message must be text, with the stream's settings")
        return Greeting(message)

    async def _listen(self, dialect: Own | Twilios) -> None:
        def take(messages: list[Incoming]) -> list[dict[str, Any]]:
            return [each.to_json() for each in chain.from_iterable(map(dialect.take, messages))]

        while True:
            batch = await self._batch()
            for turn in _turns(batch):
                for update in await self._service.lanes.live.run(partial(take, turn)):
                    self._call.update = update
                    self._call.speaker_changed |= update["event"] == "speaker_changed"
                    await self._say(update)
            if is_stop(batch[-1]):
                return

    async def _batch(self) -> list[Incoming]:
        """The next message, and those that follow it closely."""
        patience, now = self._service.limits.idle_seconds, asyncio.get_running_loop().time
        batch: list[Incoming] = []
        size = 0
        with suppress(TimeoutError):
            async with asyncio.timeout(patience) as deadline:
                while size < _BATCH_BYTES and not (batch and is_stop(batch[-1])):
                    message, length = await self._receive()
                    if not batch:
                        deadline.reschedule(now() + _BATCH_SECONDS)
                    batch.append(message)
                    size += length + 1
        if not batch:
            raise idle(patience)
        return batch

    async def _receive(self) -> tuple[Incoming, int]:
        """A message and its size. Hanging up counts as `stop`, which gives a call its verdict."""
        message = await self._socket.receive()
        if message["type"] == "websocket.disconnect":
            self._gone = True
            return {"event": "stop"}, 0
        if (text := message.get("text")) is not None:
            return parse(text), len(text)
        return message["bytes"], len(message["bytes"])

    async def _say(self, message: dict[str, Any]) -> None:
        if self._mute or self._gone:
            return
        try:  # a client that never reads would otherwise keep its place for ever
            async with asyncio.timeout(self._service.limits.idle_seconds):
                await self._socket.send_text(json.dumps(message, allow_nan=False))
        except TimeoutError:
            raise WebSocketDisconnect from None


def _turns(batch: list[Incoming]) -> Iterator[list[Incoming]]:
    """A batch, with any huge chunk at its end cut up, so that other streams get their turns."""
    *first, last = batch
    if not isinstance(last, bytes) or len(last) <= _BATCH_BYTES:
        yield batch
        return
    yield first
    for start in range(0, len(last), _BATCH_BYTES):
        yield [last[start : start + _BATCH_BYTES]]
