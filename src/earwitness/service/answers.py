"""The shapes of answers, for the OpenAPI document. The tasks' own results fill them."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from earwitness.audio.source import Spans
from earwitness.features.bands import Band
from earwitness.service.limits import Limits
from earwitness.store.people import Enrolment
from earwitness.verdict import Decision


class _Answer(BaseModel):
    model_config = ConfigDict(extra="allow")  # a later release may add to any of them


class Cause(_Answer):
    code: str = Field(description="Keeps its meaning from release to release.")
    message: str
    option: str | None = Field(description="The field that would put it right.")


class Failure(_Answer):
    error: Cause


class Quality(_Answer):
    seconds: float = Field(description="Of speech.")
    snr: float = Field(description="Level of the speech over the noise, in dB.")
    bandwidth: float = Field(description="Highest frequency that carries speech, in Hz.")


class Speech(Quality):
    enough: bool = Field(description="Whether it would get a verdict.")
    voices: int = Field(description="How many people in it have enough speech.")


class Voice(_Answer):
    name: str
    channel: int | None
    seconds: float
    turns: Spans


class Diarization(_Answer):
    recording: str
    duration: float
    voices: list[Voice]
    networks: list[str]


class Words(_Answer):
    statement: str
    ratio: str
    threshold: str
    guarded: str | None
    systems: dict[str, str]


class Verdict(_Answer):
    decision: Decision
    llr: float = Field(description="Natural logarithm of the likelihood ratio.")
    threshold: float = Field(description="The llr from which the decision is same.")
    systems: dict[str, float]
    contributions: dict[str, float]
    networks: list[str]
    guarded: bool
    bounded: bool
    advice: str | None
    band: Band
    quality: list[Quality]
    voices: list[list[Voice]] = Field(description="Those that were compared, on each side.")
    matched: list[str | None] = Field(description="The one on each side that matched best.")
    shared: list[Spans] = Field(description="Audio of each side that the other has too.")
    identical: bool = Field(description="Whether the two are one recording.")
    words: Words | None = Field(None, description="Only if it was asked for.")


class Recordings(_Answer):
    name: str
    recordings: list[Enrolment]


class Removed(_Answer):
    removed: str


class RemovedRecording(_Answer):
    removed_recording: str
    recordings_left: int


class SpeechNeeded(_Answer):
    least_seconds: float = Field(description="With less, a recording is refused.")
    ample_seconds: float = Field(description="With less, more speech would help.")


class Example(_Answer):
    name: str
    url: str


class About(_Answer):
    version: str
    networks: list[str]
    limits: Limits
    speech: SpeechNeeded
    examples: list[Example]


FAILURES: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Failure, "description": "The request is refused."},
    "5XX": {"model": Failure, "description": "The service is busy, or its store has a fault."},
}
REPORT: dict[int | str, dict[str, Any]] = {200: {"content": {"text/html": {}}}}
TEXT: dict[int | str, dict[str, Any]] = {200: {"content": {"text/plain": {}}}}
