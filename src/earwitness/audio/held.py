"""A recording that is read several times: decoded once if it is short, and cut by its own times."""

import math
from dataclasses import replace

import numpy as np

from earwitness.audio.decoder import decode
from earwitness.audio.reader import RATE, read_pieces
from earwitness.audio.source import Signal, Source, Spans, merge_spans
from earwitness.audio.spans import intersect, to_joined
from earwitness.base.errors import AudioError
from earwitness.base.types import Seconds

_HELD: Seconds = 600


def hold(audio: Source | Signal) -> Source | Signal:
    """The recording as 16 kHz samples in memory, or as it is if it lasts over ten minutes."""
    if isinstance(audio, Signal) and audio.rate == RATE and audio.samples.ndim == 1:
        return audio
    samples = next(read_pieces(audio, seconds=_HELD))
    if len(samples) == _HELD * RATE or not len(samples):
        return audio
    return Signal(samples, RATE, str(audio), audio.voices, audio.talker, timeline(audio))


def hold_channels(audio: Source | Signal) -> list[Source | Signal]:
    """`hold` the recording, or each of its channels if they carry different sound.

    A recording that is said to be of one person must have one sound.
    """
    try:
        return [hold(audio)]
    except AudioError as error:
        if error.code != "several_channels" or audio.voices == 1:
            raise
    if isinstance(audio, Signal):
        return [
            hold(replace(audio, samples=samples, name=f"{audio} (channel {index})"))
            for index, samples in enumerate(audio.by_channel, 1)
        ]
    count = len(next(decode(audio)).samples)
    channels: list[Source | Signal] = [replace(audio, channel=i + 1) for i in range(count)]
    return list(map(hold, channels)) if count <= 2 else channels


def timeline(audio: Source | Signal) -> Spans:
    """The times in its file that a recording's samples come from, joined end to end."""
    return merge_spans(audio.spans) or ((0.0, math.inf),)


def cut(audio: Source | Signal, spans: Spans) -> Source | Signal:
    """The part of a recording within these times of its file. Some of it must lie there."""
    spans = intersect(timeline(audio), spans)
    if isinstance(audio, Source):
        return replace(audio, spans=spans)
    samples = audio.by_channel
    ends = np.minimum(np.multiply(to_joined(spans, timeline(audio)), audio.rate), samples.shape[1])
    kept = np.hstack([samples[:, a:b] for a, b in np.rint(ends).astype(np.int64)])
    return replace(audio, samples=kept[0] if len(kept) == 1 else kept, spans=spans)
