"""The latest verdict on each of Twilio's calls, since Twilio itself takes no answers."""

import time
from dataclasses import dataclass
from typing import Any

from earwitness.base.errors import EarwitnessError
from earwitness.base.types import Seconds

_KEPT: Seconds = 600
_MOST_ENDED = 10_000


@dataclass
class Call:
    """What is known of one streamed call, for a client that asks after it.

    Attributes:
        update: The latest, or None before any speech.
        speaker_changed: Whether another voice has taken over at any time, which polling could miss.
        error: Why it ended early, if it did.
    """

    live: bool = True
    update: dict[str, Any] | None = None
    speaker_changed: bool = False
    error: dict[str, Any] | None = None


class Calls:
    """Held in memory alone, and used only by the event loop's thread."""

    def __init__(self) -> None:
        self._live: dict[str, Call] = {}
        self._ended: dict[str, tuple[float, Call]] = {}

    def begin(self, sid: str, call: Call) -> None:
        """A later stream of the same call takes the earlier one's place."""
        self._ended.pop(sid, None)
        self._live[sid] = call

    def end(self, sid: str, call: Call) -> None:
        call.live = False
        if self._live.get(sid) is call:
            self._ended[sid] = time.monotonic(), self._live.pop(sid)
        self._forget()

    def find(self, sid: str) -> Call:
        self._forget()
        if sid in self._ended:
            return self._ended[sid][1]
        if sid not in self._live:
            raise EarwitnessError("no call has that SID, or it ended long ago", code="not_found")
        return self._live[sid]

    def _forget(self) -> None:
        while self._ended:
            sid, (ended, _) = next(iter(self._ended.items()))
            if len(self._ended) <= _MOST_ENDED and time.monotonic() - ended < _KEPT:
                return
            del self._ended[sid]
