"""Recordings that are one recording, or of which one is a part of the other.

Equal files are known by their hashes. Sketches propose the other pairs, such as a copy in another
coding, and the sound itself decides. The index keeps that answer too.
"""

import json
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from earwitness.archive.archive import Archive
from earwitness.archive.neighbours import nearest
from earwitness.archive.prints import sketches
from earwitness.audio.source import Source
from earwitness.audio.spans import total_length
from earwitness.base.errors import AudioError
from earwitness.base.progress import track
from earwitness.base.types import Seconds
from earwitness.corpus.recording import Recording
from earwitness.parallel.workspace import open_workspace
from earwitness.systems.scorers.cosine import unit

_log = logging.getLogger(__name__)

_NEIGHBOURS = 2
_ALIKE = 0.45  # the least of the systems' cosines, which one person's other recordings seldom reach


@dataclass(frozen=True)
class Duplicate:
    """A recording that repeats some or all of another's sound.

    Attributes:
        kind: `copy` for equal bytes, `same` for the same sound, `part` if `recording` is a part of
            `original`, or `overlap` if each also has sound of its own.
        seconds: How much they share; None for a copy.
    """

    recording: Recording
    original: Recording
    kind: str
    seconds: Seconds | None

    @property
    def relation(self) -> str:
        """The words that go between `recording` and `original`."""
        words = {"copy": "is a copy of", "same": "has the sound of", "part": "is a part of"}
        return words.get(self.kind) or f"shares {self.seconds:.1f} s with"

    def to_json(self) -> dict[str, Any]:
        sides = self.original, self.recording
        return {
            "ids": [each.id for each in sides],
            "paths": [str(each.source.path) for each in sides],
            "speakers": [each.speaker for each in sides],
            "kind": self.kind,
            "seconds": self.seconds,
        }


def find_duplicates(archive: Archive, jobs: int | None, scheduler: str | None) -> list[Duplicate]:
    firsts: dict[int, Recording] = {}
    found = []
    for each, (hearing, number) in zip(archive.appearances, archive.places.tolist(), strict=True):
        if not number and firsts.setdefault(hearing, each.recording) is not each.recording:
            found.append(Duplicate(each.recording, firsts[hearing], "copy", None))
    answers = {pair: archive.index.overlap(*pair) for pair in sorted(set(_proposals(archive)))}
    if new := [pair for pair, answer in answers.items() if answer is None]:
        with open_workspace(jobs, scheduler) as space:
            results = space.workers.map(_share, ([firsts[i].source for i in p] for p in new))
            for answer, pair in zip(track(results, "Matching", len(new)), new, strict=True):
                if isinstance(answer, AudioError):
                    _log.warning("not checked for duplicates: %s", answer)
                else:
                    archive.index.add_overlap(*pair, answer)
                    answers[pair] = answer
    for pair, text in answers.items():
        seconds, *contained = json.loads(text or "[0]")
        if seconds:
            original, other = (firsts[i] for i in pair[:: -1 if contained == [True, False] else 1])
            kind = ("overlap", "part", "same")[sum(contained)]
            found.append(Duplicate(other, original, kind, seconds))
    return found


def _proposals(archive: Archive) -> Iterator[tuple[int, int]]:
    """Pairs of hearings with a voice that every system finds uncommonly alike."""
    places, voices = np.unique(archive.places, axis=0, return_index=True)
    lengths = map(len, sketches(archive.engine.backend, archive.voiceprints(0)[0]).values())
    systems = [slice(*ends) for ends in pairwise(np.cumsum([0, *lengths]))]
    vectors = archive.sketches[voices].astype(np.float32)
    for columns in systems:
        vectors[:, columns] = unit(vectors[:, columns])
    for others in nearest(vectors, vectors, np.arange(len(vectors)), _NEIGHBOURS).T:
        cosines = [np.vecdot(vectors[:, columns], vectors[others, columns]) for columns in systems]
        for row in np.flatnonzero(np.min(cosines, axis=0) >= _ALIKE):
            one, other = sorted(places[[row, others[row]], 0].tolist())
            if one != other:
                yield one, other


def _share(sources: list[Source]) -> str | AudioError:
    """In JSON, the seconds that two recordings share, and whether each has no other sound."""
    from earwitness.voices.common import find_common

    try:
        common = find_common(*sources)
    except AudioError as error:
        return error
    return json.dumps([round(float(total_length(common.spans[0])), 2), *common.contained])
