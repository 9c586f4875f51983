"""Who spoke when, as small values."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from earwitness.audio.rttm import Turn
from earwitness.audio.source import Spans
from earwitness.audio.spans import total_length
from earwitness.base.types import Seconds


@dataclass(frozen=True)
class Voice:
    """One person in a recording.

    Attributes:
        name: "1", "2" and so on, in the order in which they first speak, or an enrolled name.
        turns: When they speak, in the file's own times.
        alone: Those turns, without the times at which another voice shares their channel.
        channel: Counted from 1, if the recording's channels hold different people.
    """

    name: str
    turns: Spans = field(repr=False)
    alone: Spans = field(repr=False)
    channel: int | None = None

    @property
    def seconds(self) -> Seconds:
        return total_length(self.turns)

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "channel": self.channel,
            "seconds": round(self.seconds, 3),
            "turns": spans_to_json(self.turns),
        }


@dataclass(frozen=True)
class Diarization:
    """The voices of one recording.

    Attributes:
        recording: The stem of its file's name.
        duration: The time in the file at which the audio that was analysed ends.
        networks: Those from outside the model that were at hand to find the voices.
    """

    recording: str
    duration: Seconds
    voices: tuple[Voice, ...]
    networks: list[str]

    @property
    def turns(self) -> list[Turn]:
        """Everybody's turns, in the order in which they start."""
        return sorted(Turn(*span, v.name, v.channel) for v in self.voices for span in v.turns)

    def renamed(self, names: Mapping[str, str]) -> Diarization:
        voices = (replace(voice, name=names.get(voice.name, voice.name)) for voice in self.voices)
        return replace(self, voices=tuple(voices))

    def to_json(self) -> dict[str, Any]:
        return {
            "recording": self.recording,
            "duration": round(self.duration, 3),
            "voices": [voice.to_json() for voice in self.voices],
            "networks": self.networks,
        }


def spans_to_json(spans: Spans) -> list[list[float]]:
    return [[round(start, 3), round(end, 3)] for start, end in spans]
