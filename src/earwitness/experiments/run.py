"""Train the papers' systems, score every trial list, and write their tables."""

import logging
from dataclasses import replace
from pathlib import Path

from earwitness.base.files import write_text
from earwitness.base.outputs import MODEL, SCORES, TABLE, check_output
from earwitness.base.types import PathLike
from earwitness.corpus.recording import Corpus
from earwitness.corpus.scores import Scores, write_scores
from earwitness.engine import Engine
from earwitness.experiments.curve import describe_curve
from earwitness.experiments.fusions import fuse_rows
from earwitness.experiments.tables import write_tables
from earwitness.experiments.yardstick import Yardstick
from earwitness.parallel.workspace import open_workspace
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
    for name in yardstick.lists:
        check_output(folder / name / "scores.tsv", SCORES)
    settings = replace(settings or Settings.of("paper"), variants=True)
    with open_workspace(jobs, scheduler, folder / "cache") as space:
        trained = train_in(space, read_corpora(train), settings)
        trained.model.save(folder / "model.ewm")
        _log.info("Scoring %d trials", len(yardstick.trials))
        scored = yardstick.score(space, Engine(trained.model))
        _log.info("Fusing, and writing the tables")
        lists = [own for _, _, own in yardstick.parts()]
        rows = fuse_rows(space, trained.development["telephone"], scored.evidence, lists)
    sections = ["# The papers' tables\n"]
    for name, trials, own in yardstick.parts():
        if name in yardstick.thinned:
            continue
        columns = {"llr": scored.llr, **scored.evidence.scores}
        scores = Scores(trials, {column: values[own] for column, values in columns.items()})
        write_scores(scores, folder / name / "scores.tsv")
        text = write_tables(
            {k: v[own] for k, v in rows.items()}, trials, yardstick.corpus, folder / name
        )
        sections.append(f"## {name}\n\n{text}")
    sections.append(describe_curve(yardstick, rows, scored.evidence.conditions))
    write_text(folder / "tables.md", report := "\n".join(sections), TABLE)
    return report
