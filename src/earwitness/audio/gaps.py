"""Silence where a recording has no packets, so that its times are those that a player shows."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

import av
from av.container import InputContainer

from earwitness.audio.source import check_duration
from earwitness.base.types import Seconds

# Containers that store times, with the longest jump that is a gap. In a broadcast stream a longer
# one is a change of clock, which players pass over.
_LONGEST_GAP = {
    **dict.fromkeys(("asf", "avi", "flv", "matroska", "mov", "ogg"), math.inf),
    **dict.fromkeys(("mpeg", "mpegts"), 10),
}
_JITTER: Seconds = 0.1  # Live recorders stamp packets by the clock on the wall.
_RESTART: Seconds = 1
_SILENT_SAMPLES = 1 << 15


def fill_gaps(
    name: object, container: InputContainer, stream: av.AudioStream, frames: Iterable[av.AudioFrame]
) -> Iterable[av.AudioFrame]:
    """The frames, with silence before any that the container puts later than its turn."""
    longest = _LONGEST_GAP.get(container.format.name.partition(",")[0])
    if longest is None:
        return frames
    start = float((stream.start_time or 0) * (stream.time_base or 0))
    return _filled(name, frames, start - (container.start_time or 0) / av.time_base, longest)


def _filled(
    name: object, frames: Iterable[av.AudioFrame], delay: Seconds, longest: Seconds
) -> Iterator[av.AudioFrame]:
    """`delay` is how long after the picture the sound begins."""
    due = math.nan
    for frame, following in pairwise(chain(frames, [None])):
        assert frame is not None
        if math.isnan(due):  # The first frame's own time is late by the codec's delay.
            due = (frame.time or 0) - delay
        length, late = frame.samples / frame.sample_rate, _late(frame, due)
        if late < -_RESTART or late > longest:
            due += late
        elif late > _JITTER and following is not None:
            # One stray time is no gap: the next frame must be late as well.
            late = late if following.pts is None else min(late, _late(following, due + length))
            if late > max(_JITTER, length):
                check_duration(name, late)
                count = round(late * frame.sample_rate)
                yield from silence(frame, count)
                due += count / frame.sample_rate
        yield frame
        due += length


def _late(frame: av.AudioFrame, due: Seconds) -> Seconds:
    return 0 if (time := frame.time) is None else time - due


def silence(like: av.AudioFrame | av.AudioCodecContext, count: int) -> Iterator[av.AudioFrame]:
    """Frames of `count` silent samples in all, in the form of a frame or of a decoder's output."""
    if like.format is None:  # a decoder that has not managed one packet
        return
    zero = b"\x80" if like.format.name.startswith("u8") else b"\0"
    for done in range(0, count, _SILENT_SAMPLES):
        frame = av.AudioFrame(like.format, like.layout, min(count - done, _SILENT_SAMPLES))
        frame.sample_rate = like.sample_rate
        for plane in frame.planes:
            plane.update(zero * plane.buffer_size)
        yield frame
