"""The two kinds of conversation on a stream's WebSocket: our own, and Twilio's."""

import json
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from earwitness.base.errors import EarwitnessError
from earwitness.live.stream import Stream, Update
from earwitness.live.twilio import TwilioCall
from earwitness.store.store import Store

type Incoming = bytes | dict[str, Any]
"""Audio, or a text message that has been parsed."""


def parse(text: str) -> dict[str, Any]:
    try:
        message = json.loads(text)
    except ValueError, RecursionError:
        message = None
    if not isinstance(message, dict):
        raise out_of_turn("a text message must be a JSON object")
    return message


def out_of_turn(message: str) -> EarwitnessError:
    return EarwitnessError(message, code="bad_request")


class _Settings(BaseModel):
    """A misspelt `speaker` is refused: passing over it would accept anybody who is enrolled."""

    model_config = ConfigDict(extra="forbid")

    event: Literal["start"] = "start"
    token: str | None = None
    speaker: str | None = None
    encoding: str
    rate: int
    false_accept_rate: float = 0.01


@dataclass(frozen=True)
class Greeting:
    """The message that starts a stream, before anybody knows whether its sender may."""

    message: dict[str, Any]

    @property
    def is_twilios(self) -> bool:
        return "start" in self.message

    @property
    def token(self) -> object:
        path = ("start", "customParameters", "token") if self.is_twilios else ("token",)
        return self._at(*path)

    @property
    def call_sid(self) -> str | None:
        sid = self._at("start", "callSid")
        return sid if isinstance(sid, str) and len(sid) <= 100 else None

    def _at(self, *path: str) -> object:
        value: object = self.message
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        return value


class Own:
    """Settings, then binary audio, then `stop`."""

    def __init__(self, store: Store, greeting: Greeting) -> None:
        settings = _Settings.model_validate(greeting.message)
        self._stream = Stream(store, **settings.model_dump(exclude={"event", "token"}))

    def take(self, message: Incoming) -> list[Update]:
        if isinstance(message, bytes):
            return self._stream.push(message)
        if not is_stop(message):
            raise out_of_turn('after the settings, send binary audio, and then {"event": "stop"}')
        return self._stream.close()


class Twilios:
    def __init__(self, store: Store, greeting: Greeting) -> None:
        self._call = TwilioCall(store)
        self._call.receive(greeting.message)

    def take(self, message: Incoming) -> list[Update]:
        if isinstance(message, bytes):
            raise out_of_turn("Twilio's messages are text, with the audio in base64")
        return self._call.receive(message)


def is_stop(message: Incoming) -> bool:
    return isinstance(message, dict) and message.get("event") == "stop"
