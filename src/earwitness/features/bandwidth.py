"""The highest frequency that carries speech, whatever a file's header says."""

import numpy as np
import scipy.fft

from earwitness.base.types import Floats, Hertz
from earwitness.features.analysis import Analysis, Step
from earwitness.features.spectrum import frame_view


class Bandwidth(Step[Hertz], tag="bandwidth"):
    """The top of the highest stretch of spectrum that rises and falls with the sound.

    Hiss above a telephone's band is steady, and a resampler's leakage is far too faint.

    Attributes:
        frames: Most loud frames that are looked at, and most quiet ones.
        step: Width of the bands that are judged.
        rise: dB by which a band must rise over its quiet level.
        depth: dB below the strongest band at which one no longer counts.
    """

    frames: int = 600
    step: Hertz = 125.0
    rise: float = 11.0
    depth: float = 60.0

    def compute(self, analysis: Analysis) -> Hertz:
        return self.measure(analysis.samples, analysis.rate)

    def measure(self, samples: Floats, rate: int) -> Hertz:
        frames = frame_view(samples, rate=rate, window=0.032)[::3]
        if not len(frames):
            return 0.0
        energy = np.einsum("tn,tn->t", frames, frames)
        order = np.argsort(energy)
        loud = energy[order] > 1e-3 * energy.max()
        # As many frames from the loud ones as from the rest, so long silences do not swamp them.
        parts = [part[:: len(part) // self.frames + 1] for part in (order[~loud], order[loud])]
        taper = np.blackman(frames.shape[1]).astype(np.float32)
        spectra = np.abs(scipy.fft.rfft(frames[np.concatenate(parts)] * taper)[:, 1:]) ** 2
        bands = spectra.reshape(len(spectra), round(rate / 2 / self.step), -1).sum(2)
        low, high = 10 * np.log10(np.quantile(bands, [0.2, 0.97], axis=0) + 1e-6)
        alive = (high > low + self.rise) & (high > high.max() - self.depth)
        stretches = np.flatnonzero(alive[2:] & alive[1:-1] & alive[:-2])
        return float(stretches[-1] + 3) * self.step if len(stretches) else 0.0
