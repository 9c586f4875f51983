"""Everybody's sketches, held in memory from one search to the next."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from earwitness.base.types import Ints
from earwitness.features.bands import Band
from earwitness.model.backend import Backend
from earwitness.model.voiceprint import Probe
from earwitness.store.people import BLOCK, People
from earwitness.store.sketches import Sketch, Sketches, sketch
from earwitness.store.voiceprints import unchecked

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
    def read(people: People, backend: Backend, band: Band, earlier: Roll | None) -> Roll:
        """Only the blocks that have changed since the `earlier` roll are read from the file."""
        known, blocks = earlier.blocks if earlier else {}, {}
        for number, stamp in stamps(people).items():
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
    for person, one in _sketches(people, block, band, backend):
        alike[one.band, one.layout][person] = one.data
    return [(np.array(list(own)), Sketches(*key, list(own.values()))) for key, own in alike.items()]


def all_wideband(people: People, block: int) -> bool:
    """Whether the sketches of everybody in a block show that they have the full band."""
    query = """SELECT 1 FROM speakers WHERE id BETWEEN ? AND ? AND NOT EXISTS
        (SELECT 1 FROM band_sketches WHERE speaker = id AND band = 'full') LIMIT 1"""
    return not people.database.execute(query, _ends(block)).fetchall()


def stamps(people: People) -> dict[int, object]:
    """For each block of people, a value that changes whenever one of them does.

    Format 1 has none, so the state of the whole file stands in.
    """
    found = dict(people.database.execute("SELECT block, stamp FROM stamps"))
    (last,) = people.database.execute("SELECT coalesce(max(id), 0) FROM speakers").fetchone()
    state = people.path.stat()
    whole = state.st_ino, state.st_size, state.st_mtime_ns
    return {block: found.get(block, whole) for block in range(last // BLOCK + 1)}


def _sketches(
    people: People, block: int, band: Band, backend: Backend
) -> Iterator[tuple[int, Sketch]]:
    """A block's people as a probe of this band meets them.

    A sketch that is damaged, or missing as in format 1, is made from the voiceprint.
    """
    # SQLite takes the other columns from the row with the least band, and "full" is least.
    query = """SELECT id, min(band), layout, sketch FROM speakers LEFT JOIN band_sketches
        ON speaker = id AND band >= ? WHERE id BETWEEN ? AND ? GROUP BY id"""
    rows = people.database.execute(query, (band, *_ends(block)))
    for person, own, layout, data in rows:
        try:
            yield person, Sketch(own, layout, unchecked(data))
        except TypeError, ValueError:
            made = sketch(backend, people.pooled(person, backend))
            yield person, made[-1 if band == "full" else 0]


def _ends(block: int) -> tuple[int, int]:
    return block * BLOCK, (block + 1) * BLOCK - 1
