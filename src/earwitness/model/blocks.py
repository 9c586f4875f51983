"""Weighing a list of trials in blocks, for scoring and for training alike."""

import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from earwitness.base.progress import track
from earwitness.base.stored import deserialise, remembered
from earwitness.base.types import Ints
from earwitness.fusion.evidence import CONDITIONS, Evidence
from earwitness.model.backend import Backend, Weighed
from earwitness.model.pooled import pool
from earwitness.model.voiceprint import Summary
from earwitness.parallel.workspace import Workspace

_TESTS_A_TASK, _SPEAKERS_AT_ONCE = 64, 256


def weigh_in_blocks[T](
    space: Workspace,
    backend: Backend,
    load: Callable[[T], Summary],
    enrolments: Sequence[Sequence[T]],
    tests: Sequence[T | None],
    trials: tuple[Ints, Ints],
    label: str | None = None,
) -> Iterator[Weighed]:
    """Weigh each trial's enrolment against its test, unless either is missing.

    `trials` are positions among the enrolments and among the tests. Speakers wait on disk.
    """
    folder, (rows, columns) = space.scratch / secrets.token_hex(8), trials

    def enrol(task: tuple[int, Sequence[T]]) -> None:
        remembered(folder / str(task[0]), lambda: pool(backend, [load(each) for each in task[1]]))

    def weigh(task: tuple[Ints, list[T], Ints]) -> list[Weighed]:
        needed, own_rows = np.unique(task[0], return_inverse=True)
        probes, results = [backend.probe(load(test)) for test in task[1]], []
        wide = np.array([probe.band == "full" for probe in probes])[task[2]]
        for start in range(0, len(needed), _SPEAKERS_AT_ONCE):
            paths = [folder / str(row) for row in needed[start : start + _SPEAKERS_AT_ONCE]]
            people = [deserialise(path.read_bytes()) for path in paths]
            own = np.flatnonzero((own_rows >= start) & (own_rows < start + len(people)))
            # As in `facing`, a wideband probe meets a person's last form, and any other the first.
            firsts, person = np.cumsum([0, *map(len, people)]), own_rows[own] - start
            forms = np.where(wide[own], firsts[person + 1] - 1, firsts[person])
            found = backend.weigh(list(chain(*people)), probes, forms, task[2][own])
            results += [replace(each, trials=own[each.trials]) for each in found]
        return results

    def task(block: Ints) -> tuple[Ints, list[T], Ints]:
        tested, own_columns = np.unique(columns[block], return_inverse=True)
        return rows[block], [test for i in tested if (test := tests[i]) is not None], own_columns

    list(space.workers.map(enrol, (each for each in enumerate(enrolments) if each[1])))
    enrolled, heard = np.array([bool(e) for e in enrolments]), np.array([bool(t) for t in tests])
    blocks = _blocks(rows, columns, np.flatnonzero(enrolled[rows] & heard[columns]))
    results = track(space.workers.map(weigh, map(task, blocks)), label, len(blocks))
    for parts, block in zip(results, blocks, strict=True):
        yield from (replace(each, trials=block[each.trials]) for each in parts)
    shutil.rmtree(folder, ignore_errors=True)


def gather(parts: Iterable[Weighed], count: int) -> Evidence:
    """The evidence on so many trials, in their order, and NaN where there is none."""
    whole = Evidence({}, np.full((count, len(CONDITIONS)), np.nan))
    for found in parts:
        whole.conditions[found.trials] = found.evidence.conditions
        for kind, dtype in (("scores", "f8"), ("cues", "f4"), ("likeness", "f4")):
            tables = getattr(whole, kind)
            for name, table in getattr(found.evidence, kind).items():
                if name not in tables:
                    tables[name] = np.full((count, *table.shape[1:]), np.nan, dtype)
                tables[name][found.trials] = table
    return whole


def _blocks(rows: Ints, columns: Ints, usable: Ints) -> list[Ints]:
    """The usable trials, in blocks of tests that tend to meet the same speakers."""
    last = np.zeros(columns.max(initial=0) + 1, np.int64)
    np.maximum.at(last, columns, rows)
    block = (np.argsort(np.argsort(last, kind="stable")) // _TESTS_A_TASK)[columns[usable]]
    order = np.argsort(block, kind="stable")
    return np.split(usable[order], np.flatnonzero(np.diff(block[order])) + 1) if len(order) else []
