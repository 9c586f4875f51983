"""How high and how fast someone speaks, in units that a person can read."""

import numpy as np

from earwitness.base.stored import Additive
from earwitness.base.types import Floats, Hertz
from earwitness.features.analysis import Analysis, Step
from earwitness.features.pitch import to_hertz
from earwitness.features.spectrum import FRAME_RATE
from earwitness.systems.default.traits import PITCH_BINS, PitchRange, Tracking


class Delivery(Additive):
    """Sums that add over pieces of a recording. Each reading is None if nothing was voiced."""

    pitch_counts: Floats
    syllables: int
    syllable_frames: int

    @property
    def median_pitch(self) -> Hertz | None:
        return float(to_hertz(self._semitones(0.5))[0]) if self.syllables else None

    @property
    def pitch_spread(self) -> float | None:
        """Semitones from the 10th percentile to the 90th."""
        return float(np.ptp(self._semitones(0.1, 0.9))) if self.syllables else None

    @property
    def syllable_rate(self) -> float | None:
        """Syllables a second, pauses left out."""
        return FRAME_RATE * self.syllables / self.syllable_frames if self.syllables else None

    def _semitones(self, *shares: float) -> Floats:
        return PITCH_BINS.quantiles(self.pitch_counts, shares).ravel()


class MeasureDelivery(Step[Delivery]):
    def compute(self, analysis: Analysis) -> Delivery:
        tracks = analysis[Tracking()]
        lengths = tracks.syllables
        return Delivery(PitchRange().tally(tracks), len(lengths), int(lengths.sum()))


DELIVERY = MeasureDelivery()
