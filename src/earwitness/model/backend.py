"""The half of a model that turns summaries into likelihood ratios."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from earwitness.base.stored import Stored
from earwitness.base.types import Ints
from earwitness.features.bands import Band
from earwitness.features.quality import Quality
from earwitness.fusion.evidence import Evidence, conditions
from earwitness.fusion.fusion import Fusion
from earwitness.model.voiceprint import Parts, Probe, Speaker, Summary, Voiceprint, merge
from earwitness.systems.system import Scorer


class Branch(Stored, tag="branch"):
    """How one band is compared.

    Attributes:
        fusions: One for each set of systems that may be at hand, in order of preference.
    """

    scorers: dict[str, Scorer[Any, Any, Any]]
    fusions: tuple[Fusion, ...] = ()

    def only(self, names: Collection[str]) -> Branch:
        """These systems' scorers, and the fusions that need no others."""
        return Branch(
            {name: scorer for name, scorer in self.scorers.items() if name in names},
            tuple(fusion for fusion in self.fusions if set(fusion.systems) <= set(names)),
        )


@dataclass(frozen=True)
class Weighed:
    """The evidence on those of some trials that share a band and a set of systems.

    Attributes:
        trials: Their positions among the trials asked for.
    """

    trials: Ints
    band: Band
    evidence: Evidence


class Backend(Stored, tag="backend"):
    """Scorers, cohorts and calibration. Another can replace it, and summaries stay valid."""

    branches: dict[Band, Branch]

    @property
    def fingerprint(self) -> str:
        """Back ends with one fingerprint make the same speakers, probes and ratios."""
        return self.key

    def enrol(self, summaries: Sequence[Summary]) -> Speaker:
        """Pool one person's recordings, in the bands and systems that all of them have."""
        pooled = self._merge(summaries, lambda scorer, parts: scorer.enrol(parts))
        return Speaker(*pooled, len(summaries))

    def probe(self, summary: Summary) -> Probe:
        """Make a recording ready to be tested."""
        return Probe(*self._merge([summary], lambda scorer, parts: scorer.probe(*parts)))

    def weigh(
        self, speakers: Sequence[Speaker], probes: Sequence[Probe], rows: Ints, columns: Ints
    ) -> Iterator[Weighed]:
        """Weigh `speakers[rows[i]]` against `probes[columns[i]]`, in the widest band of both."""
        for ours in _alike(speakers):
            for theirs in _alike(probes):
                trials = np.flatnonzero(np.isin(rows, ours) & np.isin(columns, theirs))
                if len(trials):
                    enrolled, tested = [speakers[i] for i in ours], [probes[i] for i in theirs]
                    band = tested[0].band if enrolled[0].band == tested[0].band else "telephone"
                    places = (
                        np.searchsorted(ours, rows[trials]),
                        np.searchsorted(theirs, columns[trials]),
                    )
                    yield Weighed(trials, band, self._evidence(band, enrolled, tested, *places))

    def fusion(self, found: Weighed) -> Fusion:
        """The calibration for the systems that gave this evidence."""
        return self.branches[found.band].only(found.evidence.scores).fusions[0]

    def _merge(
        self,
        summaries: Sequence[Summary],
        combine: Callable[[Scorer[Any, Any, Any], list[Any]], Any],
    ) -> tuple[Parts, dict[Band, Quality]]:
        scorers = {band: branch.scorers for band, branch in self.branches.items()}
        return merge(
            summaries, scorers, lambda band, name, parts: combine(scorers[band][name], parts)
        )

    def _evidence(
        self, band: Band, speakers: list[Speaker], probes: list[Probe], rows: Ints, columns: Ints
    ) -> Evidence:
        shared = self.branches[band].only(speakers[0].parts[band].keys() & probes[0].parts[band])
        cued = {name for fusion in shared.fusions for name in fusion.cued}
        scores, cues, likeness = {}, {}, {}
        for name, scorer in shared.scorers.items():
            sides = [[each.parts[band][name] for each in side] for side in (speakers, probes)]
            scores[name] = scorer.score(*sides)[rows, columns]
            if name in cued and scorer.cues(sides[0][0]):
                ours, theirs = (np.array([scorer.cues(part) for part in side]) for side in sides)
                pair = ours[rows], theirs[columns]
                cues[name] = np.hstack([np.minimum(*pair), np.maximum(*pair)], dtype=np.float32)
            if (alike := scorer.likeness(*sides)) is not None:
                likeness[name] = alike[rows, columns].astype(np.float32)
        enrolled, tested = ([each.quality[band] for each in side] for side in (speakers, probes))
        counts = [speaker.recordings for speaker in speakers]
        return Evidence(scores, conditions(enrolled, counts, tested)[rows, columns], cues, likeness)


def _alike(voiceprints: Sequence[Voiceprint]) -> list[list[int]]:
    """Positions of the voiceprints, grouped by the bands and systems that they have."""
    groups = defaultdict(list)
    for position, each in enumerate(voiceprints):
        groups[each.band, *each.parts[each.band]].append(position)
    return list(groups.values())
