"""What one server takes on. This file needs no extra, so that the command line can show them."""

from dataclasses import dataclass

from earwitness.base.errors import EarwitnessError
from earwitness.base.types import Seconds

MEGABYTE = 1_000_000
MESSAGE_BYTES = 1 << 20
"""The most that one WebSocket message may hold."""


@dataclass(frozen=True)
class Limits:
    """Past any of these, the service refuses at once.

    Attributes:
        upload_bytes: Of one request, with all its files.
        audio_seconds: Of one request's files together, once they are decoded.
        streams: Live streams at a time.
        idle_seconds: For which a connection may send nothing while the service waits for it.
        queue: Requests that are arriving, waiting or being worked on.
    """

    upload_bytes: int = 100 * MEGABYTE
    audio_seconds: Seconds = 3600
    streams: int = 64
    idle_seconds: Seconds = 30
    queue: int = 64

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not 0 < value < 1e15:
                words = name.replace("_", " ")
                raise EarwitnessError(f"the limit on {words} is {value:g}; give a number above 0")

    @property
    def long_queue(self) -> int:
        """The places in the queue that large or long uploads may take, so that some always stay."""
        return max(self.queue // 8, 1)
