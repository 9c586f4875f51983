"""Writing an experiment's results: Markdown, TSV and DET plots."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from earwitness.base.files import atomic_write, write_text
from earwitness.base.outputs import PLOT, TABLE
from earwitness.base.types import Floats
from earwitness.corpus.recording import Corpus
from earwitness.corpus.scores import Scores
from earwitness.corpus.trials import Trials
from earwitness.evaluation.bootstrap import compare
from earwitness.evaluation.evaluate import Result, evaluate
from earwitness.evaluation.plots import det_plot
from earwitness.experiments.fusions import RowScores
from earwitness.experiments.papers import CHANGES, TABLES, Row

_HEADINGS = (
    "System",
    "EER %",
    "95% interval",
    "minDCF",
    "95% interval",
    "EER as published",
    "Paper EER",
    "Paper minDCF",
)
_COLUMNS = (
    "system eer eer_low eer_high min_dcf min_dcf_low min_dcf_high paper_eer paper_min_dcf "
    "published_eer published_min_dcf"
)


def write_tables(scores: RowScores, trials: Trials, corpus: Corpus, folder: Path) -> str:
    """Write every table for one trial list, given each row's scores, and return the Markdown."""
    columns = {"+".join(systems): values for systems, values in scores.items()}
    found = evaluate(Scores(trials, columns), trials, corpus=corpus, normalise=False)
    results = dict(zip(scores, (found, *found.systems.values()), strict=True))
    text = [
        f"{found.targets:,} target and {found.nontargets:,} non-target trials; "
        f"{found.unscored:,} unscored. minDCF is at NIST's 2006 costs and not normalised, as in "
        'the papers, whose own figures are on NIST SRE 2006. "As published" is on these trials, '
        "without the session compensation and score normalisation that Earwitness adds."
    ]
    for table in TABLES:
        rows = [(row, results.get(row.systems), results.get(row.published)) for row in table.rows]
        text += [f"### {table.title}", markdown(_HEADINGS, (_for_people(*row) for row in rows))]
        cells = [_COLUMNS.split(), *(_for_programs(*row) for row in rows)]
        write_text(
            folder / f"{table.name}.tsv", "".join("\t".join(row) + "\n" for row in cells), TABLE
        )
        if curves := {row.label: scores[row.systems] for row, result, _ in rows if result}:
            with atomic_write(folder / f"{table.name}.png", PLOT) as file:
                det_plot(curves, found.is_target).savefig(file, format="png", dpi=110)
    changes = [
        (
            label,
            change(scores[before], scores[after], trials, corpus),
            f"{theirs:+.0%}" if theirs else "",
        )
        for label, before, after, theirs in CHANGES
        if before in scores and after in scores
    ]
    headings = "Comparison", "Change in EER (95% interval)", "Paper"
    return "\n\n".join([*text, "### Paired comparisons", markdown(headings, changes)]) + "\n"


def markdown(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table whose first column is text, and whose others are numbers."""
    lines = [headings, ("---", *["---:"] * (len(headings) - 1)), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def change(before: Floats, after: Floats, trials: Trials, corpus: Corpus) -> str:
    """The relative change in EER, with its interval if there are enough speakers for one."""
    found = compare(before, after, trials, corpus=corpus)
    interval = " to ".join(f"{end:+.0%}" for end in found.interval or ())
    return f"{found.change:+.0%}" + (interval and f" ({interval})")


def _for_people(row: Row, result: Result | None, published: Result | None) -> tuple[str, ...]:
    others = (
        f"{100 * published.eer:.2f}" if published else "",
        f"{row.eer:.2f}" if row.eer else "",
        f"{row.min_dcf:.4f}" if row.min_dcf else "",
    )
    if result is None:
        return row.label, "not trained", "", "", "", *others
    eers = "–".join(f"{100 * end:.1f}" for end in result.intervals.get("eer", ()))
    costs = "–".join(f"{end:.3f}" for end in result.intervals.get("min_dcf", ()))
    return row.label, f"{100 * result.eer:.2f}", eers, f"{result.min_dcf:.4f}", costs, *others


def _for_programs(row: Row, result: Result | None, published: Result | None) -> list[str]:
    """Error rates as fractions."""
    values: list[float | None] = []
    for metric in ("eer", "min_dcf"):
        ends = result.intervals.get(metric) if result else None
        values += [getattr(result, metric, None), *(ends or (None, None))]
    values += [row.eer and row.eer / 100, row.min_dcf]
    values += [getattr(published, metric, None) for metric in ("eer", "min_dcf")]
    return [row.label, *("" if value is None else f"{value:.5f}" for value in values)]
