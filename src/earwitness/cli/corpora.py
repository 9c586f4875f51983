"""Commands on corpora and trial lists."""

import logging
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import earwitness
from earwitness.base.outputs import MODEL, REPORT, SCORES, check_output
from earwitness.cli import options as o
from earwitness.cli.display import print_evaluation, print_json, print_table
from earwitness.stats.detection import Costs

_log = logging.getLogger(__name__)

_CORPUS = "A Kaldi data directory, a folder of speakers, LibriSpeech, or a CSV or JSON manifest."
_COLUMNS = "Name the columns of {}, if it has no header. Write _ for one to skip."


def train(
    corpora: Annotated[list[Path], Argument(metavar="CORPUS...", help=_CORPUS)],
    output: o.Output,
    preset: Annotated[
        Literal["default", "paper"], Option(help="What measures best, or the papers' systems.")
    ] = "default",
    systems: Annotated[
        str | None, Option(metavar="A,B", help="Train these systems instead of the preset's.")
    ] = None,
    units: Annotated[
        str, Option(metavar="A,B", help="Also train alisp or phones, for `segment`.")
    ] = "",
    lexicon: o.Lexicon = None,
    neural: o.Neural = None,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    cache: o.Cache = None,
) -> None:
    """Train and calibrate a model on recordings labelled by speaker."""
    check_output(output, MODEL)
    settings = earwitness.Settings.of(
        preset,
        systems=None if systems is None else _names(systems),
        units=_names(units),
        lexicon=lexicon,
    )
    model = earwitness.train(
        corpora, settings, neural=neural, jobs=jobs, scheduler=scheduler, cache=cache
    )
    model.save(output)


def calibrate(
    corpus: Annotated[Path, Argument(help=_CORPUS)],
    output: o.Output,
    model: o.Model = None,
    neural: o.Neural = None,
    json: o.Json = False,
    jobs: o.Jobs = None,
) -> None:
    """Adapt a model's cohort and calibration to your own labelled recordings."""
    check_output(output, MODEL, [model])
    result = earwitness.calibrate(corpus, model=model, neural=neural, jobs=jobs)
    result.model.save(output)
    if json:
        print_json({band: vars(change) for band, change in result.bands.items()})
        return
    rows = [
        (band, f"{c.before:.3f}", f"{c.after:.3f}", f"{c.targets:,}", f"{c.nontargets:,}")
        for band, c in result.bands.items()
    ]
    print_table(
        [("band", "Cllr before", "after (cross-validated)", "targets", "non-targets"), *rows]
    )
    for band, change in result.bands.items():
        print(f"\nIn the {band} band: {change.statement}")


def score(
    trials: Annotated[Path, Argument(help="A trial list.")],
    corpus: Annotated[Path, Option(help=_CORPUS)],
    output: o.Output,
    enrollments: Annotated[
        Path | None, Option(help="Models of several recordings: `name recording...` a line.")
    ] = None,
    columns: Annotated[
        str | None, Option(metavar="model,test", help=_COLUMNS.format("the trial list"))
    ] = None,
    voices: Annotated[
        int | None, Option(metavar="N", help="People in every recording; 1 skips the search.")
    ] = None,
    form: Annotated[
        Literal["tsv", "kaldi", "nist", "nist2006"], Option("--format", help="Form of the output.")
    ] = "tsv",
    model: o.Model = None,
    neural: o.Neural = None,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
) -> None:
    """Score a list of trials."""
    check_output(output, SCORES, [trials, corpus, enrollments])
    scores = earwitness.score(
        trials,
        corpus,
        enrollments=enrollments,
        columns=columns,
        voices=voices,
        model=model,
        neural=neural,
        jobs=jobs,
        scheduler=scheduler,
    )
    earwitness.write_scores(scores, output, form)
    if scores.networks:
        _log.info("Scored with %s", ", ".join(scores.networks))


def evaluate(
    scores: Annotated[Path, Argument(help="A score file, Earwitness's or another tool's.")],
    key: Annotated[
        Path | None, Option(help="The labelled trials, unless the scores carry labels.")
    ] = None,
    corpus: Annotated[
        Path | None, Option(help="Says who speaks, for intervals and results by sex.")
    ] = None,
    system: Annotated[
        str | None, Option(metavar="COLUMN", help="The main system.", show_default="llr or score")
    ] = None,
    columns: Annotated[
        str | None, Option(metavar="model,test,score", help=_COLUMNS.format("the score file"))
    ] = None,
    key_columns: Annotated[
        str | None, Option(metavar="model,test,label", help=_COLUMNS.format("the key"))
    ] = None,
    json: o.Json = False,
    report: o.Report = None,
    normalise: Annotated[bool, Option(help="Divide DCF by the cost of not listening.")] = True,
    resamples: Annotated[int | None, Option(min=0, help="Bootstrap resamples; 0 for none.")] = None,
    prior: o.Prior = Costs.prior,
    miss_cost: o.MissCost = Costs.miss,
    false_accept_cost: o.FalseAcceptCost = Costs.false_accept,
) -> None:
    """Measure EER, detection cost and Cllr."""
    check_output(report, REPORT)
    costs = Costs(prior, miss_cost, false_accept_cost)
    evaluation = earwitness.evaluate(
        scores,
        key,
        corpus=corpus,
        costs=costs,
        normalise=normalise,
        resamples=resamples,
        system=system,
        columns=columns,
        key_columns=key_columns,
    )
    if report is not None:
        earwitness.write_evaluation_report(evaluation, report)
    if json:
        print_json(evaluation.to_json())
    else:
        print_evaluation(evaluation)


def experiment(
    train: Annotated[Path, Argument(metavar="TRAIN", help=_CORPUS)],
    test: Annotated[
        Path, Argument(metavar="EVAL", help="A corpus folder that also holds trials* lists.")
    ],
    output: o.Output,
    lexicon: o.Lexicon = None,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
) -> None:
    """Reproduce both papers' tables on your corpus. Run it again to carry on after a stop."""
    settings = earwitness.Settings.of("paper", lexicon=lexicon)
    print(
        earwitness.experiment(
            train, test, output, settings=settings, jobs=jobs, scheduler=scheduler
        )
    )


def _names(text: str) -> list[str]:
    return text.replace(",", " ").split()
