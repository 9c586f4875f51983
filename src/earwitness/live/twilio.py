"""Twilio Media Streams' WebSocket messages, as pushes to a stream.

https://www.twilio.com/docs/voice/media-streams/websocket-messages
"""

import base64
import json
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from earwitness.base.errors import AudioError, FormatError
from earwitness.live.stream import Stream, Update
from earwitness.store.store import Store


class TwilioCall:
    """One Media Stream. Give `receive` each of its messages, in order.

    The stream's custom parameters may give the claimed `speaker`, a `false_accept_rate`, and the
    `track` to hear where both are sent, which is otherwise the inbound one.

    Attributes:
        parameters: All the custom parameters, once `start` has come.
        call_sid: Twilio's name for the call, likewise.
        stopped: Whether `stop` has come, or `close` was called.
    """

    def __init__(self, store: Store, false_accept_rate: float = 0.01) -> None:
        self.parameters: dict[str, Any] = {}
        self.call_sid: str | None = None
        self.stopped = False
        self._store, self._rate, self._track = store, false_accept_rate, "inbound"
        self._stream: Stream | None = None

    def receive(self, message: str | bytes | Mapping[str, Any]) -> list[Update]:
        """The updates that a message brings, given as its text or as the parsed object."""
        if isinstance(message, str | bytes):
            try:
                message = json.loads(message)
            except (ValueError, RecursionError) as error:
                raise FormatError("a message from Twilio is not JSON") from error
        match _field(message, "event", str):
            case "start":
                self._start(_field(message, "start", dict))
            case "media":
                return self._media(_field(message, "media", dict))
            case "stop":
                return self.close()
        return []  # `connected`, `dtmf` and `mark` say nothing of the voice

    def close(self) -> list[Update]:
        """The last updates, for a connection that ends without `stop`."""
        self.stopped = True
        return self._stream.close() if self._stream else []

    def _start(self, start: dict[str, Any]) -> None:
        if self._stream or self.stopped:
            raise FormatError("Twilio's `start` message must come once, before the audio")
        form = _field(start, "mediaFormat", dict)
        if form.get("encoding") != "audio/x-mulaw" or form.get("channels", 1) != 1:
            raise AudioError(
                "Twilio's audio must be one channel of audio/x-mulaw", code="unsupported_audio"
            )
        given = _field(start, "customParameters", dict, {})
        parameters = {name.strip().lower(): value for name, value in given.items()}
        tracks = _field(start, "tracks", list, ["inbound"])
        track = _field(parameters, "track", str, tracks[0] if len(tracks) == 1 else "inbound")
        if track not in tracks:
            raise FormatError(f"Twilio sends no {track!r} track on this stream", option="track")
        try:
            rate = float(parameters.get("false_accept_rate", self._rate))
        except (TypeError, ValueError, OverflowError) as error:
            raise FormatError("the parameter `false_accept_rate` must be a number") from error
        # An empty name is refused, not taken for no claim: anybody enrolled would then be *same*.
        speaker = _field(parameters, "speaker", str) if "speaker" in parameters else None
        if speaker is None and get_close_matches("speaker", parameters):
            raise FormatError("the parameter `speaker` seems to be misspelt", option="speaker")
        self._stream = Stream(self._store, speaker, "mulaw", _field(form, "sampleRate", int), rate)
        self.parameters, self._track = given, track
        self.call_sid = _field(start, "callSid", str, "") or None

    def _media(self, media: dict[str, Any]) -> list[Update]:
        if self._stream is None:
            raise FormatError("Twilio's `start` message must come once, before the audio")
        if media.get("track", self._track) != self._track:
            return []
        try:
            audio = base64.b64decode(_field(media, "payload", str), validate=True)
        except ValueError as error:
            raise FormatError("the `payload` of a message from Twilio is not base64") from error
        return self._stream.push(audio)


def _field[T](message: object, name: str, kind: type[T], default: T | None = None) -> T:
    value = message.get(name, default) if isinstance(message, Mapping) else None
    if not isinstance(value, kind):
        raise FormatError(f"a message from Twilio has no usable `{name}`")
    return value
