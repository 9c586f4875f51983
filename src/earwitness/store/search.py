"""Finding one voice among many enrolled."""

import math
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from earwitness.base.types import Floats
from earwitness.model.backend import Backend
from earwitness.model.voiceprint import Probe, Speaker

SHORTLIST = 200
"""People who are compared in full. In a larger store, sketches choose them."""

_ODDS = 10.0  # to one, that the answer is right


@dataclass(frozen=True)
class Candidate:
    speaker: str
    llr: float


@dataclass(frozen=True)
class Identification:
    """Attributes:
    speaker: Who speaks, or None for nobody.
    candidates: The best matches, best first.
    threshold: The `llr` that the best match needed.
    """

    speaker: str | None
    candidates: list[Candidate]
    enrolled: int
    threshold: float


def sketches(backend: Backend, side: Speaker | Probe) -> dict[str, Floats]:
    """Each system's sketch of a speaker or probe, in the band that every voiceprint has."""
    scorers, parts = backend.branches["telephone"].scorers, side.parts["telephone"]
    made = {name: scorers[name].sketch(parts[name]) for name in scorers if name in parts}
    return {name: sketch.astype("<f2") for name, sketch in made.items() if sketch is not None}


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
            matrix = np.frombuffer(b"".join(row[1] for row in rows), "<f2").reshape(len(rows), -1)
            owners += [row[0] for row in rows]
            products += list(matrix.astype(np.float32) @ sketch.astype(np.float32))
        if owners:
            standard = (products - np.mean(products)) / (np.std(products) + 1e-9)
            totals[np.searchsorted(people, owners)] += standard
    return [people[index] for index in np.argsort(-totals)[:count]]


def conclude(
    backend: Backend, speakers: dict[str, Speaker], probe: Probe, *, enrolled: int, top: int
) -> Identification:
    """Name the best match only if it is ten times as probable as all other answers together.

    Beforehand, a stranger and an enrolled person are taken as equally likely, and so are the N
    enrolled. The best ratio must then reach 10 · (N + the sum of the others' ratios).

    A stranger is as likely to share the setting of one enrolled person as of another. Only those
    who sound at all like the probe can share its setting, so against the rest of the N it is the
    ratio before the guard that counts.
    """
    names, rows = list(speakers), np.arange(len(speakers))
    llr, rank, unguarded = np.empty((3, len(rows)))
    for found in backend.weigh(list(speakers.values()), [probe], rows, 0 * rows):
        fusion, own = backend.fusion(found), found.trials
        llr[own], rank[own] = fusion.llr(found.evidence), fusion.unbounded(found.evidence)
        unguarded[own] = np.clip(fusion.unguarded(found.evidence), *fusion.bounds)
    order = np.lexsort((-rank, -llr))
    candidates = [Candidate(names[index], float(llr[index])) for index in order[:top]]
    alike, best = int(np.sum(unguarded > 0)), order[0]
    strangers = alike + (enrolled - alike) * math.exp(llr[best] - unguarded[best])
    threshold = math.log(_ODDS * (strangers + np.exp(llr[order[1:]]).sum()))
    convincing = candidates[0].llr >= threshold
    return Identification(
        candidates[0].speaker if convincing else None, candidates, enrolled, threshold
    )
