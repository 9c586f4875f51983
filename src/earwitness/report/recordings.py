"""What a report shows of each recording: its form, its voices, and the times that were used."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from operator import add

from earwitness.audio.decoder import decode
from earwitness.audio.held import cut, hold_channels, timeline
from earwitness.audio.source import Signal, Source, Spans
from earwitness.audio.spans import intersect, subtract, total_length
from earwitness.base.errors import AudioError
from earwitness.base.types import Hertz, Seconds
from earwitness.case.comparison import Finding
from earwitness.case.exhibit import Exhibit
from earwitness.case.hearing import Hearing
from earwitness.engine import Engine
from earwitness.features.quality import Quality
from earwitness.report.delivery import DELIVERY, Delivery
from earwitness.voices.diarization import Voice

_STEPS = 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200  # seconds between ticks
_MOST_TICKS = 8


@dataclass(frozen=True)
class Speech:
    """A voice that was compared.

    Attributes:
        times: The stretches of the file that were given to the model, which drops the pauses.
        turns: The voice's turns within those.
    """

    times: Spans
    turns: Spans
    quality: Quality
    delivery: Delivery


@dataclass(frozen=True)
class Use:
    """How some comparisons heard a recording. Others may have set other audio aside.

    Attributes:
        against: The labels of the other side in those comparisons.
        as_one: As in `Hearing`.
        voices: All that were found, whether they were compared or not.
        speech: By the name of each voice that was compared.
    """

    against: list[str]
    set_aside: Spans
    as_one: bool
    voices: Sequence[Voice]
    speech: dict[str, Speech]

    def is_set_aside(self, voice: Voice) -> bool:
        """Whether most of what it says is in audio that the other side holds too."""
        return total_length(intersect(voice.turns, self.set_aside)) > voice.seconds / 2


@dataclass(frozen=True)
class Description:
    """What a report says of one recording and of the part that was chosen.

    Attributes:
        length: None if the file cannot be read beyond the part that was chosen.
        chosen: The times that the examiner chose, or the whole.
    """

    exhibit: Exhibit
    length: Seconds | None
    rate: Hertz
    channels: int
    chosen: Spans
    uses: list[Use]

    @property
    def window(self) -> tuple[Seconds, Seconds]:
        """What its timeline shows: the whole file, unless the chosen part would be lost in that."""
        start, end = self.chosen[0][0], self.chosen[-1][1]
        return (0, self.length) if self.length and end - start > self.length / 5 else (start, end)

    @property
    def ticks(self) -> range:
        start, end = self.window
        step = next(step for step in _STEPS if (end - start) / step <= _MOST_TICKS)
        return range(math.ceil(start / step) * step, math.floor(end) + 1, step)


def describe(engine: Engine, exhibit: Exhibit, findings: Sequence[Finding]) -> Description:
    hearings: dict[tuple[Spans, bool], tuple[Hearing, list[str]]] = {}
    for finding in findings:
        other = finding.known if exhibit in finding.questioned.exhibits else finding.questioned
        for hearing in finding.hearings:
            if hearing.exhibit is exhibit:
                key = hearing.set_aside, hearing.as_one
                hearings.setdefault(key, (hearing, []))[1].append(other.label)
    end, is_whole, rate, channels = _form(exhibit.audio)
    chosen = intersect(timeline(exhibit.audio), ((0, end),))
    uses = [_use(engine, hearing, against, chosen) for hearing, against in hearings.values()]
    return Description(exhibit, end if is_whole else None, rate, channels, chosen, uses)


def _form(audio: Source | Signal) -> tuple[Seconds, bool, Hertz, int]:
    """How far it can be read, whether that is all of it, its rate and its channels."""
    if isinstance(audio, Signal):
        channels, length = audio.by_channel.shape
        gaps = audio.spans[-1][0] - total_length(audio.spans[:-1]) if audio.spans else 0
        return gaps + length / audio.rate, not audio.spans, audio.rate, channels
    is_whole, last = False, next(decode(audio, start=timeline(audio)[0][0]))
    with suppress(AudioError):  # damage outside the chosen part did not stop the comparison
        for block in decode(audio, start=timeline(audio)[-1][0]):
            last = block
        is_whole = True
    channels, length = last.samples.shape
    return (last.offset + length) / last.rate, is_whole, last.rate, channels


def _use(engine: Engine, hearing: Hearing, against: list[str], chosen: Spans) -> Use:
    audio, aside = hearing.exhibit.audio, hearing.set_aside
    channels, voices = hold_channels(audio), hearing.voices
    if not (hearing.as_one or hearing.heard[0].whole):
        voices = engine.listener.diarizer.find(channels)[0] or voices
    front_end, speech = engine.extractor.front_end, {}
    for heard in hearing.heard:
        voice, summary = heard.voice, heard.summary
        times = subtract(chosen if heard.whole else voice.alone or voice.turns, aside)
        pieces = front_end.pieces(cut(channels[(voice.channel or 1) - 1], times))
        delivery = reduce(add, (front_end.analyse(each, "telephone")[DELIVERY] for each in pieces))
        drawn = intersect(times, voice.alone or voice.turns)
        speech[voice.name] = Speech(times, drawn, summary.quality[summary.band], delivery)
    return Use(against, aside, hearing.as_one, voices, speech)
