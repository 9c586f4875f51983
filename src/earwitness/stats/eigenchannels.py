"""Eigenchannels: the directions in which one speaker's supervectors differ between recordings.

After Burget, Matějka, Schwarz, Glembek and Černocký (2007).
"""

from collections.abc import Callable

import numpy as np

from earwitness.base.stored import Stored
from earwitness.base.types import Floats
from earwitness.stats.adaptation import Moments


class Eigenchannels(Stored, tag="eigenchannels"):
    """V, (rank, components · dimensions): orthogonal rows, each as long as its deviation."""

    directions: Floats

    def adapt(self, offsets: Floats, moments: Moments) -> Floats:
        """Move (models, components, dimensions) offsets m to the channel of some frames: m + Vx.

        Each model's channel factors are x = (I + Vᵀ N V)⁻¹ Vᵀ (F − N·m).
        """
        weighted = self.directions * np.repeat(moments.counts, offsets.shape[2])
        precision = np.eye(len(weighted)) + weighted @ self.directions.T
        flat = offsets.reshape(len(offsets), -1)
        evidence = self.directions @ moments.sums.ravel() - flat @ weighted.T
        factors = np.linalg.solve(precision, evidence.T).T.astype(np.float32)
        adapted: Floats = (flat + factors @ self.directions).reshape(offsets.shape)
        return adapted


def principal_directions(
    covariance_times: Callable[[Floats], Floats], *, dimensions: int, rank: int, passes: int = 3
) -> Floats:
    """Leading eigenvectors of a covariance too large to form, scaled by √eigenvalue.

    Subspace iteration with a Nyström finish (Halko, Martinsson and Tropp, 2011).
    `covariance_times(Q)` is Q·C for (rows, dimensions) Q: one pass over the data.
    """
    width = min(rank + rank // 4 + 8, dimensions)
    product = np.random.default_rng(0).standard_normal((width, dimensions), np.float32)
    for _ in range(passes):
        basis = _whiten(product, product)
        product = covariance_times(basis)
    factor = _whiten(product, basis)
    _, rotation = np.linalg.eigh((factor @ factor.T).astype(np.float64))
    directions: Floats = rotation.T[::-1][:rank].astype(np.float32) @ factor
    return directions


def _whiten(rows: Floats, partner: Floats) -> Floats:
    """(A·Bᵀ)^−½ · A, leaving out directions that the data do not span."""
    values, vectors = np.linalg.eigh((rows @ partner.T).astype(np.float64))
    kept = values > 1e-6 * values.max(initial=0)
    whitened: Floats = (vectors[:, kept] / np.sqrt(values[kept])).T.astype(np.float32) @ rows
    return whitened
