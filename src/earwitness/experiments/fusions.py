"""The scores behind each row of the tables."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from earwitness.base.types import Floats, Mask
from earwitness.experiments.papers import TABLES
from earwitness.fusion.evidence import CONDITIONS, Development, Evidence
from earwitness.fusion.svm import train_svm
from earwitness.parallel.workspace import Workspace

type RowScores = Mapping[tuple[str, ...], Floats]
"""The scores of each row, by its systems."""

_RECORDINGS = CONDITIONS.index("enrolment recordings")
_LEAST_TRIALS = 100  # of each kind, for a condition to have a machine of its own


def fuse_rows(
    space: Workspace, development: Development, evidence: Evidence, lists: Sequence[slice]
) -> RowScores:
    """The scores of every row whose systems were trained: as they are, or fused by an SVM.

    `lists` say where each trial list lies in the evidence.
    """
    rows = [row for table in TABLES for row in table.rows]
    wanted = dict.fromkeys(systems for row in rows for systems in (row.systems, row.published))
    trained = [systems for systems in wanted if evidence.scores.keys() >= set(systems)]
    parts = list(by_condition(development, evidence, lists))

    def fuse(systems: tuple[str, ...]) -> Floats:
        if len(systems) == 1:
            return evidence.scores[systems[0]]
        table = evidence.table(systems)
        fused = np.full(len(table), np.nan)
        for alike, own in parts:
            fused[own] = train_svm(alike, systems).score(table[own], evidence.conditions[own])
        return fused

    return dict(zip(trained, space.workers.map(fuse, trained), strict=True))


def by_condition(
    development: Development, evidence: Evidence, lists: Sequence[slice]
) -> Iterator[tuple[Development, Mask]]:
    """The development trials to learn from, and the scored trials that they are like.

    The paper trains its SVM on the condition that it tests. Here the conditions are enrolment on
    one recording and on several. A list goes whole to the commoner, as machines differ in scale.
    """
    scored = ~np.isnan(evidence.conditions[:, 0])
    pooled = evidence.conditions[:, _RECORDINGS] > 0
    for part in lists:
        pooled[part] = 2 * pooled[part].sum() > scored[part].sum()
    for several in (False, True):
        own = scored & (pooled == several)
        alike = (development.evidence.conditions[:, _RECORDINGS] > 0) == several
        enough = np.bincount(development.is_target[alike], minlength=2).min() >= _LEAST_TRIALS
        if own.any():
            yield development.rows(alike) if enough else development, own
