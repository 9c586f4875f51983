"""What an audit of a labelled corpus finds."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from earwitness.archive.archive import Archive, Survey
from earwitness.archive.duplicates import Duplicate, find_duplicates
from earwitness.archive.labels import check_names
from earwitness.base.types import Floats, Ints
from earwitness.corpus.recording import Recording


@dataclass(frozen=True)
class Checked:
    """One recording against the names. A ratio is the mean of the better half of a name's.

    Attributes:
        llr: With its own name; None if that has no other recording.
        nearest: The other name that it fits best, if there is one.
        suggested: That name, if the recording probably belongs there.
    """

    recording: Recording
    llr: float | None
    nearest: str | None
    nearest_llr: float | None
    misnamed: bool
    suggested: str | None

    def to_json(self) -> dict[str, Any]:
        own = self.recording
        return {
            "id": own.id,
            "path": str(own.source.path),
            "speaker": own.speaker,
            "llr": self.llr,
            "suggested": self.suggested,
            "suggested_llr": None if self.suggested is None else self.nearest_llr,
        }


@dataclass(frozen=True)
class SamePerson:
    """Two names whose recordings match, with the mean of their ratios."""

    speakers: tuple[str, str]
    llr: float


@dataclass(frozen=True)
class Audit:
    """The result of checking a corpus's names against its voices.

    Attributes:
        checked: Every recording that could be used, the worst fit with its name first.
        speakers: How many names those have.
    """

    checked: list[Checked]
    same_person: list[SamePerson]
    duplicates: list[Duplicate]
    speakers: int
    survey: Survey

    @property
    def mislabelled(self) -> list[Checked]:
        """The recordings that are probably under the wrong name, the plainest case first."""
        return [each for each in self.checked if each.misnamed]

    def to_json(self) -> dict[str, Any]:
        return {
            "mislabelled": [each.to_json() for each in self.mislabelled],
            "same_person": [{"speakers": list(p.speakers), "llr": p.llr} for p in self.same_person],
            "duplicates": [each.to_json() for each in self.duplicates],
            "speakers": self.speakers,
            **self.survey.to_json(),
        }


def examine(archive: Archive, jobs: int | None, scheduler: str | None) -> Audit:
    """A recording with several voices is judged by the one that fits its name best."""
    recordings, owners = [each.recording for each in archive.appearances], archive.owners
    numbers = {name: i for i, name in enumerate(dict.fromkeys(r.speaker for r in recordings))}
    speakers, names = list(map(str, numbers)), np.array([numbers[r.speaker] for r in recordings])

    def best_of_each(merit: Floats) -> Ints:
        order = np.lexsort((-np.nan_to_num(merit), owners))
        return order[np.unique(owners[order], return_index=True)[1]]

    main = np.zeros(len(archive), bool)
    main[best_of_each(np.array([each.voice.seconds for each in archive.appearances]))] = True
    fits = check_names(archive.ratios, archive.sketches, names, owners, main)
    misnamed, elsewhere = fits.misnamed, fits.belongs_elsewhere
    doubt = np.nan_to_num(np.fmax(fits.rival[0], 0) - fits.own[0], nan=-np.inf)
    checked = []
    for i in sorted(best_of_each(fits.own[0]), key=lambda i: -doubt[i]):
        nearest = speakers[fits.rivals[i]] if fits.rivals[i] >= 0 else None
        own, rival = (
            None if math.isnan(x) else float(x) for x in (fits.own[1, i], fits.rival[1, i])
        )
        suggested = nearest if elsewhere[i] else None
        checked.append(Checked(recordings[i], own, nearest, rival, bool(misnamed[i]), suggested))
    twins = [SamePerson((speakers[a], speakers[b]), llr) for (a, b), llr in fits.twins.items()]
    duplicates = find_duplicates(archive, jobs, scheduler)
    return Audit(checked, twins, duplicates, len(speakers), archive.survey)
