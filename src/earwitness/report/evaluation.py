"""The page of `earwitness evaluate --report`."""

from earwitness.base.types import PathLike
from earwitness.evaluation.bootstrap import FEWEST_SPEAKERS
from earwitness.evaluation.evaluate import Evaluation
from earwitness.evaluation.paired import PairedEvaluation
from earwitness.evaluation.plots import cross_entropy_plot, det_plot, tippett_plot
from earwitness.report.page import write_page

# More curves than this cannot be told apart. The tables list every system.
_SYSTEMS_DRAWN = 7


def write_evaluation_report(evaluation: Evaluation | PairedEvaluation, path: PathLike) -> None:
    """Write one HTML file with DET, Tippett and cross-entropy plots and the tables of results."""
    differences = {}
    if isinstance(evaluation, PairedEvaluation):
        differences, evaluation = evaluation.differences, evaluation.evaluation
    systems, is_target = evaluation.systems, evaluation.is_target
    drawn = sorted(systems, key=lambda name: systems[name].eer)[:_SYSTEMS_DRAWN]
    curves = {name: evaluation.scores[name] for name in (evaluation.column, *drawn)}
    llrs = evaluation.scores[evaluation.column]
    write_page(
        path,
        "evaluation.html",
        evaluation=evaluation,
        results={evaluation.column: evaluation, **systems},
        differences=differences,
        drawn=len(drawn),
        fewest_speakers=FEWEST_SPEAKERS,
        det=det_plot(curves, is_target),
        tippett=tippett_plot(llrs[is_target], llrs[~is_target]),
        cross_entropy=cross_entropy_plot(llrs, is_target),
    )
