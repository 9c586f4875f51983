"""Large matrices kept at a byte an entry, or half of one."""

from functools import cached_property

import numpy as np

from earwitness.base.jit import kernel
from earwitness.base.stored import Stored
from earwitness.base.types import Floats, Ints


class ByteMatrix(Stored, tag="byte-matrix"):
    """Each row as whole multiples of its own step.

    Rounding happens in training, so a model scores the same before and after it is saved.

    Attributes:
        packed: One level a byte, or two if there are more `columns` than that.
    """

    packed: Ints
    steps: Floats
    columns: int

    @staticmethod
    def of(matrix: Floats, *, coarse: bool = False) -> ByteMatrix:
        """Gaussian entries err by about 1%, or 20% if `coarse`. In a long product, that cancels."""
        columns = matrix.shape[1]
        coarse = coarse and columns > 1
        steps = np.abs(matrix).max(axis=1, keepdims=True, initial=1e-30) / (7 if coarse else 127)
        levels = np.rint(matrix / steps).astype(np.int8)
        if coarse:
            high, low = np.hsplit(np.pad(levels, ((0, 0), (0, columns % 2))), 2)
            levels = (high << 4) | (low & 15)
        return ByteMatrix(levels, steps.astype(np.float32), columns)

    @property
    def values(self) -> Floats:
        return self._levels * self.steps

    def times(self, vector: Floats) -> Floats:
        """`values @ vector`. The matrix is read as bytes, and reading it is most of the work."""
        return _times(self._levels, vector.astype(np.float32, copy=False)) * self.steps[:, 0]

    def combine(self, weights: Floats) -> Floats:
        """`weights @ values`, likewise."""
        return _combine(self._levels, (weights * self.steps[:, 0]).astype(np.float32))

    @cached_property
    def _levels(self) -> Ints:
        if self.packed.shape[1] == self.columns:
            return self.packed
        halves = self.packed >> 4, self.packed << 4 >> 4
        return np.ascontiguousarray(np.hstack(halves)[:, : self.columns])


@kernel
def _times(levels: Ints, vector: Floats) -> Floats:
    products = np.empty(len(levels), np.float32)
    for r in range(len(levels)):
        row, total = levels[r], np.float32(0)
        for i in range(len(vector)):
            total += np.float32(row[i]) * vector[i]
        products[r] = total
    return products


@kernel
def _combine(levels: Ints, weights: Floats) -> Floats:
    total = np.zeros(levels.shape[1], np.float32)
    for r in range(len(levels)):
        row, weight = levels[r], weights[r]
        for i in range(len(total)):
            total[i] += np.float32(row[i]) * weight
    return total
