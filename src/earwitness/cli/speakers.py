"""Commands on the speaker store."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

import earwitness
from earwitness.base.errors import EarwitnessError
from earwitness.cli import options as o
from earwitness.cli.display import print_json, print_networks, print_table
from earwitness.cli.sources import sources
from earwitness.wording import counted, describe_times, ratio_against, ratio_text

if TYPE_CHECKING:
    from earwitness.store.identification import IdentifiedVoice

app = Typer(help="Look after the speaker store and its people.", no_args_is_help=True)

_Name = Annotated[str, Argument(help="The person's name.")]
_Names = Annotated[
    list[str] | None, Argument(metavar="[NAME]...", help="Whom.", show_default="everybody")
]
_Force = Annotated[
    bool, Option("--force", help="Add recordings even if they would weaken the person.")
]


def enroll(
    name: Annotated[str | None, Argument(help="The person's name.")] = None,
    files: Annotated[
        list[str] | None, Argument(metavar="FILE...", help="Recordings; - is standard input.")
    ] = None,
    corpus: Annotated[
        Path | None, Option(help="Instead, enrol every speaker of this folder or manifest.")
    ] = None,
    keep_audio: Annotated[
        bool, Option("--keep-audio", help="Store the audio too, so that any model can take over.")
    ] = False,
    force: _Force = False,
    store: o.Store = None,
    model: o.Model = None,
    neural: o.Neural = None,
    json: o.Json = False,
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
    """Add recordings of a person, or a whole corpus, to the speaker store."""
    choices = channel, times, turns, talker, recording, encoding, rate, interleaved, voices
    people = earwitness.Store(store, model=model, neural=neural)
    if corpus is not None and name is None and not any(choices):
        intake = people.enroll_corpus(corpus, keep_audio=keep_audio, force=force)
        result, enrolled = asdict(intake), intake.people
    elif corpus is None and name is not None and files:
        person = people.enroll(name, *sources(files, *choices), keep_audio=keep_audio, force=force)
        result, enrolled = asdict(person), [person]
    else:
        raise EarwitnessError(
            "give a name and its recordings, or else --corpus with no choice of audio",
            code="bad_usage",
        )
    if json:
        print_json(result)
    else:
        _print_people(enrolled)


def identify(
    file: Annotated[str, Argument(help="A recording, or - for standard input.")],
    store: o.Store = None,
    top: Annotated[int, Option(min=1, help="Candidates to show.")] = 5,
    prior: Annotated[
        float, Option(help="Probability that the speaker is enrolled, before listening.")
    ] = 0.5,
    false_alarm_rate: Annotated[
        float, Option(help="Fraction of strangers who may be given a name.")
    ] = 0.01,
    neural: o.Neural = None,
    json: o.Json = False,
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
    """Say which enrolled person each voice is. Exits with 0 for somebody and 1 for nobody."""
    (audio,) = sources(
        [file], channel, times, turns, talker, recording, encoding, rate, interleaved, voices
    )
    found = earwitness.Store(store, neural=neural).identify(
        audio, top=top, prior=prior, false_alarm_rate=false_alarm_rate
    )
    if json:
        print_json(asdict(found))
    else:
        for voice in found.voices:
            _print_answer(voice, found.enrolled, one_of_several=len(found.voices) > 1)
        print_networks(found.networks)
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
def show(name: _Name, store: o.Store = None, json: o.Json = False) -> None:
    """List a person's recordings."""
    recordings = earwitness.Store(store).recordings(name)
    if json:
        print_json({"name": name, "recordings": [asdict(each) for each in recordings]})
        return
    rows = [
        (
            each.id,
            each.added or "unknown",
            "damaged" if each.seconds is None else f"{each.seconds:.1f}",
            each.band or "",
            "kept" if each.audio else "not kept",
        )
        for each in recordings
    ]
    print_table([("recording", "enrolled", "seconds of speech", "band", "audio"), *rows])


