"""Two recordings, heard without the audio that both of them contain."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, product
from typing import Any

from earwitness.audio.held import hold_channels, timeline
from earwitness.audio.source import Signal, Source, Spans, merge_spans
from earwitness.audio.spans import from_joined, subtract, total_length
from earwitness.base.errors import AudioError
from earwitness.model.listener import WITHOUT_SPEECH, Heard, Listener, choose
from earwitness.voices.common import find_common
from earwitness.voices.sketch import Sketch

type Channels = Sequence[Source | Signal]
type SideBySide = Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]]

_MOST = 0.75  # of a recording must be in an excerpt of it, for the two to count as one


@dataclass(frozen=True)
class Pair:
    """What there is to compare in two recordings.

    Attributes:
        shared: The times in each file that were set aside.
        identical: Whether the two are one recording, unless two of its voices were chosen.
        as_one: Whether each was therefore heard whole, as one voice.
    """

    heard: Sequence[list[Heard]]
    shared: tuple[Spans, Spans] = ((), ())
    identical: bool = False
    as_one: bool = False

    @staticmethod
    def of(
        listener: Listener,
        each: SideBySide,
        a: Source | Signal,
        b: Source | Signal,
        *,
        alone: bool = False,
    ) -> Pair:
        """`each` maps a function over the two sides, as `map` would.

        An excerpt of the other recording keeps its audio, and meets the rest of that recording.
        `alone` says that the two meet no third, so need no band but the one that they share.
        """
        sides, sketches = zip(*each(_open, [a, b]), strict=True)
        found = [find_common(*pair) for pair in product(*sketches)]
        common = [merge_spans(span for one in found for span in one.spans[i]) for i in (0, 1)]
        if not common[0]:
            if alone and all(listener.begins_wide(channel) for channel in chain(*sides)):
                heard = each(partial(listener.hear_channels, widest_only=True), sides)
                if len({one.summary.band for one in chain(*heard)}) == 1:
                    return Pair(heard)
            return Pair(each(listener.hear_channels, sides))
        inside = [sum(one.contained[i] for one in found) >= len(sides[i]) for i in (0, 1)]
        mostly = all(total_length(common[i]) >= _MOST * sketches[i][0].duration for i in (0, 1))
        if all(inside) or (any(inside) and mostly):
            if a.talker or b.talker:  # one of its voices is asked about, and not the recording
                one_voice = len({a.talker, b.talker} - {None}) == 1
                return Pair(each(listener.hear_channels, sides), identical=one_voice)
            whole = [[replace(channel, voices=1) for channel in side] for side in sides]
            return Pair(each(listener.hear_channels, whole), identical=True, as_one=True)
        first, second = (
            () if inside[i] else from_joined(common[i], timeline(audio))
            for i, audio in enumerate((a, b))
        )
        tasks = [(listener, sides[0], first), (listener, sides[1], second)]
        return Pair(each(lambda task: hear_without(*task), tasks), (first, second))


def _open(audio: Source | Signal) -> tuple[Channels, list[Sketch]]:
    channels = hold_channels(audio)
    return channels, [Sketch.read(channel) for channel in channels]


def hear_without(listener: Listener, channels: Channels, shared: Spans) -> list[Heard]:
    """A recording's voices, with these times of its file set aside.

    The voices are found in the whole of it, so that each keeps the number that `diarize` gives it.
    """
    if not shared:
        return listener.hear_channels(channels)
    voices = [
        replace(voice, turns=subtract(voice.turns, shared), alone=subtract(voice.alone, shared))
        for voice in choose(listener.diarizer.find(channels)[0], channels[0])
    ]
    try:
        return listener.hear_voices(channels, [voice for voice in voices if voice.turns])
    except AudioError as error:
        if error.code not in (*WITHOUT_SPEECH, "empty_audio"):
            raise
    raise AudioError(
        f"{channels[0]}: has too little speech apart from audio that the other recording has too",
        code="too_little_speech",
    )
