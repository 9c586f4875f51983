"""Commands on the output of systems, ours or other tools': measuring it, and fusing it."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import earwitness
from earwitness.base.errors import EarwitnessError
from earwitness.base.outputs import REPORT, SCORES, check_output
from earwitness.cli import figures
from earwitness.cli import options as o
from earwitness.cli.display import print_json
from earwitness.stats.detection import Costs

_EACH = "Reading the files"
_ONCE = "Give once for all files, or once for each, with - for no choice."
_TURNS = "RTTM files"

_Speakers = Annotated[Path | None, Option(help="Says who speaks in each recording, and their sex.")]
_Systems = Annotated[
    list[str] | None,
    Option(
        metavar="COLUMN",
        help=f"The main system. {_ONCE}",
        show_default="llr or score",
        rich_help_panel=_EACH,
    ),
]
_Columns = Annotated[
    list[str] | None,
    Option(
        metavar="model,test,score",
        help=f"{o.COLUMNS.format('a score file')} {_ONCE}",
        rich_help_panel=_EACH,
    ),
]
_KeyColumns = Annotated[
    str | None,
    Option(metavar="model,test,label", help=o.COLUMNS.format("the key"), rich_help_panel=_EACH),
]
_Enrollments = Annotated[
    Path | None,
    Option(help="For embeddings, models of several recordings.", rich_help_panel=_EACH),
]


def evaluate(
    scores: Annotated[
        Path, Argument(help="Any tool's scores, embeddings (.npz, .ark, .scp) or RTTM.")
    ],
    second: Annotated[
        Path | None, Argument(help="Another system's scores or embeddings, to compare.")
    ] = None,
    key: Annotated[
        Path | None,
        Option(
            "--key",
            "--reference",
            help="The labelled trials, unless the scores carry labels; or the true RTTM.",
        ),
    ] = None,
    corpus: _Speakers = None,
    system: _Systems = None,
    columns: _Columns = None,
    key_columns: _KeyColumns = None,
    enrollments: _Enrollments = None,
    json: o.Json = False,
    report: o.Report = None,
    normalise: Annotated[bool, Option(help="Divide DCF by the cost of not listening.")] = True,
    resamples: Annotated[int | None, Option(min=0, help="Bootstrap resamples; 0 for none.")] = None,
    prior: o.Prior = Costs.prior,
    miss_cost: o.MissCost = Costs.miss,
    false_accept_cost: o.FalseAcceptCost = Costs.false_accept,
    collar: Annotated[
        float,
        Option(
            metavar="SECONDS",
            help="Forgive this much on EACH side of a boundary: half of pyannote's collar.",
            rich_help_panel=_TURNS,
        ),
    ] = 0.0,
    overlap: Annotated[
        bool, Option(help="Score where several people talk at once.", rich_help_panel=_TURNS)
    ] = True,
    uem: Annotated[
        Path | None, Option(help="Score only these recordings and times.", rich_help_panel=_TURNS)
    ] = None,
) -> None:
    """Measure EER, detection cost and Cllr, compare two systems, or measure a diarization."""
    from earwitness.evaluation.inputs import for_each, holds_turns

    if any(map(holds_turns, (scores, second, key))) or collar or uem:
        if key is None or second is not None:
            raise _usage("say which RTTM is the truth: evaluate FOUND.rttm --reference TRUE.rttm")
        if corpus or system or columns or key_columns or enrollments or report or resamples:
            raise _usage("RTTM files take only --collar, --no-overlap, --uem and --json")
        errors = earwitness.evaluate_diarization(
            scores, key, collar=collar, overlap=overlap, uem=uem
        )
        print_json(errors.to_json()) if json else figures.print_diarization_errors(errors)
        return
    check_output(report, REPORT)
    options: dict[str, Any] = {
        "corpus": corpus,
        "costs": Costs(prior, miss_cost, false_accept_cost),
        "normalise": normalise,
        "resamples": resamples,
        "key_columns": key_columns,
        "enrollments": enrollments,
    }
    result: earwitness.Evaluation | earwitness.PairedEvaluation
    if second is None:
        (column,), (form,) = for_each(system, 1, "system"), for_each(columns, 1, "columns")
        result = earwitness.evaluate(scores, key, system=column, columns=form, **options)
    else:
        result = earwitness.evaluate_pair(
            scores, second, key, system=system, columns=columns, **options
        )
    if report is not None:
        earwitness.write_evaluation_report(result, report)
    if json:
        print_json(result.to_json())
    elif isinstance(result, earwitness.PairedEvaluation):
        figures.print_paired(result)
    else:
        figures.print_evaluation(result)


def fuse(
    files: Annotated[
        list[Path],
        Argument(metavar="FILE...", help="Each system's scores or embeddings (.npz, .ark, .scp)."),
    ],
    output: o.Output,
    key: Annotated[
        Path | None, Option(help="The labelled trials, unless the first file carries labels.")
    ] = None,
    corpus: _Speakers = None,
    folds: Annotated[int, Option(help="Deal the speakers into so many folds.")] = 5,
    prior: Annotated[float, Option(help="The share that targets get in training.")] = 0.5,
    apply: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Write the fusion of other trials: give once for each system."),
    ] = None,
    trials: Annotated[
        Path | None, Option(help="Those other trials.", show_default="the first --apply file's")
    ] = None,
    system: _Systems = None,
    columns: _Columns = None,
    key_columns: _KeyColumns = None,
    enrollments: _Enrollments = None,
    json: o.Json = False,
) -> None:
    """Calibrate one system's scores, or fuse several, out of fold."""
    if trials and not apply:
        raise _usage("--trials lists the trials of the --apply files; the labelled ones are --key")
    check_output(output, SCORES, [*files, *(apply or ()), key, trials, enrollments])
    reading: dict[str, Any] = {"system": system, "columns": columns, "enrollments": enrollments}
    fused = earwitness.fuse(
        files, key, corpus=corpus, folds=folds, prior=prior, key_columns=key_columns, **reading
    )
    earwitness.write_scores(
        fused.apply(apply, trials, **reading) if apply else fused.scores, output
    )
    print_json(fused.to_json()) if json else figures.print_fused(fused)


def _usage(message: str) -> EarwitnessError:
    return EarwitnessError(message, code="bad_usage")
