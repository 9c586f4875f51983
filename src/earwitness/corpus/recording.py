"""Recordings and corpora: what is known of the audio, without the audio itself."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from earwitness.audio.source import Source
from earwitness.audio.suffixes import AUDIO_SUFFIXES
from earwitness.base.errors import CorpusError
from earwitness.base.types import Sex
from earwitness.corpus.lines import composed


@dataclass(frozen=True)
class Recording:
    """One person's speech. Recordings of one `session` share a microphone and a day.

    `phones` is a file of time-aligned labels that lies beside the audio. `condition` is the
    kind of recording, such as an interview or a call.
    """

    id: str
    source: Source
    speaker: str | None = None
    sex: Sex | None = None
    session: str | None = None
    text: str | None = None
    phones: Path | None = None
    condition: str | None = None


@dataclass(frozen=True)
class Corpus:
    """Recordings with distinct ids, under a name for messages and model files."""

    name: str
    recordings: tuple[Recording, ...]

    def find(self, id: str) -> Recording:
        """The recording that a trial list means by `id`.

        Besides the id itself, that may be the end of the file's path, with or without its
        extension, and either may be followed by NIST's `:A` or `:B` for a channel.
        """
        id = composed(id)
        if id in self._by_id:
            return self._by_id[id]
        name, side = split_side(id)
        found = self._named(name)
        if side:
            found = [r for one in found for r in _on_side(one, side)]
        if not found:
            raise CorpusError(
                f"{self.name}: has no recording {id!r}; is this the right corpus?",
                code="unknown_recording",
            )
        if len(found) > 1:
            raise CorpusError(
                f"{self.name}: {id!r} could be {found[0].id!r} or {found[1].id!r}; use the full id",
                code="ambiguous_recording",
            )
        return found[0]

    def _named(self, name: str) -> list[Recording]:
        stem = without_suffix(name.replace("\\", "/").removeprefix("./"))
        for spelling in (name, stem):
            if spelling in self._by_id:
                return [self._by_id[spelling]]
        return self._by_path_end.get(stem, [])

    @cached_property
    def _by_id(self) -> dict[str, Recording]:
        return {composed(recording.id): recording for recording in self.recordings}

    @cached_property
    def _by_path_end(self) -> dict[str, list[Recording]]:
        index = defaultdict(list)
        for recording in self.recordings:
            parts = without_suffix(composed(recording.source.path.as_posix())).split("/")
            for first in range(len(parts)):
                index["/".join(parts[first:])].append(recording)
        return index


def without_suffix(name: str) -> str:
    """Drop an audio file's extension, and leave any other dot in the name alone."""
    stem, dot, suffix = name.rpartition(".")
    return stem if dot + suffix.lower() in AUDIO_SUFFIXES else name


def split_side(name: str) -> tuple[str, str | None]:
    """`abcd:a` as ("abcd", "A"); the side is None in a name that has none."""
    match = re.fullmatch(r"(.+):([AB])", name, re.IGNORECASE)
    return (match[1], match[2].upper()) if match else (name, None)


def _on_side(recording: Recording, side: str) -> list[Recording]:
    """The recording as side A or B of its file; nothing if it is the other side."""
    channel = "AB".index(side) + 1
    if recording.source.channel is None:
        source = replace(recording.source, channel=channel)
        return [replace(recording, id=f"{recording.id}:{side}", source=source)]
    return [recording] if recording.source.channel == channel else []
