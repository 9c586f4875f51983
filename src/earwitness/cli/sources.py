"""From file arguments and the options that choose audio to the parts of recordings they mean."""

from dataclasses import replace
from typing import TYPE_CHECKING

from earwitness.base.errors import EarwitnessError
from earwitness.cli import options as o

if TYPE_CHECKING:
    from earwitness.audio.source import Source


def sources(
    files: list[str],
    channel: o.Channels = None,
    times: o.Ranges = None,
    turns: o.Turns = None,
    talker: o.Talkers = None,
    recording: o.Recordings = None,
    encoding: o.Encodings = None,
    rate: o.Rates = None,
    interleaved: o.Interleaved = None,
    voices: o.Voices = None,
) -> list[Source]:
    """The parts of the files that the options choose."""
    from earwitness.audio.excerpt import excerpt
    from earwitness.audio.source import Source, as_audio

    def choice(flag: str, values: list[str] | None, index: int) -> str | None:
        values = values or ["-"]
        if len(values) not in (1, len(files)):
            raise _usage(f"give {flag} once, or once for each of {len(files)} files")
        value = values[index % len(values)]
        return None if value == "-" else value

    if times and len(files) == 1:
        times = [",".join(times)]
    # A pipe can be read only once, though two parts of it may be compared.
    wholes = {file: as_audio(file) for file in dict.fromkeys(files)}
    chosen = []
    for index, file in enumerate(files):
        whole = wholes[file]
        assert isinstance(whole, Source)
        described = replace(
            whole,
            encoding=choice("--encoding", encoding, index),
            rate=_count("--rate", choice("--rate", rate, index)),
            interleaved=_count("--interleaved", choice("--interleaved", interleaved, index)) or 1,
        )
        part = excerpt(
            described,
            channel=_channel(choice("--channel", channel, index)),
            times=choice("--range", times, index) or None,
            turns=choice("--turns", turns, index) or None,
            talker=choice("--talker", talker, index) or None,
            recording=choice("--recording", recording, index),
            voices=_count("--voices", choice("--voices", voices, index)),
        )
        chosen.append(part)
    if turns and len(turns) == 1 and turns[0] not in ("", "-") and not recording:
        _refuse_shared_turns(chosen, turns[0], choice("--talker", talker, 0))
    return chosen


def _refuse_shared_turns(chosen: list[Source], turns: str, talker: str | None) -> None:
    """Labels that are given once for several files must tell those files apart."""
    from earwitness.audio.excerpt import labels_for

    files = {source.path.resolve(): source for source in chosen}
    if len(files) == 1:
        return
    names = {labels_for(source, turns, talker, None).recording for source in files.values()}
    if len(names) < len(files):
        raise EarwitnessError(
            f"{turns}: would give the same turns to different files; "
            "give --turns once for each file, with '-' for a file that has none",
            code="no_such_recording",
        )


def _channel(text: str | None) -> int | None:
    from earwitness.corpus.cells import parse_channel

    try:
        return parse_channel(text or "")
    except ValueError as error:
        raise _usage(f"--channel: {error}") from error


def _count(flag: str, text: str | None) -> int | None:
    if text is not None and not (text.isdecimal() and len(text) < 10 and int(text)):
        raise _usage(f"{flag}: {text!r} is not a whole number above 0")
    return None if text is None else int(text)


def _usage(message: str) -> EarwitnessError:
    return EarwitnessError(message, code="bad_usage")
