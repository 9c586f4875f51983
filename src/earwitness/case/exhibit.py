"""The recordings of a case under the labels that a report gives them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from earwitness.audio.decoder import decode
from earwitness.audio.memory import unreadable
from earwitness.audio.source import Signal, Source
from earwitness.base.errors import EarwitnessError
from earwitness.case.brief import Party


@dataclass(frozen=True, eq=False)
class Exhibit:
    """One recording.

    Attributes:
        label: Such as Q1 or K2, or K2.1 for the first of a known person's several.
        sha256: Of the whole file, or of the bytes of an array.
    """

    label: str
    audio: Source | Signal
    sha256: str

    @property
    def name(self) -> str:
        """Its file's name. What is handed on must not show the folders above that."""
        return self.audio.path.name if isinstance(self.audio, Source) else self.audio.name


@dataclass(frozen=True, eq=False)
class Side:
    """A known person or a questioned recording.

    Attributes:
        given: The name that it was given, if any.
        exhibits: An enrolled person has none.
        enrolments: Of an enrolled person's recordings, each one's id, date and seconds of speech.
    """

    label: str
    given: str | None
    exhibits: tuple[Exhibit, ...]
    enrolments: Sequence[tuple[str, str | None, float | None]] = ()

    @staticmethod
    def of(label: str, party: Party) -> Side:
        several = len(party.recordings) > 1
        exhibits = tuple(
            Exhibit(f"{label}.{number}" if several else label, audio, sha256(audio))
            for number, audio in enumerate(party.recordings, 1)
        )
        if len({_part(each) for each in exhibits}) < len(exhibits):
            raise EarwitnessError(
                f"{party.name}: has one recording twice, which would count its speech twice"
            )
        return Side(label, party.name, exhibits)

    @property
    def name(self) -> str:
        """Its given name, or else its file's, without folders."""
        return self.given or self.exhibits[0].name

    def __str__(self) -> str:
        return self.given or str(self.exhibits[0].audio)

    def to_json(self) -> dict[str, Any]:
        recordings = [
            {"label": each.label, "audio": str(each.audio), "sha256": each.sha256}
            for each in self.exhibits
        ]
        enrolled = [id for id, _, _ in self.enrolments]
        return {"label": self.label, "name": str(self), "recordings": recordings, "ids": enrolled}


def sha256(content: Source | Signal | Path) -> str:
    if isinstance(content, Signal):
        return hashlib.sha256(content.samples.tobytes()).hexdigest()
    if isinstance(content, Source):
        next(decode(content))  # what is not audio gets the usual refusal, however large it is
    source = Source(content) if isinstance(content, Path) else content
    try:
        with source.open() as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise unreadable(source.path, error) from error


def _part(exhibit: Exhibit) -> tuple[object, ...]:
    audio = exhibit.audio
    return exhibit.sha256, getattr(audio, "channel", None), audio.spans, audio.talker
