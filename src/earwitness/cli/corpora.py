"""Commands on corpora and trial lists."""

import logging
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import earwitness
from earwitness.base.outputs import EMBEDDINGS, MODEL, SCORES, TRIALS, check_output
from earwitness.cli import options as o
from earwitness.cli.display import print_json, print_table

_log = logging.getLogger(__name__)

_CORPUS = "A Kaldi data directory, a folder of speakers, LibriSpeech, or a CSV or JSON manifest."
_Known = Annotated[
    str | None, Option(metavar="NAME", help="Enrol only recordings in this condition: interview.")
]
_Questioned = Annotated[
    str | None, Option(metavar="NAME", help="Test only recordings in this condition: call.")
]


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
    known_condition: _Known = None,
    questioned_condition: _Questioned = None,
    model: o.Model = None,
    neural: o.Neural = None,
    json: o.Json = False,
    jobs: o.Jobs = None,
) -> None:
    """Adapt a model's cohort and calibration to your own labelled recordings."""
    check_output(output, MODEL, [model])
    result = earwitness.calibrate(
        corpus,
        known_condition=known_condition,
        questioned_condition=questioned_condition,
        model=model,
        neural=neural,
        jobs=jobs,
    )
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


def trials(
    corpus: Annotated[Path, Argument(help=_CORPUS)],
    output: o.Output,
    targets: Annotated[int, Option(help="Most target trials for each speaker.")] = 50,
    nontargets: Annotated[int, Option(help="Non-target trials for each target.")] = 1,
    seed: Annotated[int, Option(help="Another seed draws another list.")] = 0,
    known_condition: _Known = None,
    questioned_condition: _Questioned = None,
) -> None:
    """Draw a balanced list of trials from a labelled corpus, with targets across sessions."""
    check_output(output, TRIALS, [corpus])
    drawn = earwitness.trials(
        corpus,
        targets=targets,
        nontargets=nontargets,
        seed=seed,
        known_condition=known_condition,
        questioned_condition=questioned_condition,
    )
    earwitness.write_trials(drawn, output)
    assert drawn.is_target is not None
    same = int(drawn.is_target.sum())
    _log.info("Wrote %d target and %d non-target trials", same, len(drawn) - same)


def score(
    trials: Annotated[Path, Argument(help="A trial list.")],
    corpus: Annotated[Path, Option(help=_CORPUS)],
    output: o.Output,
    enrollments: Annotated[
        Path | None, Option(help="Models of several recordings: `name recording...` a line.")
    ] = None,
    columns: Annotated[
        str | None, Option(metavar="model,test", help=o.COLUMNS.format("the trial list"))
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


def embed(
    corpus: Annotated[Path, Argument(help=f"{_CORPUS} Or one audio file.")],
    output: Annotated[Path, Option("--output", "-o", help="An .npz, or a Kaldi .ark.")],
    telephone: Annotated[
        bool, Option("--telephone", help="Hear wideband audio in the telephone band too.")
    ] = False,
    model: o.Model = None,
    neural: o.Neural = None,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
) -> None:
    """Write a speaker embedding for each recording. These are voiceprints: keep them private."""
    from earwitness.corpus.embeddings import check_ids
    from earwitness.tasks.embed import corpus_or_file

    check_output(output, EMBEDDINGS, [corpus])
    read = corpus_or_file(corpus)
    check_ids(output, (recording.id for recording in read.recordings))
    made = earwitness.embed(
        read, telephone=telephone, model=model, neural=neural, jobs=jobs, scheduler=scheduler
    )
    made.save(output)
    _log.info("Wrote %d vectors of %d numbers from %s", *made.vectors.shape, made.network)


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
