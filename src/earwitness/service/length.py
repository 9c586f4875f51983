"""How much sound uploads hold, found without analysing them or keeping their samples."""

from collections.abc import Iterable

import av

from earwitness.audio.container import open_parts
from earwitness.audio.decoder import decode
from earwitness.audio.source import Source
from earwitness.base.types import Seconds

# A second with more values than this, as of four channels at 48 kHz, counts for more than one.
_VALUES_A_SECOND = 192_000
# FFmpeg only guesses the length of other formats, and may guess far too high.
_STATED = ("flac", "matroska", "mov", "ogg")


def lasts_over(sources: Iterable[Source], limit: Seconds) -> bool:
    """Whether the files together pass the limit. Decoding stops as soon as they do."""
    total = 0.0
    for source in sources:
        for samples, rate, _ in decode(source):
            total += max(samples.shape[1] / rate, samples.size / _VALUES_A_SECOND)
            if total > limit:
                return True
    return False


def stated_length(sources: Iterable[Source]) -> Seconds:
    """What their headers admit to. It spares decoding an honest file that is far too long."""
    return sum(
        (container.duration or 0) / av.time_base
        for source in sources
        for container, _ in open_parts(source)
        if container.format.name.partition(",")[0] in _STATED
    )