@app.command()
def remove(
    name: _Name,
    recording: Annotated[
        str | None, Option(metavar="ID", help="Erase only this one, as `show` lists it.")
    ] = None,
    store: o.Store = None,
    json: o.Json = False,
) -> None:
    """Erase a person from the store, or one of their recordings."""
    result: dict[str, object] = {"removed": name}
    if recording is None:
        earwitness.Store(store).remove(name)
    elif left := earwitness.Store(store).remove_recording(name, recording):
        result = {"removed_recording": recording, "recordings_left": left.recordings}
    _print_result(result, json)


@app.command()
def export(
    output: o.Output, names: _Names = None, store: o.Store = None, json: o.Json = False
) -> None:
    """Write people to a file, with any audio that was kept."""
    exported = earwitness.Store(store).export(output, *names or ())
    _print_result({"exported": exported if json else len(exported)}, json)


@app.command("import")
def import_speakers(
    file: Annotated[Path, Argument(help="A file that `export` wrote.")],
    names: _Names = None,
    store: o.Store = None,
    model: Annotated[
        Path | None, Option(help="Model file, for a new store.", show_default="the file's own")
    ] = None,
    neural: o.Neural = None,
    force: _Force = False,
    json: o.Json = False,
) -> None:
    """Add people from an export."""
    people = earwitness.Store(store, model=model, neural=neural)
    imported = people.import_(file, *names or (), force=force)
    if json:
        print_json([asdict(person) for person in imported])
    else:
        _print_people(imported)


@app.command()
def upgrade(
    store: o.Store = None,
    model: o.Model = None,
    neural: o.Neural = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what it would take.")] = False,
    force: Annotated[
        bool, Option("--force", help="Erase recordings that the model cannot use, but no person.")
    ] = False,
    json: o.Json = False,
) -> None:
    """Move everybody to another model, or change nothing and say who must be enrolled again."""
    found = earwitness.Store(store, neural=neural).upgrade(model, force=force, dry_run=dry_run)
    if json:
        print_json({"upgraded": not dry_run, **asdict(found)})
        return
    source = "kept audio" if found.from_audio else "their voiceprints"
    done = "To upgrade" if dry_run else "Upgraded"
    print(f"{done}: {counted(found.people, 'person', 'people')}, from {source}")
    lacking = "recordings lack audio" if dry_run else "recordings without audio were erased"
    rows = [(name, "must be enrolled again") for name in found.enrol_again]
    print_table(rows + [(name, f"some {lacking}") for name in found.partly_kept], indent="  ")


def _print_answer(voice: IdentifiedVoice, enrolled: int, *, one_of_several: bool) -> None:
    people = f"among {enrolled:,} people" if enrolled > 1 else "with one person enrolled"
    needed = f"{people}, a match needs {ratio_text(voice.threshold)}"
    if voice.ambiguous:
        needed = "two people both match; is one person enrolled under two names?"
    answer = f"{'nobody' if voice.speaker is None else voice.speaker} ({needed})"
    if one_of_several:
        times = describe_times(tuple((start, end) for start, end in voice.turns))
        channel = f" on channel {voice.channel}" if voice.channel else ""
        answer = f"voice {voice.name}: {answer}\n  speaks{channel} at {times}"
    print(answer)
    text = ratio_text if voice.ambiguous else partial(ratio_against, threshold=voice.threshold)
    rows = [(each.speaker, text(each.llr)) for each in voice.candidates]
    print_table([("candidate", "likelihood ratio"), *rows], indent="  ")


def _print_result(result: dict[str, object], json: bool) -> None:
    if json:
        print_json(result)
    else:
        print_table((key.replace("_", " "), str(value)) for key, value in result.items())


def _print_people(people: list[earwitness.Person]) -> None:
    rows = [(each.name, str(each.recordings), f"{each.seconds:.0f}") for each in people]
    print_table([("name", "recordings", "seconds of speech"), *rows])
