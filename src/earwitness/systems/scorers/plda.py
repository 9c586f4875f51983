"""PLDA for any system that turns a recording into one vector: as a scorer, or as a space."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from earwitness.base.errors import CorpusError
from earwitness.base.stored import Stored
from earwitness.base.types import Floats
from earwitness.features.analysis import Analysis
from earwitness.parallel.dataset import Addable, Dataset
from earwitness.stats.plda import Plda, PldaSettings, train_plda
from earwitness.systems.scorers.cosine import unit
from earwitness.systems.system import Scorer

_DOMINANT = 10.0


def labelled_vectors(
    data: Dataset[Analysis], embed: Callable[[Analysis], Floats | None]
) -> tuple[Floats, Sequence[str]]:
    """(recordings, dimensions) vectors and their speakers, less recordings that give no vector."""
    rows = data.map(lambda analysis: (embed(analysis), analysis.speaker))
    vectors = [vector for vector, _ in rows if vector is not None]
    if not vectors:
        raise CorpusError("the corpus has too little speech to learn how voices differ")
    return np.stack(vectors), [speaker for vector, speaker in rows if vector is not None]


class Discriminant(Stored, tag="discriminant"):
    """Centring, any whitening, unit length (Garcia-Romero and Espy-Wilson, 2011), then PLDA."""

    centre: Floats
    whitening: Floats | None
    plda: Plda

    @staticmethod
    def train(vectors: Floats, speakers: Sequence[str], settings: PldaSettings) -> Discriminant:
        centre = vectors.mean(axis=0)
        plda = train_plda(unit(vectors - centre), speakers, settings=settings)
        return Discriminant(centre, None, plda)

    @staticmethod
    def whitened(vectors: Floats, speakers: Sequence[str], settings: PldaSettings) -> Discriminant:
        """Whiten the variation within speakers first, for vectors whose columns are unalike.

        No direction is left with more than about ten times that variance: one such as the
        speaker's sex would set the length alone.
        """
        first = train_plda(vectors, speakers, settings=settings)
        whitening = first.transform / np.sqrt(1 + first.between / _DOMINANT)
        scaled = unit((vectors - first.mean) @ whitening)
        # Whitening W again would undo its shrinkage.
        plda = train_plda(scaled, speakers, settings=replace(settings, within_shrinkage=1.0))
        return Discriminant(first.mean, whitening, plda)

    def project(self, vectors: Floats) -> Floats:
        """(recordings, dimensions) vectors in the coordinates that PLDA scores."""
        rows = vectors - self.centre
        return self.plda.project(unit(rows if self.whitening is None else rows @ self.whitening))

    def weighted(self, vectors: Floats) -> Floats:
        """The same for cosine scoring: each direction counts by how much of it is the speaker."""
        return self.project(vectors) * np.sqrt(self.plda.between / (self.plda.between + 0.5))


class PldaScorer[SummaryT: Addable](Scorer[SummaryT, Floats, Floats]):
    """Speakers and probes are projected vectors, a row for each recording that holds evidence."""

    discriminant: Discriminant

    @abstractmethod
    def embed(self, summary: SummaryT) -> Floats | None:
        """A recording's vector, or None if it says nothing of the speaker."""

    def enrol(self, summaries: Sequence[SummaryT]) -> Floats:
        vectors = [vector for vector in map(self.embed, summaries) if vector is not None]
        return self.discriminant.project(np.reshape(vectors, (-1, len(self.discriminant.centre))))

    def probe(self, summary: SummaryT) -> Floats:
        return self.enrol([summary])

    def score(self, speakers: Sequence[Floats], probes: Sequence[Floats]) -> Floats:
        counts = np.array([len(rows) for rows in speakers])
        means = np.stack([rows.sum(axis=0) / max(len(rows), 1) for rows in speakers])
        tests = np.stack([rows.sum(axis=0) for rows in probes])
        scores = self.discriminant.plda.score(means, counts, tests)
        return np.where([len(rows) > 0 for rows in probes], scores, 0.0)
