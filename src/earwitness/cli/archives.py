"""Commands on whole archives: `search`, `cluster`, `audit` and their `index`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import earwitness
from earwitness.base.errors import EarwitnessError
from earwitness.base.outputs import check_output
from earwitness.cli import options as o
from earwitness.cli.display import print_json, print_networks, print_table
from earwitness.cli.sources import sources
from earwitness.wording import counted, describe_times, ratio_text

if TYPE_CHECKING:
    from earwitness.archive.archive import Survey
    from earwitness.archive.finding import Match

_Index = Annotated[
    Path | None,
    Option(
        "--index",
        metavar="FILE",
        help="Where voiceprints are kept between commands.",
        show_default="in your cache folder",
    ),
]
_PEOPLE_SHOWN, _MISSES_SHOWN = 20, 3


def search(
    places: Annotated[
        list[str],
        Argument(
            metavar="VOICE FOLDER",
            help="A recording of the person, unless --speaker names them; then where to look.",
        ),
    ],
    speaker: Annotated[
        str | None, Option(metavar="NAME", help="Search for this enrolled person.")
    ] = None,
    store: o.Store = None,
    model: o.Model = None,
    neural: o.Neural = None,
    index: _Index = None,
    json: o.Json = False,
    report: o.Report = None,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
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
    """Find where a person speaks in a folder of recordings."""
    *files, folder = places
    if len(files) != (speaker is None):
        raise EarwitnessError(
            "give a recording and a folder, or --speaker NAME and a folder", code="bad_usage"
        )
    choices = channel, times, turns, talker, recording, encoding, rate, interleaved, voices
    if not files and any(choices):
        raise EarwitnessError(
            "the options that choose audio are for a recording of the person, not for the folder",
            code="bad_usage",
        )
    found = earwitness.search(
        sources(files, *choices)[0] if files else None,
        folder,
        speaker=speaker,
        store=store,
        model=model,
        neural=neural,
        index=index,
        jobs=jobs,
        scheduler=scheduler,
        report=report,
    )
    if json:
        print_json(found.to_json())
        return
    print(f"{counted(len(found.hits), 'hit')} among {_size(found.survey)}.")
    _print_matches("", found.hits)
    _print_matches("The closest of the other voices:\n", found.misses[:_MISSES_SHOWN])
    print_networks(found.survey.networks)


def cluster(
    folder: Annotated[Path, Argument(help="A folder of recordings, or a list of them.")],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="OUT.csv", help="A manifest to write.")
    ] = None,
    model: o.Model = None,
    neural: o.Neural = None,
    index: _Index = None,
    json: o.Json = False,
    report: o.Report = None,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
) -> None:
    """Find who appears where in a folder of recordings."""
    from earwitness.archive.people import MANIFEST

    check_output(output, MANIFEST, [folder])
    found = earwitness.cluster(
        folder,
        model=model,
        neural=neural,
        index=index,
        jobs=jobs,
        scheduler=scheduler,
        report=report,
    )
    if output is not None:
        found.save(output)
    if json:
        print_json(found.to_json())
    elif output is None or output.is_file():  # else the manifest itself may be on its way out
        people = list(found.people.items())
        print(f"{counted(len(people), 'person', 'people')} among {_size(found.survey)}.\n")
        rows = [
            (name, str(len(own)), f"{sum(r.voice.seconds for r in own) / 60:.1f}", own[0].label)
            for name, own in people[:_PEOPLE_SHOWN]
        ]
        print_table([("speaker", "voices", "minutes", "first in"), *rows])
        if rest := people[_PEOPLE_SHOWN:]:
            print(f"and {len(rest):,} more")
        print_networks(found.survey.networks)


def audit(
    corpus: Annotated[Path, Argument(help="A corpus whose recordings are labelled by speaker.")],
    model: o.Model = None,
    neural: o.Neural = None,
    index: _Index = None,
    json: o.Json = False,
    report: o.Report = None,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
) -> None:
    """Find recordings under the wrong name, one person under two names, and duplicates."""
    found = earwitness.audit(
        corpus,
        model=model,
        neural=neural,
        index=index,
        jobs=jobs,
        scheduler=scheduler,
        report=report,
    )
    if json:
        print_json(found.to_json())
        return
    recordings = counted(found.survey.recordings, "recording")
    print(f"Checked {recordings} under {counted(found.speakers, 'name')}.")
    _print_section(
        "Probably under the wrong name",
        ("recording", "its name", "ratio", "sounds like", "ratio"),
        [
            (c.recording.id, str(c.recording.speaker), ratio_text(c.llr or 0), *other)
            for c in found.mislabelled
            for other in [
                (c.suggested, ratio_text(c.nearest_llr or 0)) if c.suggested else ("nobody", "")
            ]
        ],
    )
    _print_section(
        "Probably one person under two names",
        ("name", "other name", "ratio"),
        [(*pair.speakers, ratio_text(pair.llr)) for pair in found.same_person],
    )
    _print_section(
        "Duplicates",
        ("recording", "", "other recording"),
        [(each.recording.id, each.relation, each.original.id) for each in found.duplicates],
    )
    print_networks(found.survey.networks)


def index(
    delete: Annotated[bool, Option("--delete", help="Delete it and its voiceprints.")] = False,
    index: _Index = None,
    json: o.Json = False,
) -> None:
    """Say where search, cluster and audit keep their voiceprints, or delete them."""
    path = earwitness.index_path(index)
    deleted = delete and earwitness.delete_index(path)
    size = path.stat().st_size if path.is_file() else None
    if json:
        print_json({"path": str(path), "bytes": size, "deleted": deleted})
    elif size is None:
        print(f"{path}: {'deleted' if deleted else 'there is no index'}")
    else:
        print(f"{path}: {size / 1e6:,.1f} MB")


def _size(survey: Survey) -> str:
    return f"{counted(survey.voices, 'voice')} in {counted(survey.recordings, 'recording')}"


def _print_matches(title: str, matches: Sequence[Match]) -> None:
    if matches:
        print(f"\n{title}", end="")
        rows = [
            (ratio_text(m.llr), ratio_text(m.group_llr), m.label, describe_times(m.turns))
            for m in matches
        ]
        print_table([("ratio", "its group's", "recording", "times"), *rows])


def _print_section(title: str, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print(f"\n{title}: {len(rows) or 'none'}")
    if rows:
        print_table([headings, *rows], "  ")
