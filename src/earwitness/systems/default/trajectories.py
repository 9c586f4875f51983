"""Cepstra with their movement over several spans of time."""

import numpy as np

from earwitness.base.types import Floats, Ints
from earwitness.features.analysis import Analysis, Spectrogram, Step
from earwitness.features.cepstra import cepstra, normalise
from earwitness.features.pitch import to_semitones
from earwitness.features.spectrum import Filterbank, filter_outputs
from earwitness.systems.streams import Stream, Vectors


class MaskedFilterbank(Step[Floats], tag="masked-filterbank"):
    """Log filter outputs, (frames, filters), over a floor that follows the recording's speech.

    What lies far below the speech is noise in one recording and silence in another. Adding a
    share, `mask`, of each filter's mean output in speech makes the two alike.
    """

    bank: Filterbank
    mask: float

    def compute(self, analysis: Analysis) -> Floats:
        power, speech = analysis[Spectrogram(self.bank.framing)], analysis.speech
        outputs = filter_outputs(power, rate=analysis.rate, bank=self.bank)
        outputs += np.where(speech, np.float32(self.mask / (speech.sum() or 1)), 0) @ outputs
        np.log(outputs, out=outputs)
        return outputs


class Trajectories(Stream, tag="trajectories"):
    """c0 … c_count of each audible frame, less their mean, with slopes and curvatures.

    Columns are in order of the cepstrum that they come from: the spectrum's broad shape first.

    Attributes:
        spans: For each, the reach in frames to either side, then how many of the lowest cepstra
            give a slope, x[t+k] − x[t−k], and how many a curvature, x[t+k] + x[t−k] − 2x[t].
        pitch: Whether the pitch, its slope and the voicing follow as three last columns.
        standardise: Whether every column gets zero mean and unit variance within the recording.
        usual_pitch: In semitones: the origin of that column, and its value if nothing is voiced.
    """

    filters: MaskedFilterbank
    count: int
    spans: tuple[tuple[int, int, int], ...]
    pitch: bool = False
    standardise: bool = False
    usual_pitch: float = 15.0

    @property
    def orders(self) -> Ints:
        """The cepstrum behind each column before they are sorted."""
        sizes = [self.count + 1, *(size for _, *both in self.spans for size in both)]
        return np.concatenate([np.arange(size) for size in sizes])

    def compute(self, analysis: Analysis) -> Vectors:
        every = cepstra(analysis[self.filters], count=self.count)
        frames = np.flatnonzero(analysis.audible)
        columns = [now := every[frames]]
        for reach, slopes, curvatures in self.spans:
            before, after = (every.take(frames + k, axis=0, mode="clip") for k in (-reach, reach))
            columns += [(after - before)[:, :slopes], (after + before - 2 * now)[:, :curvatures]]
        if self.pitch:
            columns.append(_melody(analysis.pitch, frames, self.usual_pitch))
        values = np.hstack(columns)
        centred = values.shape[1] if self.standardise else now.shape[1]
        normalise(values, np.ones(len(values), bool), centred, self.standardise)
        orders = np.append(self.orders, [self.count] * (3 * self.pitch))
        return Vectors(values.take(np.argsort(orders, kind="stable"), axis=1))


def _melody(hertz: Floats, frames: Ints, usual: float) -> Floats:
    """Semitones, bridging unvoiced frames; their slope, softly limited; and 1 where voiced."""
    voiced, pitch = np.flatnonzero(hertz), np.full(len(hertz), usual)
    if len(voiced):
        pitch = np.interp(np.arange(len(hertz)), voiced, to_semitones(hertz[voiced]))
    rise = pitch.take(frames + 2, mode="clip") - pitch.take(frames - 2, mode="clip")
    columns = (pitch[frames] - usual) / 12, np.tanh(0.6 * rise), hertz[frames] > 0
    return np.stack(columns, axis=1, dtype=np.float32)
