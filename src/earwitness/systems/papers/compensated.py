"""What Earwitness adds to the papers' systems: session compensation and score normalisation.

The units, the background and the speaker's model stay the paper's. Only the comparison changes.
"""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np

from earwitness.base.stored import Stored
from earwitness.base.types import Floats
from earwitness.features.analysis import Analysis
from earwitness.parallel.dataset import Addable, Dataset
from earwitness.stats.adaptation import Moments
from earwitness.stats.byte_matrix import ByteMatrix
from earwitness.stats.eigenchannels import principal_directions
from earwitness.stats.gaussian import Mixture
from earwitness.stats.ngrams import Ngrams
from earwitness.stats.plda import speaker_means
from earwitness.systems.papers.profiles import MixtureProfile, NgramProfile, Profile
from earwitness.systems.papers.segmental import SegmentalSystem
from earwitness.systems.papers.unit_counts import NgramSystem
from earwitness.systems.scorers.cosine import CosineScorer, Point, Projection, unit
from earwitness.systems.scorers.likelihood import LikelihoodSystem
from earwitness.systems.streams import Stream
from earwitness.systems.system import System, SystemSettings

_BLOCK, _BLOCKS = 128, 12  # runs of recordings, which keep a speaker's together, held in memory


class Comparison(Stored, tag="profile-comparison"):
    """How profiles are compared.

    Attributes:
        directions: How many directions are damped, of those in which one speaker's profiles
            differ. With 0, scores are only normalised.
        tolerance: A direction that has this share of their whole variance is halved.
        cohort: Speakers kept to normalise scores.
        closest: The share of them that a score is normalised by.
    """

    directions: int = 150
    tolerance: float = 0.03
    cohort: int = 200
    closest: float = 0.5


class Damping[SummaryT: Addable](Projection[SummaryT], tag="damped-profile"):
    """Centres a profile, and shrinks it in the directions in which sessions differ.

    Attributes:
        nuisance: U, such that p − UᵀU·p is the damped profile.
    """

    profile: Profile[SummaryT]
    centre: Floats
    nuisance: ByteMatrix

    def project(self, summaries: Sequence[SummaryT]) -> Floats:
        rows = unit(self.profile.of(summaries))
        for row in rows:
            if row.any():
                row -= self.centre
                row -= self.nuisance.combine(self.nuisance.times(row))
        return rows

    def parts(self, vectors: Floats) -> list[Floats]:
        return []


class ProfileScorer[SummaryT: Addable](CosineScorer[SummaryT], tag="profile-scorer"):
    """Normalised cosines of profiles. A side without units or syllables scores 0."""

    def score(self, speakers: Sequence[Point], probes: Sequence[Point]) -> Floats:
        enrolled, heard = ([each.vector.any() for each in side] for side in (speakers, probes))
        return np.where(np.outer(enrolled, heard), super().score(speakers, probes), 0.0)


class ProfileSystem[SummaryT: Addable](System[SummaryT]):
    """A system that compares recordings by their profiles."""

    comparison: Comparison

    @abstractmethod
    def profile(self, data: Dataset[Analysis]) -> Profile[SummaryT]:
        """The profile, given the recordings that the scorer learns from."""

    def fit(self, data: Dataset[Analysis]) -> ProfileScorer[SummaryT]:
        settings, damping = self.comparison, self._damping(data)
        plain = CosineScorer.train(
            damping, self, data, size=settings.cohort, share=settings.closest
        )
        return ProfileScorer(damping, plain.cohort, plain.closest)

    def _damping(self, data: Dataset[Analysis]) -> Damping[SummaryT]:
        profile = self.profile(data)

        def read(analyses: Iterator[Analysis]) -> tuple[tuple[str, ...], Floats]:
            speakers, summaries = zip(*((a.speaker, a[self]) for a in analyses), strict=True)
            return speakers, unit(profile.of(summaries))

        names, rows = zip(*data.groups(_BLOCK).sample(_BLOCKS).map(read), strict=True)
        means, _, residuals = speaker_means(np.vstack(rows), [n for own in names for n in own])
        residuals = residuals.astype(np.float32)
        directions = principal_directions(
            lambda basis: (basis @ residuals.T) @ residuals,
            dimensions=residuals.shape[1],
            rank=self.comparison.directions,
        )
        variances = np.sum(directions**2, axis=1, keepdims=True)
        nuisance = directions / np.sqrt(variances + self.comparison.tolerance * variances.sum())
        return Damping(profile, means.mean(axis=0, dtype=np.float32), ByteMatrix.of(nuisance))


class CompensatedMixture(ProfileSystem[Moments], tag="compensated-mixture"):
    """For the segmental, duration and prosody systems. A summary holds sums, and no frames."""

    stream: Stream
    background: Mixture
    relevance: float

    def compute(self, analysis: Analysis) -> Moments:
        vectors = analysis[self.stream]
        return Moments.of(self.background, vectors.values, vectors.classes)

    def profile(self, data: Dataset[Analysis]) -> MixtureProfile:
        weights = self.background.weights.reshape(self.background.groups, -1)
        return MixtureProfile(weights.astype(np.float32), self.relevance)


class CompensatedNgrams(ProfileSystem[Ngrams], tag="compensated-ngrams"):
    """For the idiolect and language model systems."""

    costly: ClassVar[bool] = False  # like the system that it wraps

    counter: NgramSystem

    def compute(self, analysis: Analysis) -> Ngrams:
        return analysis[self.counter]

    def profile(self, data: Dataset[Analysis]) -> NgramProfile:
        return NgramProfile.around(self.counter, self.counter.background(data))


class Compensated(SystemSettings):
    """Any of the papers' systems, with its models compared by their profiles."""

    published: SystemSettings
    comparison: Comparison = Comparison()

    def train(self, data: Dataset[Analysis]) -> ProfileSystem[Any]:
        match data.trained(self.published):
            case NgramSystem() as counter:
                return CompensatedNgrams(self.comparison, counter)
            case (LikelihoodSystem() as own) | SegmentalSystem(acoustic=own):
                return CompensatedMixture(
                    self.comparison, own.stream, own.background, own.relevance
                )
        raise TypeError(f"{type(self.published).__name__} makes no model that has a profile")
