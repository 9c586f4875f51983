"""Finding one voice among many enrolled."""

import math
import sqlite3
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from earwitness.base.types import Floats
from earwitness.engine import Engine
from earwitness.fusion.fusion import Fusion
from earwitness.model.voiceprint import Probe, Speaker
from earwitness.stats.detection import Costs
from earwitness.store.naming import Impostors, Search, rule
from earwitness.store.voiceprints import damaged

SHORTLIST = 200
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


def shortlist(
    database: sqlite3.Connection, people: Sequence[int], probe: dict[str, Floats], count: int
) -> list[int]:
    """The `count` people, of those with these sorted ids, whose sketches best match the probe's."""
    if len(people) <= count or not probe:
        return list(people)
    totals = np.zeros(len(people))
    for system, sketch in probe.items():
        query = database.execute("SELECT speaker, sketch FROM sketches WHERE system = ?", [system])
        owners, products = [], []
        while rows := query.fetchmany(1000):
            if any(not isinstance(row[1], bytes) or len(row[1]) != sketch.nbytes for row in rows):
                raise damaged()
            matrix = np.frombuffer(b"".join(row[1] for row in rows), "<f2").reshape(len(rows), -1)
            owners += [row[0] for row in rows]
            products += list(matrix.astype(np.float32) @ sketch.astype(np.float32))
        if not np.isfinite(products).all():
            raise damaged()
        if owners:
            standard = (products - np.mean(products)) / (np.std(products) + 1e-9)
            totals[np.searchsorted(people, owners)] += standard
    return [people[index] for index in np.argsort(-totals)[:count]]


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
