"""`compare`, and the options of a report that it shares with `verify`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option
from typer.core import TyperCommand

import earwitness
from earwitness.base.errors import EarwitnessError
from earwitness.base.outputs import COMPARISONS, REPORT, check_output
from earwitness.cli import options as o
from earwitness.cli.display import print_json, print_networks, print_table
from earwitness.cli.particulars import (
    Background,
    CaseName,
    Examiner,
    Population,
    asked_costs,
    particulars,
    split_name,
)
from earwitness.cli.sources import sources
from earwitness.stats.detection import Costs
from earwitness.wording import ratio_text

if TYPE_CHECKING:
    from earwitness.case.comparison import Comparison

_LISTS = "--known", "--questioned"


class Command(TyperCommand):
    """Lets `--known` and `--questioned` take several files each, as a shell's `*.wav` gives."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words: list[str] = []
        flag = None
        for word in args:
            if word.startswith("-") and word != "-":
                flag = next((each for each in _LISTS if each == word.split("=")[0]), None)
            elif flag and words[-1] != flag:
                words.append(flag)
            words.append(word)
        return super().parse_args(ctx, words)


def compare(
    context: Context,
    case_file: Annotated[
        Path | None, Argument(metavar="[CASE.toml]", help="A file that names the whole case.")
    ] = None,
    known: Annotated[
        list[str] | None,
        Option(metavar="[NAME=]FILE...", help="Known recordings. Those of one name are pooled."),
    ] = None,
    questioned: Annotated[
        list[str] | None, Option(metavar="[NAME=]FILE...", help="Questioned recordings.")
    ] = None,
    speaker: Annotated[
        list[str] | None, Option(metavar="NAME", help="A known person who is enrolled.")
    ] = None,
    store: o.Store = None,
    model: o.Model = None,
    neural: o.Neural = None,
    json: o.Json = False,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE.csv", help="Also write the table.")
    ] = None,
    report: o.Report = None,
    case: CaseName = None,
    examiner: Examiner = None,
    background: Background = None,
    population: Population = None,
    prior: o.Prior = Costs.prior,
    miss_cost: o.MissCost = Costs.miss,
    false_accept_cost: o.FalseAcceptCost = Costs.false_accept,
    false_accept_rate: o.FalseAcceptRate = None,
    channel: o.Channels = None,
    times: o.Ranges = None,
    turns: o.Turns = None,
    talker: o.Talkers = None,
    voices: o.Voices = None,
    recording: o.Recordings = None,
    encoding: o.Encodings = None,
    rate: o.Rates = None,
    interleaved: o.Interleaved = None,
) -> None:
    """Compare questioned recordings with known people, as one table and one report.

    Options that choose audio count the known files first. Decisions are given only on request.
    """
    from earwitness.case.brief import Case, gather

    check_output(output, COMPARISONS)
    check_output(report, REPORT)
    choices: dict[str, Any] = {"channel": channel, "times": times, "turns": turns}
    choices |= {"talker": talker, "voices": voices, "recording": recording}
    choices |= {"encoding": encoding, "rate": rate, "interleaved": interleaved}
    if case_file is None:
        named = [split_name(word) for word in (*(known or ()), *(questioned or ()))]
        audio = sources([file for _, file in named], **choices) if named else []
        items = [(name, each) for (name, _), each in zip(named, audio, strict=True)]
        brief = Case(gather(items[: len(known or ())]), gather(items[len(known or ()) :]))
    elif known or questioned or any(choices.values()):
        raise EarwitnessError(
            f"{case_file}: is taken for a case file, which names and chooses all the audio itself; "
            "give either that or --known and --questioned",
            code="bad_usage",
        )
    else:
        brief = earwitness.read_case(case_file)
    comparison = earwitness.compare(
        brief,
        speakers=speaker or (),
        store=store,
        model=model,
        neural=neural,
        costs=asked_costs(context),
        false_accept_rate=false_accept_rate,
        particulars=particulars(context),
        report=report,
    )
    if output is not None:
        comparison.save(output)
    if json:
        print_json(comparison.to_json())
    else:
        _print(comparison)


def _print(comparison: Comparison) -> None:
    decides = comparison.decides
    rows = [["Questioned", "Known", "Likelihood ratio", *["Decision"] * decides, ""]]
    for each in comparison.findings:
        sides = [f"{side.label} {side}" for side in (each.questioned, each.known)]
        decision = each.verdict.decision if each.verdict else ""
        words = "; ".join([each.support, *each.notes])
        rows.append([*sides, each.ratio, *[decision] * decides, words])
        if each.verdict is None and not each.identical:
            for pair in each.pairs:
                names = [f"   voice {voice.name}" for voice in reversed(pair.matched) if voice]
                rows.append([*names, ratio_text(pair.llr), *[""] * decides, ""])
    print_table(rows)
    print_networks(comparison.networks)
