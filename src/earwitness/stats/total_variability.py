"""The total-variability model (Dehak and others, 2011): offsets are Tᵀw, with w ~ N(0, I).

The posterior mean of w is a recording's i-vector. Statistics come standardised, so Σ is I.
"""

from functools import cached_property

import numpy as np

from earwitness.base.stored import Additive, Stored
from earwitness.base.types import Floats, Ints

_BATCH = 16  # recordings whose (rank, rank) covariances are held at once


class FactorStatistics(Additive):
    """Sums over recordings. Symmetric matrices are packed as their upper triangles.

    Attributes:
        first: Σ w·Fᵀ, (rank, components · dimensions).
        second: Σ N_c·E[w·wᵀ] for each component, (components, packed).
        prior: Σ E[w·wᵀ], (packed,).
    """

    first: Floats
    second: Floats
    prior: Floats
    recordings: int


class TotalVariability(Stored):
    """T, (rank, components · dimensions). Counts are (recordings, components), and sums are
    (recordings, components · dimensions)."""

    matrix: Floats
    components: int

    def extract(self, counts: Floats, sums: Floats) -> Floats:
        """i-vectors w = L⁻¹·T·F, where L = I + Σ N_c·T_c·T_cᵀ: (recordings, rank)."""
        vectors: Floats = np.dot(sums, self.matrix.T)  # `@` keeps the GIL for a single row
        for rows in _batches(len(sums)):
            precisions = self._precisions(counts[rows])
            vectors[rows] = np.linalg.solve(precisions, vectors[rows, :, None])[..., 0]
        return vectors

    def statistics(self, counts: Floats, sums: Floats) -> FactorStatistics:
        """The E step."""
        upper = self._packing[0]
        vectors = sums @ self.matrix.T
        squares = np.empty((len(sums), len(upper)), np.float32)
        for rows in _batches(len(sums)):
            covariances = _invert(self._precisions(counts[rows]))
            vectors[rows] = (covariances @ vectors[rows, :, None])[..., 0]
            covariances += vectors[rows, :, None] * vectors[rows, None]
            squares[rows] = covariances.reshape(len(covariances), -1).take(upper, axis=1)
        return FactorStatistics(vectors.T @ sums, counts.T @ squares, squares.sum(0), len(sums))

    def estimate(self, statistics: FactorStatistics) -> TotalVariability:
        """The M step, then a rescaling that gives the training i-vectors their unit prior."""
        rank, square = len(self.matrix), self._packing[1]
        first = statistics.first.reshape(rank, self.components, -1)
        matrix = np.empty_like(first)
        for c, second in enumerate(statistics.second):
            matrix[:, c] = np.linalg.solve(second[square] + 1e-3 * np.eye(rank), first[:, c])
        spread = np.linalg.cholesky(statistics.prior[square] / statistics.recordings)
        return TotalVariability(spread.T.astype("f4") @ matrix.reshape(rank, -1), self.components)

    def _precisions(self, counts: Floats) -> Floats:
        precisions: Floats = (counts @ self._products).take(self._packing[1], axis=1)
        precisions += np.eye(len(self.matrix), dtype=np.float32)
        return precisions

    @cached_property
    def _products(self) -> Floats:
        """T_c·T_cᵀ: (components, packed)."""
        blocks = np.split(self.matrix, self.components, axis=1)
        return np.stack([(block @ block.T).take(self._packing[0]) for block in blocks])

    @cached_property
    def _packing(self) -> tuple[Ints, Ints]:
        """Where each packed entry lies in a square, and where each of a square's is packed."""
        rank = len(self.matrix)
        rows, columns = np.triu_indices(rank)
        square = np.empty((rank, rank), np.intp)
        square[rows, columns] = square[columns, rows] = np.arange(len(rows))
        return rows * rank + columns, square


def _invert(matrices: Floats) -> Floats:
    """Invert positive definite matrices by Schur complements, so that most work is products."""
    half = matrices.shape[1] // 2
    if half < 16:
        return np.linalg.inv(matrices)
    first, cross = _invert(matrices[:, :half, :half]), matrices[:, :half, half:]
    solved = first @ cross
    second = _invert(matrices[:, half:, half:] - cross.mT @ solved)
    corner = -solved @ second
    return np.block([[first - corner @ solved.mT, corner], [corner.mT, second]])


def _batches(count: int) -> list[slice]:
    return [slice(start, start + _BATCH) for start in range(0, count, _BATCH)]
