"""Heteroscedastic linear discriminant analysis (Kumar and Andreou, 1998).

HLDA finds a square matrix A whose first rows give features with a diagonal Gaussian for each class,
and whose other rows give features with one Gaussian for all classes. Those are then dropped.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from earwitness.base.jit import kernel
from earwitness.base.stored import Additive
from earwitness.base.types import Floats, Ints

_RIDGE = 1e-6  # share of the mean variance, which keeps a constant feature from being singular


class Scatter(Additive):
    """Σ γ·[1, x]ᵀ[1, x] for each class: (classes, 1 + dimensions, 1 + dimensions)."""

    sums: Floats

    @staticmethod
    def of(vectors: Floats, owners: Ints, shares: Floats, *, classes: int) -> Scatter:
        """Accumulate vectors that each belong to a few classes: both (vectors, few)."""
        extended = np.column_stack([np.ones(len(vectors)), vectors])
        sums = np.zeros((classes, extended.shape[1], extended.shape[1]))
        _add_products(extended, owners.astype(np.int32), shares.astype(np.float64), sums)
        return Scatter(sums)


class Hlda:
    """The problem of keeping so many dimensions.

    Each class's covariance is smoothed with one vector's worth of the pooled covariance for each
    dimension, so that a class with few vectors cannot win by being flat.
    """

    def __init__(self, scatter: Scatter, kept: int) -> None:
        sums = scatter.sums[scatter.sums[:, 0, 0] > 0]
        counts, dimensions = sums[:, :1, :1], sums.shape[1] - 1
        self.kept = min(kept, dimensions)
        self.weights = counts.ravel() / counts.sum()
        total = _centred(sums.sum(axis=0, keepdims=True))[0] / counts.sum()
        ridge = _RIDGE * (np.trace(total) / dimensions + _RIDGE) * np.eye(dimensions)
        self.total = total + ridge
        self.pooled = _centred(sums).sum(axis=0) / counts.sum() + ridge
        self.within = (_centred(sums) + dimensions * self.pooled) / (counts + dimensions)

    def sweeps(self) -> Iterator[Floats]:
        """LDA's matrix, then the matrix after each round of Gales's (1999) row updates.

        Each raises ln|det A| − ½ Σ_c w_c Σ_kept ln(a W_c aᵀ) − ½ Σ_dropped ln(a Σ aᵀ).
        """
        whitening = np.linalg.inv(np.linalg.cholesky(self.pooled))
        matrix = np.linalg.eigh(whitening @ self.total @ whitening.T)[1].T[::-1] @ whitening
        while True:
            yield matrix.copy()
            for i, row in enumerate(matrix):
                if i < self.kept:
                    gram = np.tensordot(self.weights / (row @ self.within @ row), self.within, 1)
                else:
                    gram = self.total / (row @ self.total @ row)
                cofactors = np.linalg.inv(matrix)[:, i]
                direction = np.linalg.solve(gram, cofactors)
                matrix[i] = direction / np.sqrt(direction @ cofactors)

    def projection(self, sweeps: int = 40) -> Floats:
        """(dimensions, kept), to multiply row vectors by."""
        return next(islice(self.sweeps(), sweeps, None))[: self.kept].T


def _centred(sums: Floats) -> Floats:
    """Σ γ·(x − mean)ᵀ(x − mean) for each class."""
    centred: Floats = sums[:, 1:, 1:] - sums[:, 1:, :1] * sums[:, :1, 1:] / sums[:, :1, :1]
    return centred


@kernel
def _add_products(vectors: Floats, owners: Ints, shares: Floats, sums: Floats) -> None:
    for t in range(len(vectors)):
        vector = vectors[t]
        for k in range(owners.shape[1]):
            for i in range(len(vector)):
                row, scale = sums[owners[t, k], i], shares[t, k] * vector[i]
                for j in range(len(vector)):
                    row[j] += scale * vector[j]
