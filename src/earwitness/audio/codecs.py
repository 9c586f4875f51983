"""Passing a signal through a real lossy codec, in memory."""

import gc
import io
from dataclasses import dataclass

import av
import numpy as np
import soundfile
import soxr

from earwitness.base.types import Floats


@dataclass(frozen=True)
class Codec:
    """An encoder at one of these bit rates, and the share of simulated channels that use it."""

    name: str
    bit_rates: tuple[int, ...]
    share: float
    options: tuple[tuple[str, str], ...] = ()


_OPUS = (("application", "voip"), ("compression_level", "0"), ("frame_duration", "60"))
_MP3 = (("compression_level", "9"),)
TELEPHONE = (
    Codec("gsm", (13200,), 0.2),
    Codec("g723_1", (6300,), 0.07),
    Codec("g726", (16000, 24000), 0.08),
    Codec("pcm_mulaw", (64000,), 0.05),
    Codec("libmp3lame", (8000, 16000), 0.08, _MP3),
    Codec("libopus", (6000, 8000, 12000, 16000), 0.3, _OPUS),
)
WIDEBAND = (
    Codec("g722", (64000,), 0.1),
    Codec("libmp3lame", (24000, 32000), 0.15, _MP3),
    Codec("libopus", (14000, 24000), 0.15, _OPUS),
)


def transcode(samples: Floats, *, rate: int, codec: Codec, bit_rate: int) -> Floats:
    """Encode and decode samples within ±1. The codec's delay stays in; the length is kept."""
    if codec.name == "gsm":  # PyAV's FFmpeg only decodes it
        file = io.BytesIO()
        soundfile.write(file, samples, rate, "GSM610", format="WAV")
        file.seek(0)
        decoded: Floats = soundfile.read(file, len(samples), dtype="float32")[0]
        return decoded
    decoded = _through_ffmpeg(samples, rate, codec, bit_rate)
    gc.collect(0)  # an encoder leaves a cycle of a few objects that holds all of its audio
    return decoded


def _through_ffmpeg(samples: Floats, rate: int, codec: Codec, bit_rate: int) -> Floats:
    encoder = av.AudioCodecContext.create(codec.name, "w")
    assert isinstance(encoder, av.AudioCodecContext)
    encoder.sample_rate, encoder.layout, encoder.bit_rate = rate, "mono", bit_rate
    encoder.format = "s16p" if codec.name == "libmp3lame" else "s16"
    encoder.options = dict(codec.options)
    whole = np.clip(samples * 32768, -32768, 32767).astype(np.int16)
    frame = av.AudioFrame.from_ndarray(whole[None], format="s16", layout="mono")
    frame.sample_rate = rate
    packets = [*encoder.encode(frame), *encoder.encode(None)]

    decoder = av.AudioCodecContext.create(encoder.codec.canonical_name, "r")
    assert isinstance(decoder, av.AudioCodecContext)
    decoder.sample_rate, decoder.layout = rate, "mono"
    if codec.name == "g726":  # its packets do not say how many bits a sample they hold
        decoder.options = {"bits_per_coded_sample": str(bit_rate // rate)}
    frames = [frame for packet in packets for frame in decoder.decode(packet)]
    decoded = np.concatenate([frame.to_ndarray()[0] for frame in frames])
    if decoded.dtype == np.int16:
        decoded = decoded / np.float32(32768)
    decoded = soxr.resample(decoded, frames[0].sample_rate, rate, "LQ")[: len(samples)]
    return np.pad(decoded, (0, len(samples) - len(decoded)))
