"""Commands on single recordings: `verify`, `diarize` and `segment`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Context, Exit, Option

import earwitness
from earwitness.base.errors import EarwitnessError
from earwitness.base.outputs import LABELS, check_output, is_stream
from earwitness.cli import options as o
from earwitness.cli.display import (
    print_json,
    print_networks,
    print_pairs,
    print_verdict,
    print_voices,
)
from earwitness.cli.particulars import (
    Background,
    CaseName,
    Examiner,
    Population,
    asked_costs,
    particulars,
)
from earwitness.cli.sources import sources
from earwitness.stats.detection import Costs


def verify(
    context: Context,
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
    """Say whether two recordings are of one speaker.

    In a report, A is known and B is questioned.
    Exits with 0 for same, 1 for different or inconclusive, and 2 when there is no answer.
    """
    if len(files) != (2 if speaker is None else 1):
        raise EarwitnessError("give two recordings, or one recording and --speaker NAME")
    if speaker is None and store is not None:
        raise EarwitnessError("--store needs --speaker NAME")
    if report is None and (case or examiner or background or population):
        raise EarwitnessError("the case's particulars go into a report, so need --report FILE.html")
    audio = sources(
        files, channel, times, turns, talker, recording, encoding, rate, interleaved, voices
    )
    costs = asked_costs(context)
    if speaker is None:
        try:
            verdict = earwitness.verify(
                *audio,
                model=model,
                neural=neural,
                costs=costs,
                false_accept_rate=false_accept_rate,
                report=report,
                particulars=particulars(context),
            )
        except earwitness.SeveralVoices as several:
            if not json:
                print_pairs(several, [str(side) for side in audio])
            raise
    elif report is not None:
        comparison = earwitness.compare(
            [],
            audio,
            speakers=[speaker],
            store=store,
            model=model,
            neural=neural,
            costs=costs,
            false_accept_rate=false_accept_rate,
            particulars=particulars(context),
            report=report,
        )
        verdict = comparison.findings[0].as_verdict()
    else:
        verdict = earwitness.Store(store, model=model, neural=neural).verify(
            speaker, *audio, costs=costs, false_accept_rate=false_accept_rate
        )
    if json:
        print_json(verdict.to_json())
    else:
        print_verdict(verdict, [str(side) for side in (speaker, *audio) if side is not None])
    raise Exit(0 if verdict.decision == "same" else 1)


def diarize(
    files: Annotated[list[str], Argument(metavar="FILE...", help="- is standard input.")],
    output: Annotated[
        Path | None, Option("--output", "-o", help="An .rttm, .TextGrid or .json file to write.")
    ] = None,
    store: Annotated[
        Path | None, Option(help="A speaker store, whose people get their names.")
    ] = None,
    model: o.Model = None,
    neural: o.Neural = None,
    json: o.Json = False,
    jobs: o.Jobs = None,
    voices: o.Voices = None,
    channel: o.Channels = None,
    times: o.Ranges = None,
    encoding: o.Encodings = None,
    rate: o.Rates = None,
    interleaved: o.Interleaved = None,
) -> None:
    """Find who spoke when."""
    from earwitness.audio.source import stem
    from earwitness.tasks.diarize import diarize_all
    from earwitness.voices.labels import as_text, form_of

    audio = sources(files, channel, times, None, None, None, encoding, rate, interleaved, voices)
    if output is not None:
        form_of(output, [stem(each) for each in audio])
    people = None if store is None else earwitness.Store(store, model=model, neural=neural)
    engine = earwitness.Engine(model, neural=neural, jobs=jobs)
    found = diarize_all(audio, model=engine, store=people)
    if output is not None:
        earwitness.write_turns(found, output)
    if json:
        print(as_text(found, "json"), end="")
    elif output is None or not is_stream(output):
        print_voices([(each.recording, each.voices) for each in found])
        print_networks(found[0].networks)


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
