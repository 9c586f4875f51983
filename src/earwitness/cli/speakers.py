"""Commands on the speaker store."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Exit, Option, Typer

import earwitness
from earwitness.cli import options as o
from earwitness.cli.display import print_json, print_table
from earwitness.cli.sources import sources
from earwitness.wording import ratio_against, ratio_text

app = Typer(help="List or remove enrolled people.", no_args_is_help=True)


def enroll(
    name: Annotated[str, Argument(help="The person's name.")],
    files: Annotated[
        list[str], Argument(metavar="FILE...", help="Recordings; - is standard input.")
    ],
    store: o.Store = None,
    model: o.Model = None,
    neural: o.Neural = None,
    json: o.Json = False,
    channel: o.Channels = None,
    times: o.Ranges = None,
    turns: o.Turns = None,
    talker: o.Talkers = None,
    recording: o.Recordings = None,
    encoding: o.Encodings = None,
    rate: o.Rates = None,
    interleaved: o.Interleaved = None,
) -> None:
    """Add recordings of a person to the speaker store."""
    audio = sources(files, channel, times, turns, talker, recording, encoding, rate, interleaved)
    person = earwitness.Store(store, model=model, neural=neural).enroll(name, *audio)
    if json:
        print_json(asdict(person))
    else:
        _print_people([person])


def identify(
    file: Annotated[str, Argument(help="A recording, or - for standard input.")],
    store: o.Store = None,
    top: Annotated[int, Option(min=1, help="Candidates to show.")] = 5,
    neural: o.Neural = None,
    json: o.Json = False,
    channel: o.Channels = None,
    times: o.Ranges = None,
    turns: o.Turns = None,
    talker: o.Talkers = None,
    recording: o.Recordings = None,
    encoding: o.Encodings = None,
    rate: o.Rates = None,
    interleaved: o.Interleaved = None,
) -> None:
    """Say which enrolled person speaks, if any. Exits with 0 for somebody and 1 for nobody."""
    (audio,) = sources(
        [file], channel, times, turns, talker, recording, encoding, rate, interleaved
    )
    found = earwitness.Store(store, neural=neural).identify(audio, top=top)
    if json:
        print_json(asdict(found))
    else:
        needed = f"among {found.enrolled:,} people, a match needs {ratio_text(found.threshold)}"
        print(f"{'nobody' if found.speaker is None else found.speaker} ({needed})")
        rows = [
            (each.speaker, ratio_against(each.llr, found.threshold)) for each in found.candidates
        ]
        print_table([("candidate", "likelihood ratio"), *rows], indent="  ")
    raise Exit(1 if found.speaker is None else 0)


@app.command("list")
def list_speakers(store: o.Store = None, json: o.Json = False) -> None:
    """List the enrolled people."""
    everyone = earwitness.Store(store).speakers()
    if json:
        print_json([asdict(person) for person in everyone])
    else:
        _print_people(everyone)


@app.command()
def remove(
    name: Annotated[str, Argument(help="The person's name.")],
    store: o.Store = None,
    json: o.Json = False,
) -> None:
    """Erase a person from the store."""
    earwitness.Store(store).remove(name)
    if json:
        print_json({"removed": name})
    else:
        print_table([("removed", name)])


def _print_people(people: list["earwitness.Person"]) -> None:
    rows = [(each.name, str(each.recordings), f"{each.seconds:.0f}") for each in people]
    print_table([("name", "recordings", "seconds of speech"), *rows])
