"""The default prosody system: long-term traits of pitch, loudness and timing, compared by PLDA."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from earwitness.base.stored import Additive, Stored
from earwitness.base.types import Floats
from earwitness.features.analysis import Analysis
from earwitness.parallel.dataset import Dataset
from earwitness.stats.plda import PldaSettings, speaker_means
from earwitness.systems.default.traits import (
    Movement,
    PitchRange,
    Rhythm,
    Slopes,
    Tracks,
    Trait,
)
from earwitness.systems.scorers.plda import Backend, PldaScorer, labelled_vectors
from earwitness.systems.system import System, SystemSettings

_LEAST_VOICED = 20  # frames below which a recording says nothing
_OUTLYING = 3.5  # standard deviations at which a trait is clipped
_BRIEF = 0.35  # share of a long training recording's voiced frames below which one is left out
_ENOUGH = 30  # speakers that must remain if any is to be lost that way


class ProsodySummary(Additive):
    """The number of voiced frames, and each trait's sums."""

    voiced: int
    sums: tuple[Floats, ...]

    def describe(self, traits: Sequence[Trait]) -> Floats | None:
        """All traits in one vector, or None if there was next to no voice."""
        if self.voiced < _LEAST_VOICED:
            return None
        return np.concatenate([t.read(sums) for t, sums in zip(traits, self.sums, strict=True)])


class TraitScale(Stored):
    """Clips outlying traits, and measures each in its own deviation within speakers."""

    mean: Floats
    limits: Floats
    units: Floats

    @staticmethod
    def train(vectors: Floats, speakers: Sequence[str]) -> "TraitScale":
        mean, spread = vectors.mean(axis=0), vectors.std(axis=0)
        clipped = np.clip(vectors - mean, -_OUTLYING * spread, _OUTLYING * spread)
        means, _, residuals = speaker_means(clipped, speakers)
        within = np.sum(residuals**2, axis=0) / max(len(vectors) - len(means), 1)
        return TraitScale(mean, _OUTLYING * spread, np.sqrt(within + 0.01 * spread**2 + 1e-12))

    def apply(self, vectors: Floats) -> Floats:
        return np.clip(vectors - self.mean, -self.limits, self.limits) / self.units


class ProsodyScorer(PldaScorer[ProsodySummary]):
    traits: tuple[Trait, ...]
    scale: TraitScale

    def embed(self, summary: ProsodySummary) -> Floats | None:
        vector = summary.describe(self.traits)
        return None if vector is None else self.scale.apply(vector)


class ProsodySystem(System[ProsodySummary]):
    settings: "ProsodySettings"

    def compute(self, analysis: Analysis) -> ProsodySummary:
        tracks = Tracks.of(analysis)
        sums = tuple(trait.tally(tracks) for trait in self.settings.traits)
        return ProsodySummary(int(tracks.voiced.sum()), sums)

    def fit(self, data: Dataset[Analysis]) -> ProsodyScorer:
        traits = self.settings.traits

        def with_length(analysis: Analysis) -> Floats | None:
            vector = analysis[self].describe(traits)
            return None if vector is None else np.append(analysis[self].voiced, vector)

        rows, speakers = labelled_vectors(data, with_length)
        # Traits of brief recordings are mostly sampling noise, which would pass for the channel's.
        ample = rows[:, 0] >= _BRIEF * np.quantile(rows[:, 0], 0.9)
        if len(set(compress(speakers, ample))) >= min(len(set(speakers)), _ENOUGH):
            rows, speakers = rows[ample], list(compress(speakers, ample))
        scale = TraitScale.train(rows[:, 1:], speakers)
        backend = Backend.train(scale.apply(rows[:, 1:]), speakers, self.settings.plda)
        return ProsodyScorer(backend, traits, scale)


class ProsodySettings(SystemSettings):
    """Which traits to measure, and how to compare them."""

    traits: tuple[Trait, ...] = (
        PitchRange(),
        Movement(frames=4, coefficients=3, voiced=1.0),
        Movement(frames=14, coefficients=5, voiced=0.6),
        Slopes(),
        Rhythm(),
    )
    plda: PldaSettings = PldaSettings()

    def train(self, data: Dataset[Analysis]) -> ProsodySystem:
        return ProsodySystem(self)
