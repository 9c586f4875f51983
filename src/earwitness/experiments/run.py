"""Train the papers' systems, score every trial list, and write their tables."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from earwitness.base.files import write_text
from earwitness.base.outputs import MODEL, SCORES, TABLE, check_output
from earwitness.base.types import Floats, PathLike
from earwitness.corpus.recording import Corpus
from earwitness.corpus.scores import Scores, write_scores
from earwitness.engine import Engine
from earwitness.experiments.papers import PROSODY_VARIANTS, TABLES
from earwitness.experiments.tables import write_tables
from earwitness.experiments.yardstick import Yardstick
from earwitness.fusion.evidence import Development, Evidence
from earwitness.fusion.svm import train_svm
from earwitness.parallel.workspace import Workspace, open_workspace
from earwitness.training.settings import Settings
from earwitness.training.train import read_corpora, train_in

_log = logging.getLogger(__name__)


def experiment(
    train: Corpus | PathLike,
    test: PathLike,
    output: PathLike,
    *,
    settings: Settings | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> str:
    """Reproduce both papers' tables, and return them as Markdown.

    `test` is a corpus folder that also holds labelled lists named `trials*`, and perhaps
    `enrollments*`. `output` gets the tables, plots, scores and model. Its `cache` folder lets a
    run that was stopped carry on, and can be deleted at any time.
    """
    folder, yardstick = Path(output), Yardstick.read(test)
    check_output(folder / "model.ewm", MODEL)
    check_output(folder / "tables.md", TABLE)
    for name, _, _ in yardstick.parts():
        check_output(folder / name / "scores.tsv", SCORES)
    settings = replace(settings or Settings.of("paper"), variants=PROSODY_VARIANTS)
    with open_workspace(jobs, scheduler, folder / "cache") as space:
        trained = train_in(space, read_corpora(train), settings)
        trained.model.save(folder / "model.ewm")
        _log.info("Scoring %d trials", len(yardstick.trials))
        scored = yardstick.score(space, Engine(trained.model))
        _log.info("Fusing, and writing the tables")
        rows = _fuse_rows(space, trained.development["telephone"], scored.evidence)
    sections = ["# The papers' tables\n"]
    for name, trials, own in yardstick.parts():
        columns = {"llr": scored.llr, **scored.evidence.scores}
        scores = Scores(trials, {column: values[own] for column, values in columns.items()})
        write_scores(scores, folder / name / "scores.tsv")
        text = write_tables(
            {k: v[own] for k, v in rows.items()}, trials, yardstick.corpus, folder / name
        )
        sections.append(f"## {name}\n\n{text}")
    write_text(folder / "tables.md", report := "\n".join(sections), TABLE)
    return report


def _fuse_rows(
    space: Workspace, development: Development, evidence: Evidence
) -> Mapping[tuple[str, ...], Floats]:
    """The scores of every row whose systems were trained: as they are, or fused by an SVM."""
    wanted = dict.fromkeys(row.systems for table in TABLES for row in table.rows)
    rows = [systems for systems in wanted if evidence.scores.keys() >= set(systems)]
    scored = ~np.isnan(evidence.conditions[:, 0])

    def fuse(systems: tuple[str, ...]) -> Floats:
        if len(systems) == 1:
            return evidence.scores[systems[0]]
        machine, fused = train_svm(development, systems), np.full(len(scored), np.nan)
        fused[scored] = machine.score(evidence.table(systems)[scored], evidence.conditions[scored])
        return fused

    return dict(zip(rows, space.workers.map(fuse, rows), strict=True))
