"""Deciding whether a recording's channels carry one talker, and which of them to listen to.

Waveforms cannot tell: a microphone pair in a room is poorly correlated although one person speaks,
and the sides of a call with echo are well correlated although two do. Loudness over time can. One
source keeps a steady level difference between channels, whatever the gain, polarity, delay or
codec, and with two sources the difference swings as they take turns.
"""

import numpy as np

from earwitness.base.errors import AudioError
from earwitness.base.types import Floats, Hertz, Mask, Seconds

FRAME: Seconds = 0.1
_FEWEST_FRAMES = 4  # Anything briefer is a click, not a talker.

# Ratios of power.
_ABOVE_NOISE = 4.0  # A sound stands 6 dB above its channel's noise,
_BELOW_PEAK = 1e-3  # and within 30 dB of the channel's peak.
_SILENT = 10**-4.5  # A channel 45 dB below the loudest is not in use.
_SURPRISE = 5.0  # A sound 7 dB above what the other channel predicts has another source.
_ECHO = 0.25  # Per frame: reverberation that takes a second to fall by 60 dB.

_MOST_SURPRISES = 0.02
_LEAST_CORRELATION = 0.6


def frame_powers(samples: Floats, rate: Hertz) -> Floats:
    """(channels, T) power, without DC, in each whole tenth of a second of (channels, N) samples."""
    size = round(FRAME * rate)
    count = samples.shape[1] // size
    frames = np.ascontiguousarray(samples[:, : count * size]).reshape(len(samples), count, size)
    return np.asarray(frames.var(axis=2), dtype=np.float64)


def choose_channel(powers: Floats, name: object) -> int:
    """The index of the loudest channel in use, given `frame_powers`, unless those in use differ."""
    if powers.shape[1] < _FEWEST_FRAMES:
        return int(powers.sum(axis=1).argmax())
    noise = np.quantile(powers, 0.05, axis=1, keepdims=True)
    peaks = np.sort(powers, axis=1)[:, [-_FEWEST_FRAMES]]
    sounding = powers > np.maximum(_ABOVE_NOISE * noise, _BELOW_PEAK * peaks)
    live = np.flatnonzero(sounding.sum(axis=1) >= _FEWEST_FRAMES)
    if not len(live):
        return int(powers.sum(axis=1).argmax())
    live = live[peaks[live, 0] > _SILENT * peaks[live].max()]
    main = int(live[powers[live].sum(axis=1).argmax()])
    for other in live[live != main]:
        if not _one_source(powers[[main, other]], sounding[[main, other]]):
            choices = "1 (left) or 2 (right)" if len(powers) == 2 else f"1 to {len(powers)}"
            raise AudioError(
                f"{name}: its channels carry different sound, perhaps different people; "
                f"choose channel {choices}",
                code="several_channels",
                option="channel",
            )
    return main


def _one_source(powers: Floats, sounding: Mask) -> bool:
    """Whether each of two channels' (2, T) powers is explained by the other's."""
    if _surprises(powers, sounding) or _surprises(powers[::-1], sounding[::-1]):
        return False
    # People who talk at once leave each other few pauses to be surprised in.
    return bool(np.corrcoef(np.sqrt(powers))[0, 1] >= _LEAST_CORRELATION)


def _surprises(powers: Floats, sounding: Mask) -> bool:
    """Whether the second channel is often far louder than the first one predicts."""
    first, second = powers
    # Where the second is lost in its noise the ratio overstates the gain, which is harmless.
    gain = np.median(second[sounding[0]] / first[sounding[0]])
    count = np.count_nonzero(sounding[1] & (second > _SURPRISE * gain * _smear(first)))
    return bool(count >= max(_FEWEST_FRAMES, _MOST_SURPRISES * np.count_nonzero(sounding[1])))


def _smear(powers: Floats) -> Floats:
    """Spread each frame's power to its neighbours, for delay, and then onward, for echo."""
    spread = np.concatenate([[1.0, 1.0], _ECHO ** np.arange(10)])
    return np.convolve(powers, spread)[1 : len(powers) + 1]
