"""Everything that a model knows about one band."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from earwitness.base.stored import Stored
from earwitness.base.types import Ints
from earwitness.features.bands import Band
from earwitness.fusion.evidence import Evidence, conditions
from earwitness.fusion.fusion import Fusion
from earwitness.model.voiceprint import Scorers, Voiceprint
from earwitness.systems.system import System


class Branch(Stored):
    """Attributes:
    fusions: In order of preference. The last needs no network.
    """

    systems: dict[str, System[Any]]
    scorers: Scorers
    fusions: tuple[Fusion, ...] = ()

    def without(self, name: str) -> "Branch":
        """This branch with one system, and the fusions that need it, left out."""
        return replace(
            self,
            systems={key: value for key, value in self.systems.items() if key != name},
            scorers={key: value for key, value in self.scorers.items() if key != name},
            fusions=tuple(fusion for fusion in self.fusions if name not in fusion.systems),
        )


def weigh(
    scorers: Scorers,
    band: Band,
    speakers: Sequence[Voiceprint],
    probes: Sequence[Voiceprint],
    rows: Ints,
    columns: Ints,
) -> Evidence:
    """The evidence in one band on each trial `speakers[rows[i]]` against `probes[columns[i]]`."""
    scores, cues, likeness = {}, {}, {}
    for name, scorer in scorers.items():
        sides = [[each.parts[band][name] for each in side] for side in (speakers, probes)]
        scores[name] = scorer.score(*sides)[rows, columns]
        ours, theirs = (np.array([scorer.cues(part) for part in side]) for side in sides)
        if ours.size:
            pair = ours[rows], theirs[columns]
            cues[name] = np.hstack([np.minimum(*pair), np.maximum(*pair)], dtype=np.float32)
        if (alike := scorer.likeness(*sides)) is not None:
            likeness[name] = alike[rows, columns].astype(np.float32)
    enrolled, tested = ([each.quality[band] for each in side] for side in (speakers, probes))
    counts = [speaker.recordings for speaker in speakers]
    return Evidence(scores, conditions(enrolled, counts, tested)[rows, columns], cues, likeness)
