"""What an examiner is asked to compare, and under which name it is reported."""

import datetime
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from earwitness.audio.source import Signal, Source
from earwitness.base.errors import EarwitnessError
from earwitness.corpus.cells import keep_spelling
from earwitness.engine import Networks
from earwitness.stats.detection import Costs


@dataclass(frozen=True)
class Particulars:
    """What a report says that no recording can tell. None of it changes a ratio.

    Attributes:
        case: Its reference.
        date: The report's; the day on which it is made if None.
        background: What the examiner was told, and assumed, about the recordings.
        population: The people who might have spoken, if a known person did not.
        command: How Earwitness was run, if not from Python. It is printed as it is given.
    """

    case: str | None = None
    examiner: str | None = None
    date: datetime.date | None = None
    background: str | None = None
    population: str | None = None
    command: str | None = None


@dataclass(frozen=True)
class Party:
    """A known person or a questioned recording.

    Attributes:
        name: If None, it is one recording that goes by its file's name.
        recordings: No recordings stand for the person who is enrolled under this name.
    """

    name: str | None
    recordings: tuple[Source | Signal, ...]


@dataclass(frozen=True)
class Case:
    """All that a comparison needs. `read_case` gets one from a file.

    Attributes:
        costs: With neither these nor a `false_accept_rate`, no decision is reported.
        file: The name and the SHA-256 of the case file, if there is one.
    """

    known: tuple[Party, ...]
    questioned: tuple[Party, ...]
    particulars: Particulars = field(default_factory=Particulars)
    model: Path | None = None
    neural: Networks = None
    store: Path | None = None
    costs: Costs | None = None
    false_accept_rate: float | None = None
    file: tuple[str, str] | None = None


def gather(recordings: Iterable[tuple[str | None, Source | Signal]]) -> tuple[Party, ...]:
    """A party for each name with all of its recordings, and one for each recording without."""
    parties: dict[str | int, Party] = {}
    spellings: dict[str, str] = {}
    for index, (written, audio) in enumerate(recordings):
        name = " ".join(unicodedata.normalize("NFC", written or "").split())
        try:
            keep_spelling(name, spellings)
        except ValueError as error:
            raise EarwitnessError(str(error)) from error
        earlier = parties[name].recordings if name in parties else ()
        parties[name or index] = Party(name or None, (*earlier, audio))
    return tuple(parties.values())
