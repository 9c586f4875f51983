"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

_AUDIO = "Choosing audio (give once for all files, or once for each, with '-' for no choice)"
_RAW = "Audio with no header (give once, or once for each file)"
_DECISION = "Deciding"
COLUMNS = "Name the columns of {}, if it has no header. Write _ for one to skip."

Model = Annotated[
    Path | None, Option("--model", help="Model file.", show_default="the bundled model")
]
Neural = Annotated[
    str | None,
    Option(
        metavar="NET",
        help="Speaker network: none, an ONNX file, or a name such as campplus.",
        show_default="CAM++, if it suits and can be had",
    ),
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
    Option("--range", metavar="TIMES", help="Such as 0-20,1:30-2:45.", rich_help_panel=_AUDIO),
]
Turns = Annotated[
    list[str] | None,
    Option(
        "--turns",
        metavar="FILE",
        help="RTTM, TextGrid, JSON or Audacity labels.",
        rich_help_panel=_AUDIO,
    ),
]
Talkers = Annotated[
    list[str] | None,
    Option(
        "--talker",
        metavar="NAME",
        help="A voice's number, or a name in --turns.",
        rich_help_panel=_AUDIO,
    ),
]
Voices = Annotated[
    list[str] | None,
    Option("--voices", metavar="N", help="How many people it holds.", rich_help_panel=_AUDIO),
]
Recordings = Annotated[
    list[str] | None,
    Option(
        "--recording", metavar="ID", help="The RTTM's name for the file.", rich_help_panel=_AUDIO
    ),
]

Encodings = Annotated[
    list[str] | None,
    Option("--encoding", metavar="NAME", help="s16le, mulaw, alaw, …", rich_help_panel=_RAW),
]
Rates = Annotated[
    list[str] | None,
    Option("--rate", metavar="HZ", help="Such as 8000 or 16000.", rich_help_panel=_RAW),
]
Interleaved = Annotated[
    list[str] | None,
    Option("--interleaved", metavar="N", help="Its channels, if several.", rich_help_panel=_RAW),
]
