"""The results of `evaluate` and `fuse`, as text for people."""

from dataclasses import astuple
from typing import TYPE_CHECKING

from earwitness.cli.display import print_table

if TYPE_CHECKING:
    from earwitness.evaluation.diarization import DiarizationErrors
    from earwitness.evaluation.evaluate import Evaluation
    from earwitness.evaluation.fuse import Fused
    from earwitness.evaluation.paired import PairedEvaluation
    from earwitness.evaluation.rttms import DiarizationEvaluation

_HEADINGS = {
    "eer": "EER %",
    "min_dcf": "min DCF",
    "act_dcf": "actual DCF",
    "cllr": "Cllr",
    "min_cllr": "min Cllr",
}


def print_evaluation(evaluation: Evaluation) -> None:
    rows = [("", *_HEADINGS.values())]
    for name, result in {evaluation.column: evaluation, **evaluation.systems}.items():
        cells = []
        for metric in _HEADINGS:
            ends = "-".join(_figure(metric, end) for end in result.intervals.get(metric, ()))
            shown = metric in ("eer", "min_dcf") and ends
            cells.append(_figure(metric, getattr(result, metric)) + (f" ({ends})" if shown else ""))
        rows.append((name, *cells))
    print_table(rows)
    costs = evaluation.costs
    print(
        f"\n{evaluation.targets:,} target and {evaluation.nontargets:,} non-target trials; "
        f"{evaluation.unscored:,} unscored."
        + (f" {evaluation.spoofs:,} spoof trials are set aside." if evaluation.spoofs else "")
    )
    print(
        f"DCF is {'' if evaluation.normalised else 'not '}normalised, with prior {costs.prior:g}, "
        f"miss cost {costs.miss:g} and false-accept cost {costs.false_accept:g}."
    )
    if evaluation.intervals:
        print(f"In brackets: 95% intervals from resampling {evaluation.speakers:,} speakers.")


def print_paired(paired: PairedEvaluation) -> None:
    print_evaluation(paired.evaluation)
    rows = [("", "second - first", "95% interval", "better")]
    for metric, difference in paired.differences.items():
        ends = " to ".join(_figure(metric, end, "+") for end in difference.interval or ())
        change = _figure(metric, difference.change, "+")
        rows.append((_HEADINGS[metric], change, ends, difference.better or "unclear"))
    print()
    print_table(rows)
    print("\nBoth are measured on the trials that both scored, and on the same resamples.")
    print("Actual DCF and Cllr mean something only for natural-log likelihood ratios.")


def print_fused(fused: Fused) -> None:
    print_evaluation(fused.evaluation)
    print("Each row is calibrated by regressions that never met the trial's speakers.\n")
    weights = [(name, f"{weight:.6g}") for name, weight in fused.weights.items()]
    print_table(
        [("Fitted on the whole key", "weight"), *weights, ("offset", f"{fused.offset:.6g}")]
    )


def print_diarization_errors(evaluation: DiarizationEvaluation) -> None:
    def cells(errors: DiarizationErrors) -> list[str]:
        speech, *wrong = astuple(errors)[:4]
        shares = (f"{100 * each / speech:.2f}" if speech else "" for each in wrong)
        return [f"{100 * errors.der:.2f}", *shares, f"{speech:,.1f}"]

    rows = [
        (name, *cells(errors), "right" if errors.right_count else "wrong")
        for name, errors in evaluation.by_recording.items()
    ]
    right = f"right in {evaluation.right_count:,} of {evaluation.recordings:,}"
    headings = "DER %", "missed %", "false alarm %", "confusion %", "speech, s", "number of voices"
    print_table([("", *headings), *rows, ("All", *cells(evaluation), right)])
    collar = f"{evaluation.collar:g} s is forgiven on each side of a boundary"
    print(
        f"\nOverlap is {'' if evaluation.overlap else 'not '}scored, "
        f"and {collar if evaluation.collar else 'there is no collar'}."
    )


def _figure(metric: str, value: float, sign: str = "") -> str:
    scale, form = (100, ".2f") if metric == "eer" else (1, ".4f" if "dcf" in metric else ".3f")
    return format(scale * value, sign + form)
