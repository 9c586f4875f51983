"""Scoring a list of trials. Each recording is analysed once, however many trials it is in."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from earwitness.audio.source import Source
from earwitness.base.errors import AudioError, CorpusError
from earwitness.base.progress import track
from earwitness.base.stored import Stored, deserialise, remembered
from earwitness.base.types import Floats, Ints, PathLike
from earwitness.corpus.read import read_corpus
from earwitness.corpus.recording import Corpus
from earwitness.corpus.scores import Scores
from earwitness.corpus.trials import Trials, read_enrollments, read_trials
from earwitness.features.bands import Band
from earwitness.fusion.evidence import CONDITIONS, Evidence
from earwitness.model.file import ready
from earwitness.model.model import Comparison, Model
from earwitness.model.voiceprint import Voiceprint
from earwitness.parallel.workspace import Workspace, open_workspace

_log = logging.getLogger(__name__)
_TESTS_A_TASK, _SPEAKERS_AT_ONCE = 64, 256

Enrollments = Mapping[str, Sequence[str]]


class Scored(Stored):
    """Every trial's ratio and evidence, NaN where it could not be scored."""

    llr: Floats
    evidence: Evidence


def score(
    trials: Trials | PathLike,
    corpus: Corpus | PathLike,
    *,
    enrollments: Enrollments | PathLike | None = None,
    columns: str | None = None,
    model: Model | PathLike | None = None,
    neural: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Scores:
    """Score trials among a corpus's recordings: the column `llr`, then one for each system.

    A trial's model is a name in `enrollments`, or else a recording's id. A recording that cannot
    be used is named in the log and set aside, and its trials' scores are NaN. `columns` names
    those of a trial list without a header, in order.
    """
    listed = trials if isinstance(trials, Trials) else read_trials(trials, columns=columns)
    corpus = corpus if isinstance(corpus, Corpus) else read_corpus(corpus)
    if isinstance(enrollments, str | os.PathLike):
        enrollments = read_enrollments(enrollments)
    try:
        sides = find_sides(listed, corpus, enrollments or {})
    except CorpusError as error:
        raise CorpusError(
            str(error) if listed is trials else f"{trials}: {error}", code=error.code
        ) from error
    running = ready(model, neural)
    with open_workspace(jobs, scheduler) as space:
        scored = score_in(space, running, listed, *sides)
    if unscored := int(np.isnan(scored.llr).sum()):
        if unscored == len(listed):
            raise CorpusError(f"{corpus.name}: none of the trials could be scored")
        _log.warning("%d of %d trials could not be scored", unscored, len(listed))
    return Scores(listed, {"llr": scored.llr, **scored.evidence.scores})


def find_sides(
    trials: Trials, corpus: Corpus, enrollments: Enrollments
) -> tuple[list[tuple[Source, ...]], list[Source]]:
    """The audio of each model and of each test."""
    models = [
        tuple(dict.fromkeys(corpus.find(id).source for id in enrollments.get(name, [name])))
        for name in trials.models
    ]
    return models, [corpus.find(name).source for name in trials.tests]


def score_in(
    space: Workspace,
    model: Model,
    trials: Trials,
    enrolled: Sequence[tuple[Source, ...]],
    tested: Sequence[Source],
    *,
    with_cues: bool = False,
) -> Scored:
    """`score`, in a workspace that the caller holds. Voiceprints wait on disk, not in memory.

    `with_cues` keeps all that another fusion would need, at several times the memory.
    """
    folder = space.scratch / os.urandom(8).hex()
    sources = list(dict.fromkeys([*(source for own in enrolled for source in own), *tested]))
    paths = _analyse_all(space, model, sources, folder)

    def pool(task: tuple[int, list[Path]]) -> Path | None:
        path = folder / f"speaker-{task[0]}"
        if task[1]:
            remembered(path, lambda: model.enrol([_read(each) for each in task[1]]))
        return path if task[1] else None

    usable = ([paths[source] for source in own if source in paths] for own in enrolled)
    speakers = list(space.workers.map(pool, enumerate(usable)))
    tests = [paths.get(source) for source in tested]

    def compare(task: tuple[Ints, Ints]) -> list[Comparison]:
        return list(_compare(model, speakers, tests, *task))

    blocks = _blocks(trials, speakers, tests)
    tasks = ((trials.model_index[block], trials.test_index[block]) for block in blocks)
    llr, conditions = np.full(len(trials), np.nan), np.full((len(trials), len(CONDITIONS)), np.nan)
    columns = {name: llr.copy() for branch in model.branches.values() for name in branch.systems}
    found = Evidence(columns, conditions)
    results = track(space.workers.map(compare, tasks), "Scoring trials", len(blocks))
    for comparisons, block in zip(results, blocks, strict=True):
        for comparison in comparisons:
            rows, part = block[comparison.trials], comparison.evidence
            llr[rows], conditions[rows] = comparison.llr, part.conditions
            extra = [(found.cues, part.cues), (found.likeness, part.likeness)] if with_cues else []
            for whole, tables in (columns, part.scores), *extra:
                for name, table in tables.items():
                    if name not in whole:
                        whole[name] = np.full((len(trials), table.shape[1]), np.nan, np.float32)
                    whole[name][rows] = table
    return Scored(llr, found)


def _analyse_all(
    space: Workspace, model: Model, sources: Sequence[Source], folder: Path
) -> dict[Source, Path]:
    """Write each usable recording's voiceprint, in the telephone band too if any trial needs it."""

    def run(chosen: Sequence[Source], widest_only: bool) -> dict[Source, tuple[Path, Band]]:
        def analyse(task: tuple[int, Source]) -> tuple[Path, Band] | AudioError:
            path = folder / f"{widest_only}-{task[0]}"
            try:
                made = remembered(path, lambda: model.analyse(task[1], widest_only=widest_only))
            except AudioError as error:
                return error
            return path, made.band

        results = space.workers.map(analyse, enumerate(chosen))
        found = {}
        for result, source in zip(track(results, "Analysing", len(chosen)), chosen, strict=True):
            if isinstance(result, AudioError):
                _log.warning("set aside %s", result)
            else:
                found[source] = result
        return found

    found = run(sources, widest_only=True)
    full = [source for source, (_, band) in found.items() if band == "full"]
    if len(full) < len(found):
        found = {source: made for source, made in found.items() if made[1] != "full"}
        found |= run(full, widest_only=False)
    return {source: path for source, (path, _) in found.items()}


def _blocks(
    trials: Trials, speakers: Sequence[Path | None], tests: Sequence[Path | None]
) -> list[Ints]:
    """The trials that can be scored, in blocks of tests that tend to meet the same speakers."""
    has_speaker, has_test = (np.array([path is not None for path in s]) for s in (speakers, tests))
    rows = np.flatnonzero(has_speaker[trials.model_index] & has_test[trials.test_index])
    last = np.zeros(len(tests), np.int64)
    np.maximum.at(last, trials.test_index, trials.model_index)
    block = (np.argsort(np.argsort(last, kind="stable")) // _TESTS_A_TASK)[trials.test_index[rows]]
    order = np.argsort(block, kind="stable")
    return np.split(rows[order], np.flatnonzero(np.diff(block[order])) + 1) if len(rows) else []


def _compare(
    model: Model,
    speakers: Sequence[Path | None],
    tests: Sequence[Path | None],
    model_index: Ints,
    test_index: Ints,
) -> Iterator[Comparison]:
    needed, rows = np.unique(model_index, return_inverse=True)
    tested, columns = np.unique(test_index, return_inverse=True)
    probes = [model.probe(_read(tests[index])) for index in tested]
    for start in range(0, len(needed), _SPEAKERS_AT_ONCE):
        group = [_read(speakers[index]) for index in needed[start : start + _SPEAKERS_AT_ONCE]]
        own = np.flatnonzero((rows >= start) & (rows < start + len(group)))
        for found in model.compare(group, probes, rows[own] - start, columns[own]):
            yield Comparison(own[found.trials], found.band, found.fusion, found.evidence)


def _read(path: Path | None) -> Voiceprint:
    assert path is not None
    voiceprint: Voiceprint = deserialise(path.read_bytes())
    return voiceprint
