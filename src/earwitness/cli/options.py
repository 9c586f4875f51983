"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from earwitness.base.errors import EarwitnessError

if TYPE_CHECKING:
    from earwitness.audio.source import Source

_AUDIO = "Choosing audio (give once for all files, or once for each, with '-' for no choice)"
_DECISION = "Deciding"

Model = Annotated[
    Path | None, Option("--model", help="Model file.", show_default="the bundled model")
]
Neural = Annotated[
    str | None,
    Option(metavar="NET", help="Speaker network: an ONNX file, or a name such as campplus."),
]
Store = Annotated[
    Path | None, Option("--store", help="Speaker store.", show_default="in your data folder")
]
Output = Annotated[Path, Option("--output", "-o", help="Where to write the result.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Report = Annotated[Path | None, Option(metavar="FILE.html", help="Also write a report.")]
Jobs = Annotated[int | None, Option(min=1, help="Cores to use.", show_default="every core")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]
Cache = Annotated[
    Path | None, Option(metavar="DIR", help="Keep audio and features here, for later runs.")
]
Lexicon = Annotated[
    Path | None, Option(help="Pronunciations for the transcripts.", show_default="CMUdict")
]

Prior = Annotated[
    float, Option(help="Probability of one speaker, before listening.", rich_help_panel=_DECISION)
]
MissCost = Annotated[
    float, Option(help="Cost of rejecting the right speaker.", rich_help_panel=_DECISION)
]
FalseAcceptCost = Annotated[
    float, Option(help="Cost of accepting an impostor.", rich_help_panel=_DECISION)
]
FalseAcceptRate = Annotated[
    float | None,
    Option(help="Instead, accept this fraction of impostors.", rich_help_panel=_DECISION),
]

Channels = Annotated[
    list[str] | None,
    Option("--channel", metavar="N", help="1 or A, 2 or B, …", rich_help_panel=_AUDIO),
]
Ranges = Annotated[
    list[str] | None,
    Option("--range", metavar="TIMES", help="Such as 1:30-2:45.", rich_help_panel=_AUDIO),
]
Turns = Annotated[
    list[str] | None,
    Option("--turns", metavar="FILE", help="RTTM or TextGrid.", rich_help_panel=_AUDIO),
]
Talkers = Annotated[
    list[str] | None,
    Option("--talker", metavar="NAME", help="Whose turns to use.", rich_help_panel=_AUDIO),
]


def sources(
    files: list[Path], channels: Channels, ranges: Ranges, turns: Turns, talkers: Talkers
) -> list["Source"]:
    """The parts of the files that the options choose."""

    def for_each(option: str, values: list[str] | None) -> list[str | None]:
        values = values or ["-"]
        if len(values) not in (1, len(files)):
            raise EarwitnessError(f"give {option} once, or once for each of {len(files)} files")
        return [None if value == "-" else value for value in values * (len(files) // len(values))]

    options = {"--channel": channels, "--range": ranges, "--turns": turns, "--talker": talkers}
    columns = (for_each(option, values) for option, values in options.items())
    return [_source(*choice) for choice in zip(files, *columns, strict=True)]


def _source(
    file: Path, channel: str | None, times: str | None, turns: str | None, talker: str | None
) -> "Source":
    from earwitness.audio.source import Source, Spans
    from earwitness.audio.turns import parse_range, read_turns
    from earwitness.corpus.cells import parse_channel

    if talker and not turns:
        raise EarwitnessError(f"{file}: --talker needs --turns, which says when they talk")
    spans: Spans = read_turns(turns, talker, recording=file.name) if turns else ()
    if times:
        first, last = parse_range(times)
        within = [(max(start, first), min(end, last)) for start, end in spans or [(first, last)]]
        spans = tuple((start, end) for start, end in within if start < end)
        if not spans:
            raise EarwitnessError(f"{turns}: has no turn within {times}")
    try:
        return Source(file, parse_channel(channel or ""), spans)
    except ValueError as error:
        raise EarwitnessError(f"--channel: {error}") from error
