"""Commands on single recordings: `verify` and `segment`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

import earwitness
from earwitness.base.errors import EarwitnessError
from earwitness.base.outputs import LABELS, check_output
from earwitness.cli import options as o
from earwitness.cli.display import print_json, print_verdict
from earwitness.cli.sources import sources
from earwitness.stats.detection import Costs


def verify(
    files: Annotated[
        list[str],
        Argument(metavar="A B", help="Two recordings, or one with --speaker; - is standard input."),
    ],
    speaker: Annotated[
        str | None, Option(metavar="NAME", help="Compare one recording with this enrolled person.")
    ] = None,
    store: o.Store = None,
    model: o.Model = None,
    neural: o.Neural = None,
    json: o.Json = False,
    report: o.Report = None,
    prior: o.Prior = Costs.prior,
    miss_cost: o.MissCost = Costs.miss,
    false_accept_cost: o.FalseAcceptCost = Costs.false_accept,
    false_accept_rate: o.FalseAcceptRate = None,
    channel: o.Channels = None,
    times: o.Ranges = None,
    turns: o.Turns = None,
    talker: o.Talkers = None,
    recording: o.Recordings = None,
    encoding: o.Encodings = None,
    rate: o.Rates = None,
    interleaved: o.Interleaved = None,
) -> None:
    """Say whether two recordings are of one speaker.

    Exits with 0 for same, 1 for different or inconclusive, and 2 when there is no answer.
    """
    if len(files) != (2 if speaker is None else 1):
        raise EarwitnessError("give two recordings, or one recording and --speaker NAME")
    if speaker is None and store is not None:
        raise EarwitnessError("--store needs --speaker NAME")
    if speaker is not None and report is not None:
        raise EarwitnessError("--report compares two recordings, so cannot go with --speaker")
    audio = sources(files, channel, times, turns, talker, recording, encoding, rate, interleaved)
    costs = Costs(prior, miss_cost, false_accept_cost)
    if speaker is None:
        verdict = earwitness.verify(
            *audio,
            model=model,
            neural=neural,
            costs=costs,
            false_accept_rate=false_accept_rate,
            report=report,
        )
    else:
        verdict = earwitness.Store(store, model=model, neural=neural).verify(
            speaker, *audio, costs=costs, false_accept_rate=false_accept_rate
        )
    if json:
        print_json(verdict.to_json())
    else:
        print_verdict(verdict, [str(side) for side in (speaker, *audio) if side is not None])
    raise Exit(0 if verdict.decision == "same" else 1)


def segment(
    file: Annotated[str, Argument(help="A recording, or - for standard input.")],
    output: Annotated[
        Path, Option("--output", "-o", help="A .TextGrid, .ctm or .lab (HTK) file to write.")
    ],
    units: Annotated[
        Literal["alisp", "phones", "syllables"], Option(help="What to cut it into.")
    ] = "phones",
    model: o.Model = None,
    channel: o.Channels = None,
    encoding: o.Encodings = None,
    rate: o.Rates = None,
    interleaved: o.Interleaved = None,
) -> None:
    """Cut a recording into ALISP units, phones or syllables."""
    check_output(output, LABELS)
    (audio,) = sources([file], channel, encoding=encoding, rate=rate, interleaved=interleaved)
    earwitness.segment(audio, units, model=model).save(output)
