"""Finding one voice among many enrolled."""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from earwitness.engine import Engine
from earwitness.features.bands import Band
from earwitness.fusion.fusion import Fusion
from earwitness.model.voiceprint import Probe, Speaker
from earwitness.stats.detection import Costs
from earwitness.store.binding import Binding, Setup
from earwitness.store.database import nobody
from earwitness.store.naming import Impostors, Search, rule
from earwitness.store.roll import Roll
from earwitness.store.voiceprints import damaged

SHORTLIST = 32
"""People who are compared in full. In a larger store, sketches choose them."""

_CERTAIN = 100.0  # the log-likelihood ratio of the very samples that were enrolled


@dataclass(frozen=True)
class Candidate:
    speaker: str
    llr: float


@dataclass(frozen=True)
class Identification:
    """Attributes:
    speaker: Who speaks, or None for nobody.
    candidates: The best matches, best first.
    threshold: The `llr` that the best match needed, which it reaches exactly when it is named.
    rivals: How many of the model's development impostors the store was worth in this search.
    ambiguous: Whether nobody is named because two people both match convincingly.
    networks: Those from outside the model that had a part in the best match's ratio.
    """

    speaker: str | None
    candidates: list[Candidate]
    enrolled: int
    threshold: float
    rivals: float
    ambiguous: bool
    networks: list[str]


class Finder:
    """Searches one store, from any number of threads, and keeps its sketches between searches."""

    def __init__(self, binding: Binding) -> None:
        self._binding = binding
        self._rolls: dict[Band, Roll] = {}

    def find(
        self, setup: Setup, engine: Engine, probe: Probe, search: Search, top: int, digest: str = ""
    ) -> Identification:
        """`digest` is that of the probe's audio, whose owners are compared in any case."""
        backend, band, top = engine.backend, probe.band, max(top, 1)
        with self._binding.glance(setup) as people:
            self._rolls[band] = roll = Roll.read(people, backend, band, self._rolls.get(band))
        chosen = roll.shortlist(backend, probe, max(SHORTLIST, 2 * top)) if len(roll) else []
        with self._binding.glance(setup) as people:
            owners = {person: people.name(person) for person in people.owners(digest)}
            sealed = [people.sealed(person) for person in dict.fromkeys([*chosen, *owners])]
        speakers = {each.name: each.facing(backend, probe) for each in sealed if each}
        if not speakers:
            raise nobody(self._binding.path)
        enrolled = max(len(roll), len(speakers))  # somebody may have come between the two glances
        return conclude(
            engine,
            speakers,
            probe,
            owners=owners.values(),
            enrolled=enrolled,
            search=search,
            top=top,
        )


def conclude(
    engine: Engine,
    speakers: dict[str, Speaker],
    probe: Probe,
    *,
    owners: Collection[str],
    enrolled: int,
    search: Search,
    top: int,
) -> Identification:
    """Rank these people, and rule on the best. `owners` were enrolled with the probe's audio."""
    backend, names, rows = engine.backend, list(speakers), np.arange(len(speakers))
    llr, unbounded = np.empty((2, len(rows)))
    fusions: dict[int, Fusion] = {}
    for found in backend.weigh(list(speakers.values()), [probe], rows, 0 * rows):
        fusion, own = backend.fusion(found), found.trials
        llr[own] = fusion.llr(found.evidence)
        # The rule sees the setting in the store itself, and adds ratios up, which caution distorts.
        unbounded[own] = fusion.caution.undo(fusion.unbounded(found.evidence))
        fusions |= dict.fromkeys(own.tolist(), fusion)
    for row in np.flatnonzero(~np.isfinite(unbounded)):
        raise damaged(names[row])
    unbounded[np.array([name in owners for name in names]) & (llr >= Costs().threshold)] += _CERTAIN
    order = np.argsort(-unbounded, kind="stable")
    fusion, best = fusions[order[0]], float(llr[order[0]])
    impostors = Impostors(
        fusion.caution.undo(fusion.validation.nontargets), fusion.validation.pairs
    )
    ruling = rule(llr[order], unbounded[order], impostors, enrolled=enrolled, search=search)
    # The rule sees past the bounds, but the threshold is read beside the bounded ratio.
    needed = float(fusion.caution.apply(np.array(min(ruling.threshold, _CERTAIN))))
    if ruling.named:
        threshold = min(needed, best)
    else:
        above = math.nextafter(best, math.inf)
        threshold = above if ruling.ambiguous else max(needed, above)
    candidates = [Candidate(names[index], float(llr[index])) for index in order[:top]]
    speaker = candidates[0].speaker if ruling.named else None
    used = [name for system, name in engine.network_names.items() if system in fusion.systems]
    return Identification(
        speaker, candidates, enrolled, threshold, ruling.rivals, ruling.ambiguous, used
    )
