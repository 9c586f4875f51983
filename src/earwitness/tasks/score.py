"""Scoring a list of trials. Each recording is analysed once, however many trials it is in."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from earwitness.audio.excerpt import with_voices
from earwitness.audio.source import Source
from earwitness.base.errors import AudioError, CorpusError
from earwitness.base.files import atomic_write
from earwitness.base.progress import track
from earwitness.base.stored import Stored, deserialise, serialise
from earwitness.base.types import Floats, PathLike
from earwitness.corpus.read import read_corpus
from earwitness.corpus.recording import Corpus
from earwitness.corpus.scores import Scores
from earwitness.corpus.trials import Trials, read_enrollments, read_trials
from earwitness.engine import AnyModel, Engine, Networks
from earwitness.evaluation.cosines import Enrollments
from earwitness.features.bands import Band
from earwitness.fusion.evidence import Evidence
from earwitness.model.backend import Weighed
from earwitness.model.blocks import gather, weigh_in_blocks
from earwitness.model.listener import Listener
from earwitness.model.voice_pairs import VoicePairs
from earwitness.model.voiceprint import Summary
from earwitness.parallel.workspace import Workspace, open_workspace

_log = logging.getLogger(__name__)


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
    voices: int | None = None,
    model: AnyModel = None,
    neural: Networks = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Scores:
    """Score trials among a corpus's recordings: the column `llr`, then one for each system.

    A trial's model is a name in `enrollments`, or else a recording's id. A recording that cannot
    be used is named in the log and set aside, and its trials' scores are NaN. `columns` names
    those of a trial list without a header, in order.

    One voice against several is scored as in `verify`, and several against several are NaN.
    `voices` is the number of people in every recording, and 1 skips the search for them.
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
    engine = Engine.of(model, neural)
    with open_workspace(engine.jobs if jobs is None else jobs, scheduler) as space:
        scored = score_in(space, engine, listed, *sides, voices=voices)
    if unscored := int(np.isnan(scored.llr).sum()):
        if unscored == len(listed):
            raise CorpusError(f"{corpus.name}: none of the trials could be scored")
        _log.warning("%d of %d trials could not be scored", unscored, len(listed))
    values = {"llr": scored.llr, **scored.evidence.scores}
    return Scores(listed, values, list(engine.network_names.values()))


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
    engine: Engine,
    trials: Trials,
    enrolled: Sequence[tuple[Source, ...]],
    tested: Sequence[Source],
    *,
    voices: int | None = 1,
    with_cues: bool = False,
) -> Scored:
    """`score`, in a workspace that the caller holds. Voiceprints wait on disk, not in memory.

    `with_cues` keeps all that another fusion would need, at several times the memory.
    """
    folder = space.scratch / os.urandom(8).hex()
    sources = list(dict.fromkeys([*(source for own in enrolled for source in own), *tested]))
    paths = _hear_all(space, engine.listener, sources, folder, voices)
    pairs = VoicePairs.of(
        [_enrolments(own, paths) for own in enrolled],
        [paths.get(source, []) for source in tested],
        (trials.model_index, trials.test_index),
    )
    if pairs.crowded:
        _log.warning("%d trials have several voices on both sides", pairs.crowded)
    llr = np.full(len(pairs.rows), np.nan)

    def judge(found: Weighed) -> Weighed:
        evidence = found.evidence
        llr[found.trials] = engine.backend.fusion(found).llr(evidence)
        return (
            found if with_cues else replace(found, evidence=replace(evidence, cues={}, likeness={}))
        )

    places = pairs.rows, pairs.columns
    parts = weigh_in_blocks(
        space, engine.backend, _read, pairs.enrolments, pairs.tests, places, "Scoring trials"
    )
    evidence = gather(map(judge, parts), len(llr))
    return Scored(*pairs.by_trial(llr, evidence))


def _enrolments(sources: Sequence[Source], paths: Mapping[Source, list[Path]]) -> list[list[Path]]:
    """Each voice of a lone recording, or else one pool of the recordings that have one voice."""
    if len(sources) == 1:
        return [[path] for path in paths.get(sources[0], [])]
    for source in sources:
        if len(paths.get(source, [])) > 1:
            source.warn("is left out of an enrolment, since it holds several voices")
    return [[paths[source][0] for source in sources if len(paths.get(source, [])) == 1]]


def _hear_all(
    space: Workspace,
    listener: Listener,
    sources: Sequence[Source],
    folder: Path,
    voices: int | None,
) -> dict[Source, list[Path]]:
    """Write the summary of each voice, in the telephone band too if any trial needs it."""

    def run(chosen: Sequence[Source], widest_only: bool) -> dict[Source, dict[Path, Band]]:
        def analyse(task: tuple[int, Source]) -> dict[Path, Band] | AudioError:
            try:
                heard = listener.hear(with_voices(task[1], voices), widest_only=widest_only)
            except AudioError as error:
                return error
            written = {}
            for each in heard:
                path = folder / f"{widest_only}-{task[0]}-{each.voice.name}"
                with atomic_write(path, durable=False) as file:
                    file.write(serialise(each.summary))
                written[path] = each.summary.band
            return written

        results = space.workers.map(analyse, enumerate(chosen))
        found = {}
        for result, source in zip(track(results, "Analysing", len(chosen)), chosen, strict=True):
            if isinstance(result, AudioError):
                _log.warning("set aside %s", result)
            else:
                found[source] = result
        return found

    found = run(sources, widest_only=True)
    full = [source for source, made in found.items() if "full" in made.values()]
    if any("telephone" in made.values() for made in found.values()):
        found = {source: made for source, made in found.items() if "full" not in made.values()}
        found |= run(full, widest_only=False)
    return {source: list(made) for source, made in found.items()}


def _read(path: Path) -> Summary:
    summary: Summary = deserialise(path.read_bytes())
    return summary
