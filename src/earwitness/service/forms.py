"""The fields of each request, and the parts of recordings that they mean."""

from pathlib import PurePath, PureWindowsPath
from typing import Annotated, Any

from fastapi import UploadFile
from pydantic import BaseModel, ConfigDict, Field
from starlette.formparsers import MultiPartParser

from earwitness.audio.excerpt import excerpt
from earwitness.audio.source import Source
from earwitness.base.errors import EarwitnessError
from earwitness.stats.detection import Costs
from earwitness.store.naming import Search
from earwitness.verdict import SeveralVoices
from earwitness.voices.labels import Form

# Starlette would move an upload of over 1 MB to a temporary file. No size means never.
MultiPartParser.spool_max_size = 0

_LONGEST_NAME = 200

Channel = Annotated[int | None, Field(ge=1, le=999, description="Counted from 1.")]
Range = Annotated[str | None, Field(max_length=20_000, description="Such as 0-20,1:30-2:45.")]
Talker = Annotated[int | None, Field(ge=1, le=999, description="A voice's number from diarize.")]
Voices = Annotated[int | None, Field(ge=1, le=999, description="How many people it holds.")]
Encoding = Annotated[str | None, Field(max_length=20, description="Of bare samples: s16le, ...")]
Rate = Annotated[int | None, Field(ge=1, lt=10**9, description="Of bare samples, in Hz.")]
Interleaved = Annotated[int | None, Field(ge=1, le=999, description="Channels of bare samples.")]

_CHOICES = ("channel", "range", "talker", "voices", "encoding", "rate", "interleaved")


class Fields(BaseModel):
    """A misspelt field is refused: passing over `false_accept_rate` would change a decision."""

    model_config = ConfigDict(extra="forbid")

    def sources(self) -> list[Source]:
        raise NotImplementedError

    def field_for(self, error: EarwitnessError, sources: list[Source]) -> str | None:
        """The field that stands for an error's Python parameter, if this form has one."""
        option = "range" if error.code == "bad_range" else error.option
        return option if option in type(self).model_fields else None

    def _source(self, upload: UploadFile, field: str, prefix: str = "") -> Source:
        """An upload's bytes, under the last part of its name. That name is never opened."""
        choice = {name: getattr(self, prefix + name, None) for name in _CHOICES}
        name = PureWindowsPath(upload.filename or "").name[-_LONGEST_NAME:]
        whole = Source(
            PurePath("".join(filter(str.isprintable, name)) or field),
            data=upload.file.read(),
            encoding=choice["encoding"],
            rate=choice["rate"],
            interleaved=choice["interleaved"] or 1,
        )
        upload.file.close()
        return excerpt(
            whole,
            channel=choice["channel"],
            times=choice["range"],
            talker=choice["talker"],
            voices=choice["voices"],
        )


class _Choices(Fields):
    channel: Channel = None
    range: Range = None
    voices: Voices = None
    encoding: Encoding = None
    rate: Rate = None
    interleaved: Interleaved = None


class _Recording(_Choices):
    audio: UploadFile

    def sources(self) -> list[Source]:
        return [self._source(self.audio, "audio")]


class OneVoice(_Recording):
    talker: Talker = None


class _Deciding(Fields):
    prior: float = Field(Costs.prior, description="Probability of one speaker, before listening.")
    miss_cost: float = Field(Costs.miss, description="Cost of rejecting the right speaker.")
    false_accept_cost: float = Field(Costs.false_accept, description="Of accepting an impostor.")
    false_accept_rate: float | None = Field(None, description="Or accept this share of impostors.")
    words: bool = Field(False, description="Add the verdict in words, for people to read.")

    def decision(self) -> dict[str, Any]:
        """A report shows a decision only if the caller asked for one, so defaults are left out."""
        asked = self.model_fields_set & {"prior", "miss_cost", "false_accept_cost"}
        costs = Costs(self.prior, self.miss_cost, self.false_accept_cost) if asked else None
        return {"costs": costs, "false_accept_rate": self.false_accept_rate}


class Claim(_Deciding, OneVoice):
    pass


class Pair(_Deciding):
    a: UploadFile
    b: UploadFile
    a_channel: Channel = None
    a_range: Range = None
    a_talker: Talker = None
    a_voices: Voices = None
    a_encoding: Encoding = None
    a_rate: Rate = None
    a_interleaved: Interleaved = None
    b_channel: Channel = None
    b_range: Range = None
    b_talker: Talker = None
    b_voices: Voices = None
    b_encoding: Encoding = None
    b_rate: Rate = None
    b_interleaved: Interleaved = None

    def sources(self) -> list[Source]:
        return [self._source(self.a, "a", "a_"), self._source(self.b, "b", "b_")]

    def field_for(self, error: EarwitnessError, sources: list[Source]) -> str | None:
        """A message begins with its file's name. Of two alike, the side with no choice is meant."""
        if isinstance(error, SeveralVoices):
            return "a_talker"  # either side's would do
        option = "range" if error.code == "bad_range" else error.option
        if option not in _CHOICES:
            return super().field_for(error, sources)
        named = [
            f"{side}_{option}"
            for side, source in zip("ab", sources, strict=False)
            if str(error).startswith((f"{source.path}:", f"{source.path} ("))
        ]
        return min(named, key=lambda field: getattr(self, field) is not None, default=None)


class Enrolling(_Choices):
    audio: list[UploadFile] = Field(max_length=100, description="The choices apply to each.")
    talker: Talker = None
    force: bool = Field(False, description="Add them even if they would weaken the person.")

    def sources(self) -> list[Source]:
        return [self._source(each, "audio") for each in self.audio]


class Identifying(OneVoice):
    top: int = Field(5, ge=1, le=200, description="Candidates to give.")
    prior: float = Field(Search.prior, description="Probability that the speaker is enrolled.")
    false_alarm_rate: float = Field(
        Search.false_alarm_rate, description="Share of strangers who may be given a name."
    )


class Diarizing(_Recording):
    names: bool = Field(False, description="Give enrolled people their names.")
    format: Form = "json"
