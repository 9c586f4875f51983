"""Each syllable's pitch and energy as a few coefficients: Kockmann's section 3.2."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from earwitness.base.types import Floats
from earwitness.features.analysis import Analysis
from earwitness.features.cepstra import cosines, deltas
from earwitness.features.pitch import to_semitones
from earwitness.systems.streams import Stream, Vectors
from earwitness.units.segmentation import Segmenter

type Curve = Literal["polynomial", "dct"]

COEFFICIENTS = 6
POINTS = 32
"""Length of a syllable after time normalisation."""


@lru_cache(maxsize=2)
def basis(curve: Curve) -> Floats:
    """(POINTS, COEFFICIENTS): cosines, or powers of a time that runs from −1 to 1."""
    if curve == "dct":
        return cosines(POINTS, COEFFICIENTS)
    return np.vander(np.linspace(-1, 1, POINTS), COEFFICIENTS, increasing=True)


def fit_curves(values: Floats, curve: Curve) -> Floats:
    """Least-squares coefficients, (syllables, COEFFICIENTS), of (syllables, POINTS) values."""
    return values @ np.linalg.pinv(basis(curve)).T


@dataclass(frozen=True)
class Normalised:
    """Syllables from their first voiced frame to their last, resampled to one length.

    Attributes:
        frames: Where each point lies, in frames, (syllables, POINTS).
        pitch: In semitones, bridging unvoiced frames, (syllables, POINTS).
        energy: In dB, (syllables, POINTS).
        durations: Frames in the whole syllable, (syllables,).
    """

    frames: Floats
    pitch: Floats
    energy: Floats
    durations: Floats


def normalise_time(analysis: Analysis, segmenter: Segmenter) -> Normalised:
    """Resample every syllable that has a voiced frame for each coefficient."""
    syllables, hertz, energy = analysis[segmenter], analysis.pitch, analysis.energy
    voiced = np.flatnonzero(hertz)
    first, after = np.searchsorted(voiced, [syllables.starts, syllables.ends])
    kept = after - first >= COEFFICIENTS
    durations = syllables.durations[kept].astype(np.float64)
    frames = np.linspace(voiced[first[kept]], voiced[after[kept] - 1], POINTS, axis=1)
    if not kept.any():
        return Normalised(frames, frames, frames, durations)
    pitch = np.interp(frames, voiced, to_semitones(hertz[voiced]))
    return Normalised(frames, pitch, np.interp(frames, np.arange(len(energy)), energy), durations)


class Contours(Stream, tag="contours"):
    """A vector a syllable: coefficients of pitch, of energy, the log duration, then the deltas."""

    syllables: Segmenter
    curve: Curve = "dct"
    duration: bool = True
    deltas: bool = False

    def compute(self, analysis: Analysis) -> Vectors:
        syllables = normalise_time(analysis, self.syllables)
        columns = [fit_curves(values, self.curve) for values in (syllables.pitch, syllables.energy)]
        if self.duration:
            columns.append(np.log(syllables.durations)[:, None])
        values = np.hstack(columns, dtype=np.float32)
        return Vectors(np.hstack([values, deltas(values)]) if self.deltas else values)
