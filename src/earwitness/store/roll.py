"""Everybody's sketches, held in memory from one search to the next."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from earwitness.base.types import Ints
from earwitness.features.bands import Band
from earwitness.model.backend import Backend
from earwitness.model.voiceprint import Probe
from earwitness.store.people import People
from earwitness.store.sketches import Sketches

Groups = list[tuple[Ints, Sketches]]
"""Sketches that share a band and a layout, with their people."""


@dataclass(frozen=True)
class Roll:
    """The sketches that a probe of one band meets, as they were in one transaction.

    Attributes:
        blocks: By number, each block's stamp and its people.
    """

    blocks: dict[int, tuple[object, Groups]]

    @staticmethod
    def read(people: People, backend: Backend, band: Band, earlier: "Roll | None") -> "Roll":
        """Only the blocks that have changed since the `earlier` roll are read from the file."""
        known, blocks = earlier.blocks if earlier else {}, {}
        for number, stamp in people.stamps().items():
            if number in known and known[number][0] == stamp:
                blocks[number] = known[number]
            else:
                blocks[number] = stamp, _groups(people, backend, band, number)
        return Roll(blocks)

    def __len__(self) -> int:
        return sum(len(ids) for ids, _ in self._groups)

    @property
    def bands(self) -> set[Band]:
        """Those in which its people are compared."""
        return {sketches.band for _, sketches in self._groups}

    def shortlist(self, backend: Backend, probe: Probe, count: int) -> list[int]:
        """The `count` likeliest people, and any of whom sketches can tell nothing."""
        ids = np.concatenate([ids for ids, _ in self._groups])
        if len(ids) > count:
            ratios = np.concatenate([each.estimate(backend, probe) for _, each in self._groups])
            count = max(count, int(np.count_nonzero(ratios == np.inf)))
            ids = ids[np.argpartition(-ratios, count - 1)[:count]]
        return sorted(ids.tolist())

    @property
    def _groups(self) -> Groups:
        return [group for _, groups in self.blocks.values() for group in groups]


def _groups(people: People, backend: Backend, band: Band, block: int) -> Groups:
    alike: dict[tuple[Band, str], dict[int, bytes]] = defaultdict(dict)
    for person, sketch in people.sketches(block, band, backend):
        alike[sketch.band, sketch.layout][person] = sketch.data
    return [(np.array(list(own)), Sketches(*key, list(own.values()))) for key, own in alike.items()]
