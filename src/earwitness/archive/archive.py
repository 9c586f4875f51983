"""The voices of many recordings, opened from the index and ready to be compared."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from earwitness.archive.index import Index, open_index
from earwitness.archive.intake import take_in
from earwitness.archive.place import index_path
from earwitness.archive.prints import ratios, unpacked
from earwitness.audio.source import Source, Spans
from earwitness.base.errors import CorpusError, StoreError
from earwitness.base.stored import digest
from earwitness.base.types import Floats, Ints, PathLike, Seconds
from earwitness.corpus.folders import audio_files
from earwitness.corpus.lines import unreadable
from earwitness.corpus.read import read_corpus
from earwitness.corpus.recording import Corpus, Recording
from earwitness.engine import Engine
from earwitness.model.voiceprint import Probe, Speaker
from earwitness.parallel.blas import one_blas_thread
from earwitness.voices.diarization import Voice, spans_to_json

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Appearance:
    """One voice in one recording.

    Attributes:
        sole: Whether it is the only voice there with enough speech to be compared.
        end: When the last of the recording's voices stops.
    """

    recording: Recording
    voice: Voice
    sole: bool
    end: Seconds

    @property
    def path(self) -> Path:
        return self.recording.source.path

    @property
    def label(self) -> str:
        """What tables call it."""
        return self.recording.id + ("" if self.sole else f", voice {self.voice.name}")

    @property
    def channel(self) -> int | None:
        return self.voice.channel or self.recording.source.channel

    @property
    def turns(self) -> Spans:
        return self.voice.turns

    def to_json(self) -> dict[str, Any]:
        return {
            "path": str(self.path),
            "voice": self.voice.name,
            "channel": self.channel,
            "seconds": round(self.voice.seconds, 3),
            "turns": spans_to_json(self.turns),
        }


@dataclass(frozen=True)
class Survey:
    """What an answer about an archive rests on.

    Attributes:
        name: Of the folder or corpus.
        recordings: How many could be used.
        set_aside: One line for each of the others, naming it and the cause.
        networks: Those from outside the model that had a part in the ratios.
        index: The file that keeps the voiceprints.
    """

    name: str
    recordings: int
    voices: int
    set_aside: list[str]
    networks: list[str]
    index: Path

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"index": str(self.index)}


@dataclass(frozen=True)
class Archive:
    """Voices by their position. Voiceprints stay on disk until they are compared.

    Attributes:
        owners: Each voice's recording, as a number that its other voices share.
        places: Each voice's hearing in the index and its number there, (voices, 2).
        sketches: (voices, dimensions) bytes, whose dot products roughly rank voices by likeness.
    """

    engine: Engine
    index: Index
    survey: Survey
    appearances: list[Appearance]
    owners: Ints
    places: Ints
    sketches: Ints

    def __len__(self) -> int:
        return len(self.appearances)

    def voiceprints(self, voice: int) -> tuple[Speaker, Probe]:
        return read_voiceprints(self.index, *self.places[voice].tolist())

    def ratios(self, rows: Ints, columns: Ints) -> Floats:
        """`prints.ratios` of these voices against those.

        Two voices of one recording share a setting and have been told apart once, so their
        likeness is no evidence for one person. Nor is a voice's likeness to itself.
        """
        held = {voice: self.voiceprints(voice) for voice in np.union1d(rows, columns)}
        both = ratios(self.engine, [held[i][0] for i in rows], [held[i][1] for i in columns])
        return np.where(self.owners[rows, None] == self.owners[columns], np.minimum(both, 0), both)


def read_voiceprints(index: Index, hearing: int, number: int) -> tuple[Speaker, Probe]:
    try:
        return unpacked(index.voiceprint(hearing, number))
    except StoreError as error:
        raise index.damaged() from error


@contextmanager
def index_for(engine: Engine, index: PathLike | None) -> Iterator[Index]:
    """The index as this engine sees it. BLAS keeps to one thread while it is open."""
    model = digest([version("earwitness"), engine.listener.key, engine.backend.fingerprint])
    with open_index(index_path(index), model) as opened, one_blas_thread():
        yield opened


def gather(
    corpus: Corpus,
    engine: Engine,
    index: Index,
    jobs: int | None = None,
    scheduler: str | None = None,
    set_aside: Sequence[str] = (),
) -> Archive:
    """Index what is new in a corpus. `set_aside` is what has been left out of it already."""
    sources = [recording.source for recording in corpus.recordings]
    outcomes = take_in(index, engine, sources, engine.jobs if jobs is None else jobs, scheduler)
    refused, appearances, numbers, sketches = list(set_aside), [], [], []
    for owner, (recording, found) in enumerate(zip(corpus.recordings, outcomes, strict=True)):
        if isinstance(found, str):
            refused.append(f"{recording.source}: {found}")
            continue
        end = max((voice.turns[-1][1] for voice, _ in found.voices if voice.turns), default=0.0)
        for number, (voice, sketch) in enumerate(found.voices):
            appearances.append(Appearance(recording, voice, len(found.voices) == 1, end))
            numbers.append((owner, found.id, number))
            sketches.append(sketch)
    for line in refused:
        _log.warning("set aside %s", line)
    if not appearances:
        raise CorpusError(f"{corpus.name}: none of its recordings can be used")
    if len(set(map(len, sketches))) > 1:
        raise index.damaged()
    table, networks = np.array(numbers), list(engine.network_names.values())
    used = len(np.unique(table[:, 0]))
    survey = Survey(corpus.name, used, len(appearances), refused, networks, index.path)
    matrix = np.frombuffer(b"".join(sketches), np.int8).reshape(len(sketches), -1)
    return Archive(engine, index, survey, appearances, table[:, 0], table[:, 1:], matrix)


def read_folder(folder: Corpus | PathLike) -> tuple[Corpus, list[str]]:
    """All the audio under a folder, or what a list names; and the folders that are closed to us."""
    if isinstance(folder, Corpus):
        return folder, []
    root, closed = Path(folder).absolute(), list[str]()
    if not root.is_dir() or (root / "wav.scp").exists():
        return read_corpus(folder), []

    def note(error: OSError) -> None:
        closed.append(str(unreadable(error.filename, error)))

    start = len(root.parts)
    files = audio_files(root, unreadable=note)
    recordings = tuple(Recording("/".join(file.parts[start:]), Source(file)) for file in files)
    if not recordings:
        cause = closed[0] if closed else f"{folder}: holds no recordings"
        raise CorpusError(cause, code="empty_corpus")
    return Corpus(root.resolve().name, recordings), closed
