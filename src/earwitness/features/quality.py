"""How much a recording can tell: its seconds of speech, its noise and its true bandwidth."""

import numpy as np
import scipy.fft

from earwitness.base.stored import Stored
from earwitness.base.types import Hertz, Seconds
from earwitness.features.analysis import Analysis, Step
from earwitness.features.spectrum import FRAME_RATE, frame_view
from earwitness.features.speech import LEVEL, NOISE_FLOOR, SPEECH
from earwitness.features.voice import has_voice

_CLEANEST = 60.0  # dB; gated or digital silence would otherwise give any ratio at all
_PROBE_FRAMES = 600
_BAND_WIDTH: Hertz = 125.0
_LEAST_RISE, _GREATEST_DEPTH = 11.0, 60.0  # dB


class Quality(Stored):
    """Attributes:
    seconds: Of speech.
    snr: Level of the louder speech over the noise floor, in dB.
    bandwidth: Highest frequency that carries speech, whatever the file's header says.
    """

    seconds: Seconds
    snr: float
    bandwidth: Hertz

    def __add__(self, other: "Quality") -> "Quality":
        seconds = self.seconds + other.seconds
        share = other.seconds / seconds if seconds else 0.0
        return Quality(
            seconds,
            self.snr + share * (other.snr - self.snr),
            self.bandwidth + share * (other.bandwidth - self.bandwidth),
        )


class Bandwidth(Step[Hertz]):
    """The top of the highest stretch of spectrum that rises and falls with the sound.

    Hiss above a telephone's band is steady, and a resampler's leakage is far too faint.
    """

    def compute(self, analysis: Analysis) -> Hertz:
        frames = frame_view(analysis.samples, rate=analysis.rate, window=0.032)[::3]
        if not len(frames):
            return 0.0
        energy = np.einsum("tn,tn->t", frames, frames)
        order = np.argsort(energy)
        loud = energy[order] > 1e-3 * energy.max()
        # As many frames from the loud ones as from the rest, so long silences do not swamp them.
        parts = [part[:: len(part) // _PROBE_FRAMES + 1] for part in (order[~loud], order[loud])]
        taper = np.blackman(frames.shape[1]).astype(np.float32)
        spectra = np.abs(scipy.fft.rfft(frames[np.concatenate(parts)] * taper)[:, 1:]) ** 2
        bands = spectra.reshape(len(spectra), round(analysis.rate / 2 / _BAND_WIDTH), -1).sum(2)
        low, high = 10 * np.log10(np.quantile(bands, [0.2, 0.97], axis=0) + 1e-6)
        alive = (high > low + _LEAST_RISE) & (high > high.max() - _GREATEST_DEPTH)
        stretches = np.flatnonzero(alive[2:] & alive[1:-1] & alive[:-2])
        return float(stretches[-1] + 3) * _BAND_WIDTH if len(stretches) else 0.0


class Assessment(Step[Quality]):
    """A recording's `Quality`."""

    costly = True

    def compute(self, analysis: Analysis) -> Quality:
        if not has_voice(analysis):
            return Quality(0.0, 0.0, 0.0)
        speech = analysis[SPEECH]
        clearance = (analysis[LEVEL] - analysis[NOISE_FLOOR])[speech]
        snr = min(float(np.quantile(clearance, 0.75)), _CLEANEST)
        return Quality(int(speech.sum()) / FRAME_RATE, snr, analysis[BANDWIDTH])


BANDWIDTH, QUALITY = Bandwidth(), Assessment()
