"""How much sound uploads hold, found without analysing them or keeping their samples."""

import os
import re
import wave
from collections.abc import Sequence
from contextlib import suppress

import av

from earwitness.audio.container import open_parts
from earwitness.audio.decoder import decode
from earwitness.audio.source import Source
from earwitness.base.types import Seconds

# A second with more values than this, as of four channels at 48 kHz, counts for more than one.
_VALUES_A_SECOND = 192_000
# FFmpeg only guesses the length of other formats, and may guess far too high.
_STATED = ("flac", "matroska", "mov", "ogg")
_SPHERE = re.compile(rb"NIST_1A(?=.*?sample_count -i (\d+))(?=.*?sample_rate -i ([1-9]\d*))", re.S)


def lasts_over(sources: Sequence[Source], limit: Seconds, *, ask_headers: bool = False) -> bool:
    """Whether the files together pass the limit. Decoding stops as soon as they do.

    `ask_headers` spares decoding up to a high limit where a file admits to being too long.
    """
    if sum(map(_sphere_length, sources)) > limit:
        return True
    if ask_headers and sum(map(_stated_length, sources)) > limit + 1:
        return True
    total = 0.0
    for source in sources:
        blocks = ((*block.samples.shape, block.rate) for block in decode(source))
        for channels, frames, rate in _plain_wav(source) or blocks:
            total += max(frames / rate, frames * channels / _VALUES_A_SECOND)
            if total > limit:
                return True
    return False


def _plain_wav(source: Source) -> list[tuple[int, int, int]]:
    """The channels, frames and rate of a WAV that is PCM to its end, which needs no decoding."""
    with (
        suppress(wave.Error, EOFError, RuntimeError),
        source.open() as file,
        wave.open(file) as wav,
    ):
        channels, width, rate, frames, *_ = wav.getparams()
        if rate and file.tell() + frames * channels * width == file.seek(0, os.SEEK_END):
            return [(channels, frames, rate)]
    return []


def _sphere_length(source: Source) -> Seconds:
    """Merely opening a compressed SPHERE file may expand all of it, so its header comes first."""
    match = _SPHERE.match(source.data or b"", 0, 4096)
    return float(match[1]) / float(match[2]) if match else 0


def _stated_length(source: Source) -> Seconds:
    return sum(
        (container.duration or 0) / av.time_base
        for container, _ in open_parts(source)
        if container.format.name.partition(",")[0] in _STATED
    )
