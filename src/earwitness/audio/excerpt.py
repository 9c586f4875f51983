"""Choosing part of a recording by channel, time and talker."""

from dataclasses import replace
from typing import Any, overload

from numpy.typing import NDArray

from earwitness.audio.decoder import decode
from earwitness.audio.memory import File
from earwitness.audio.source import Audio, Choice, Signal, Source, as_audio, merge_spans
from earwitness.audio.spans import intersect, parse_ranges
from earwitness.audio.turns import Labels, read_everybody
from earwitness.base.errors import AudioError, EarwitnessError
from earwitness.base.types import Hertz, PathLike


@overload
def excerpt(
    audio: Signal | tuple[NDArray[Any], Hertz],
    *,
    talker: str | int | None = None,
    voices: int | None = None,
) -> Signal: ...


@overload
def excerpt(
    audio: File | Source,
    *,
    channel: int | None = None,
    times: str | None = None,
    turns: PathLike | None = None,
    talker: str | int | None = None,
    recording: str | None = None,
    voices: int | None = None,
) -> Source: ...


def excerpt(
    audio: Audio,
    *,
    channel: int | None = None,
    times: str | None = None,
    turns: PathLike | None = None,
    talker: str | int | None = None,
    recording: str | None = None,
    voices: int | None = None,
) -> Source | Signal:
    """The part of a recording that meets all of these conditions.

    Args:
        channel: Counted from 1. If None, an RTTM may say which channel the talker is on.
        times: One range or several, such as `"0-20, 1:30-2:45"`.
        turns: An RTTM, a TextGrid, Audacity's labels or `diarize`'s JSON, which say who talks when.
        talker: Whose turns to take; it may be None if there is only one person. Without `turns`,
            it is a voice's number, as `diarize` gives it.
        recording: The RTTM's name for this recording, if that is not the file's name.
        voices: How many people it holds. 1 skips the search for them.
    """
    source, talker = with_voices(audio, voices), None if talker is None else str(talker)
    if turns is None and talker is not None:
        if not talker.isdecimal() or len(talker) > 3:
            raise EarwitnessError(
                f"{source}: its voices are numbered from 1, so choosing {talker!r} needs a file "
                "that says who talks when",
                option="turns",
            )
        source = replace(source, talker=str(int(talker)))
    if not isinstance(source, Source):
        if (channel, times, turns, recording) != (None,) * 4:
            raise AudioError(f"{source}: is an array; slice it to take a part", code="wrong_type")
        return source
    if channel is not None:
        source = replace(source, channel=channel)
    limits = [merge_spans(source.spans)] if source.spans else []
    choices = list(source.choices)
    if times is not None:
        limits.append(parse_ranges(times))
        choices.append(Choice(times=times))
    if turns is not None:
        labels = labels_for(source, turns, talker, recording)
        name, side = labels.find(talker, source.channel)
        # In a file of one channel, the sides of a call have been mixed or one has been taken out.
        mixed = side is None or len(next(decode(source)).samples) == 1
        source = source if mixed else replace(source, channel=side)
        limits.append(labels.alone(name, side, mixed=mixed))
        choices.append(Choice(turns=labels.path.name, sha256=labels.sha256, talker=name))
        source = replace(source, voices=voices or 1)
    elif recording is not None:
        raise EarwitnessError(
            f"{source.path}: naming a recording needs a file that says who talks when",
            option="turns",
        )
    spans = limits[0] if limits else ()
    for limit in limits[1:]:
        if not (spans := intersect(spans, limit)):
            where = f"{turns}: has no turn" if turns else f"{source}: has nothing"
            raise EarwitnessError(f"{where} within {times or source}", code="no_turns")
    return replace(source, spans=spans, choices=tuple(choices))


def with_voices(audio: Audio, voices: int | None) -> Source | Signal:
    """A recording that is known to hold so many people, or as it was if `voices` is None."""
    return as_audio(audio) if voices is None else replace(as_audio(audio), voices=voices)


def labels_for(
    source: Source, turns: PathLike, talker: str | None, recording: str | None
) -> Labels:
    """The turns of a recording, found by its file's name unless it came without one."""
    if recording is None and (source.data is None or source.path.suffix):
        recording = source.path.name
    return read_everybody(turns, talker, recording)
