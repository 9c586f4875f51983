"""Long-term habits of pitch, loudness and timing, kept as sums that add over pieces of speech."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from earwitness.base.stored import Stored
from earwitness.base.types import Floats, Ints, Mask
from earwitness.features.analysis import Analysis, Step
from earwitness.features.cepstra import cosines
from earwitness.features.pitch import to_semitones
from earwitness.stats.tallies import Bins, moment_sums, read_moments
from earwitness.units.segmentation import Segmenter
from earwitness.units.syllables import ValleySyllables

PITCH_BINS = Bins(0.0, float(to_semitones(np.array(450.0))), 256)
_CHANGE_BINS = Bins(-5.0, 5.0, 64)
_LENGTH_BINS = Bins(0.0, 5.0, 24)
_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)


@dataclass(frozen=True)
class Tracks:
    """What traits are measured on.

    Attributes:
        voiced: Voiced frames in or near syllables, which leaves out hum and beeps, (frames,).
        pitch: Semitones, bridging the other frames, (frames,).
        energy: dB from the loud vowels, (frames,).
        syllables: The length of each in frames, (syllables,).
    """

    voiced: Mask
    pitch: Floats
    energy: Floats
    syllables: Ints

    def voiced_windows(self, frames: int, share: float = 1.0) -> Ints:
        """The first frame of each window that is voiced for at least a share of its length."""
        counts = np.concatenate([[0], np.cumsum(self.voiced)])
        return np.flatnonzero(counts[frames:] - counts[:-frames] >= share * frames)


class Tracking(Step[Tracks], tag="tracking"):
    syllables: Segmenter = ValleySyllables()
    margin: int = 30  # frames around a syllable where voicing counts, as noise hides soft speech
    depth: float = 25.0  # dB below the loud vowels at which the energy is mostly the channel's

    def compute(self, analysis: Analysis) -> Tracks:
        hertz, energy, syllables = analysis.pitch, analysis.energy, analysis[self.syllables]
        frames = np.arange(len(hertz))
        begun = np.searchsorted(syllables.starts - self.margin, frames, "right")
        ended = np.searchsorted(syllables.ends + self.margin, frames, "right")
        voiced = (hertz > 0) & (begun > ended)
        if not voiced.any():
            return Tracks(voiced, hertz, energy, syllables.durations)
        pitch = np.interp(frames, frames[voiced], to_semitones(hertz[voiced]))
        energy = np.maximum(energy - np.quantile(energy[voiced], 0.8), -self.depth)
        return Tracks(voiced, pitch, energy, syllables.durations)


class Trait(Stored, ABC):
    """A few numbers that describe one habit."""

    @abstractmethod
    def tally(self, tracks: Tracks) -> Floats:
        """Sums, which add over pieces of speech."""

    @abstractmethod
    def read(self, sums: Floats) -> Floats:
        """The description: a vector, finite even if nothing was tallied."""


class PitchRange(Trait, tag="pitch-range"):
    """The median pitch, and the logarithms of the distances between its quantiles."""

    def tally(self, tracks: Tracks) -> Floats:
        return PITCH_BINS.count([tracks.pitch[tracks.voiced]])

    def read(self, sums: Floats) -> Floats:
        quantiles = PITCH_BINS.quantiles(sums, (0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95))[0]
        return np.append(quantiles[3], np.log(np.diff(quantiles) + 0.1))


class Movement(Trait, tag="movement"):
    """How pitch and energy move, and move together, within a sliding window.

    The DCT coefficients of both are compressed, to tame tracking errors, and described by their
    moments. Quiet windows count less, since noise and echo shape them more than the speaker does.

    Attributes:
        frames: Length of the window.
        coefficients: For each of pitch and energy.
        voiced: Least share of a window that is voiced.
        trust: dB below the loud vowels at which a window counts a tenth as much.
    """

    frames: int
    coefficients: int
    voiced: float
    trust: float = 15.0

    def tally(self, tracks: Tracks) -> Floats:
        starts = tracks.voiced_windows(self.frames, self.voiced)
        if not len(starts):
            return moment_sums(np.empty((0, 2 * self.coefficients)), np.empty(0))
        transform = cosines(self.frames, self.coefficients) / self.frames
        pitch, energy = (
            sliding_window_view(track, self.frames)[starts] @ transform
            for track in (tracks.pitch - np.median(tracks.pitch[tracks.voiced]), tracks.energy)
        )
        # Coefficients shrink with their order and grow with the window, as a random walk's do.
        gain = np.arange(1, self.coefficients) / np.sqrt(self.frames)
        scaled = np.hstack([pitch * np.append(0.5, 40 * gain), energy * np.append(0.33, 6 * gain)])
        return moment_sums(np.arcsinh(scaled), np.minimum(10 ** (energy[:, 0] / self.trust), 1))

    def read(self, sums: Floats) -> Floats:
        return read_moments(sums)


class Slopes(Trait, tag="slopes"):
    """Quantiles of how far pitch and energy rise or fall over so many voiced frames."""

    lags: tuple[int, ...] = (1, 3, 6, 12)

    def tally(self, tracks: Tracks) -> Floats:
        changes = []
        for lag in self.lags:
            starts = tracks.voiced_windows(lag + 1)
            for track, unit in (tracks.pitch, 0.1 * lag), (tracks.energy, 0.5 * lag**0.5):
                changes.append(np.arcsinh((track[starts + lag] - track[starts]) / unit))
        return _CHANGE_BINS.count(changes)

    def read(self, sums: Floats) -> Floats:
        return _CHANGE_BINS.quantiles(sums, _QUANTILES).ravel()


class Rhythm(Trait, tag="rhythm"):
    """Quantiles of the log lengths of voiced runs, of the gaps between them, and of syllables."""

    def tally(self, tracks: Tracks) -> Floats:
        lengths = np.diff(np.flatnonzero(np.diff(tracks.voiced, prepend=False, append=False)))
        kinds = lengths[::2], lengths[1::2], tracks.syllables
        return _LENGTH_BINS.count([np.log(1.0 + each) for each in kinds])

    def read(self, sums: Floats) -> Floats:
        return _LENGTH_BINS.quantiles(sums, _QUANTILES).ravel()
