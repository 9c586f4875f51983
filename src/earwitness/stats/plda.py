"""Two-covariance probabilistic linear discriminant analysis (Brümmer and de Villiers, 2010).

A speaker is a point drawn from N(mean, B), and each recording adds noise from N(0, W). In the
coordinates where W is the identity and B is diagonal, scoring is two matrix products.
"""

from collections.abc import Sequence

import numpy as np

from earwitness.base.errors import CorpusError
from earwitness.base.stored import Stored
from earwitness.base.types import Floats, Ints


class Plda(Stored, tag="plda"):
    """A trained model.

    Attributes:
        mean: (dimensions,).
        transform: (dimensions, rank), to coordinates where W is the identity.
        between: The diagonal of B in those coordinates, largest first, (rank,).
    """

    mean: Floats
    transform: Floats
    between: Floats

    def project(self, vectors: Floats) -> Floats:
        """(…, dimensions) vectors in the model's coordinates: (…, rank)."""
        return (vectors.astype(np.float64) - self.mean) @ self.transform

    def score(self, means: Floats, counts: Floats | Ints, tests: Floats) -> Floats:
        """Log-likelihood ratios, (speakers, tests), from projected vectors.

        A speaker is the mean e of n vectors. With P = (B⁻¹ + n)⁻¹, the ratio for a test t is
        N(t; n·P·e, P + 1) / N(t; 0, B + 1).
        """
        posterior = self.between / (1 + counts[:, None] * self.between)
        expected, same, other = counts[:, None] * posterior * means, 1 + posterior, 1 + self.between
        constant = np.sum(np.log(other / same) - expected**2 / same, axis=1, keepdims=True)
        quadratic = (1 / other - 1 / same) @ (tests**2).T
        scores: Floats = (expected / same) @ tests.T + (constant + quadratic) / 2
        return scores


class PldaSettings(Stored, tag="plda-settings"):
    """How far each covariance is drawn towards a sphere, from 0 to 1.

    Attributes:
        within_shrinkage: For W, in the vectors' own coordinates, which should be alike in scale.
        between_shrinkage: For B, in the coordinates where W is the identity. It keeps the
            directions in which the training speakers happened not to differ.
    """

    within_shrinkage: float = 0.4
    between_shrinkage: float = 0.3


def train_plda(vectors: Floats, speakers: Sequence[str], *, settings: PldaSettings) -> Plda:
    """Estimate B and W from (recordings, dimensions) by analysis of variance."""
    means, counts, residuals = speaker_means(vectors, speakers)
    mean = means.mean(axis=0)
    total = (means - mean).T @ (means - mean) / (len(means) - 1)
    within = residuals.T @ residuals / max(len(vectors) - len(means), 1)
    if not within.any():  # nobody was recorded twice
        within = total / 2
    whitening = _whitening(within, settings.within_shrinkage)
    between = total - within * np.mean(1 / counts)
    variances, rotation = np.linalg.eigh(whitening.T @ between @ whitening)
    variances = np.maximum(variances[::-1], 0)
    variances += settings.between_shrinkage * (variances.mean() - variances)
    return Plda(mean, whitening @ rotation[:, ::-1], variances)


def speaker_means(vectors: Floats, speakers: Sequence[str]) -> tuple[Floats, Ints, Floats]:
    """Each speaker's mean and number of vectors, and each vector less its speaker's mean."""
    _, owners, counts = np.unique(speakers, return_inverse=True, return_counts=True)
    if len(counts) < 2:
        raise CorpusError("comparing voices needs training recordings of at least two speakers")
    ordered = vectors[np.argsort(owners, kind="stable")].astype(np.float64)
    means = np.add.reduceat(ordered, np.cumsum(counts) - counts) / counts[:, None]
    return means, counts, vectors - means[owners]


def _whitening(covariance: Floats, shrinkage: float) -> Floats:
    values, axes = np.linalg.eigh(covariance)
    values += shrinkage * (values.mean() - values)
    whitening: Floats = axes / np.sqrt(np.maximum(values, 1e-8 * values.mean() + 1e-20))
    return whitening
