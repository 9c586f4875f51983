"""The default prosody system: long-term traits of pitch, loudness and timing, compared by PLDA."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from earwitness.base.stored import Additive, Stored
from earwitness.base.types import Floats
from earwitness.features.analysis import Analysis
from earwitness.parallel.dataset import Dataset
from earwitness.stats.plda import PldaSettings, speaker_means
from earwitness.systems.default.traits import Movement, PitchRange, Rhythm, Slopes, Tracking, Trait
from earwitness.systems.scorers.plda import Discriminant, PldaScorer, labelled_vectors
from earwitness.systems.system import System, SystemSettings

_OUTLYING = 3.5  # standard deviations at which a trait is clipped
_BRIEF = 0.35  # share of a long training recording's voiced frames below which one is left out
_ENOUGH = 30  # speakers that must remain if any is to be lost that way


class ProsodySummary(Additive, tag="prosody-summary"):
    """The number of voiced frames, and each trait's sums."""

    voiced: int
    sums: tuple[Floats, ...]

    def describe(self, traits: Sequence[Trait], least_voiced: int) -> Floats | None:
        """All traits in one vector, or None if there was next to no voice."""
        if self.voiced < least_voiced:
            return None
        return np.concatenate([t.read(sums) for t, sums in zip(traits, self.sums, strict=True)])


class TraitScale(Stored, tag="trait-scale"):
    """Clips outlying traits, and measures each in its own deviation within speakers."""

    mean: Floats
    limits: Floats
    units: Floats

    @staticmethod
    def train(vectors: Floats, speakers: Sequence[str]) -> TraitScale:
        mean, spread = vectors.mean(axis=0), vectors.std(axis=0)
        clipped = np.clip(vectors - mean, -_OUTLYING * spread, _OUTLYING * spread)
        means, _, residuals = speaker_means(clipped, speakers)
        within = np.sum(residuals**2, axis=0) / max(len(vectors) - len(means), 1)
        return TraitScale(mean, _OUTLYING * spread, np.sqrt(within + 0.01 * spread**2 + 1e-12))

    def apply(self, vectors: Floats) -> Floats:
        return np.clip(vectors - self.mean, -self.limits, self.limits) / self.units


class ProsodyScorer(PldaScorer[ProsodySummary], tag="prosody-scorer"):
    traits: tuple[Trait, ...]
    scale: TraitScale
    least_voiced: int

    def embed(self, summary: ProsodySummary) -> Floats | None:
        vector = summary.describe(self.traits, self.least_voiced)
        return None if vector is None else self.scale.apply(vector)


class ProsodySystem(System[ProsodySummary], tag="prosody-system"):
    settings: ProsodySettings

    def compute(self, analysis: Analysis) -> ProsodySummary:
        tracks = analysis[self.settings.tracking]
        sums = tuple(trait.tally(tracks) for trait in self.settings.traits)
        return ProsodySummary(int(tracks.voiced.sum()), sums)

    def fit(self, data: Dataset[Analysis]) -> ProsodyScorer:
        traits, least_voiced = self.settings.traits, self.settings.least_voiced

        def with_length(analysis: Analysis) -> Floats | None:
            vector = analysis[self].describe(traits, least_voiced)
            return None if vector is None else np.append(analysis[self].voiced, vector)

        rows, speakers = labelled_vectors(data, with_length)
        # Traits of brief recordings are mostly sampling noise, which would pass for the channel's.
        ample = rows[:, 0] >= _BRIEF * np.quantile(rows[:, 0], 0.9)
        if len(set(compress(speakers, ample))) >= min(len(set(speakers)), _ENOUGH):
            rows, speakers = rows[ample], list(compress(speakers, ample))
        scale = TraitScale.train(rows[:, 1:], speakers)
        discriminant = Discriminant.whitened(scale.apply(rows[:, 1:]), speakers, self.settings.plda)
        return ProsodyScorer(discriminant, traits, scale, least_voiced)


class ProsodySettings(SystemSettings, tag="prosody-settings"):
    """Which traits to measure, and how to compare them."""

    traits: tuple[Trait, ...] = (
        PitchRange(),
        Movement(frames=4, coefficients=3, voiced=1.0),
        Movement(frames=14, coefficients=5, voiced=0.6),
        Slopes(),
        Rhythm(),
    )
    plda: PldaSettings = PldaSettings()
    tracking: Tracking = Tracking()
    least_voiced: int = 20  # frames below which a recording says nothing

    def train(self, data: Dataset[Analysis]) -> ProsodySystem:
        return ProsodySystem(self)
