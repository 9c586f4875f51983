"""Sparse counts of n-grams.

An n-gram is one integer, its code, whose digits in base `symbols + 1` are its symbols, oldest
first. The extra digit, `symbols` itself, pads histories that would reach back past a break.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from earwitness.base.stored import Stored
from earwitness.base.types import Ints, Mask


class Ngrams(Stored, tag="ngrams"):
    """How often each n-gram occurred.

    Attributes:
        symbols: Size of the alphabet.
        order: n.
        codes: The n-grams that occurred, ascending, (types,).
        counts: (types,).
    """

    symbols: int
    order: int
    codes: Ints
    counts: Ints

    @classmethod
    def of(cls, sequence: Ints, breaks: Mask, *, symbols: int, order: int) -> Self:
        """Count the n-gram that ends at each symbol. None reaches back past a break.

        `breaks` marks the symbols that begin a new stretch.
        """
        places = np.arange(len(sequence))
        stretch_starts = np.maximum.accumulate(places * breaks)
        codes = np.zeros(len(sequence), np.int64)
        for lag in reversed(range(order)):
            digits = np.where(places - lag >= stretch_starts, np.roll(sequence, lag), symbols)
            codes = codes * (symbols + 1) + digits
        return cls(symbols, order, *_tally(codes, np.ones_like(codes)))

    def __add__(self, other: Ngrams) -> Ngrams:
        codes = np.concatenate([self.codes, other.codes])
        counts = np.concatenate([self.counts, other.counts])
        return Ngrams(self.symbols, self.order, *_tally(codes, counts))

    @property
    def total(self) -> int:
        return int(self.counts.sum())

    @property
    def base(self) -> int:
        return self.symbols + 1

    @cached_property
    def histories(self) -> Ngrams:
        """The counts without each n-gram's newest symbol."""
        return Ngrams(self.symbols, self.order - 1, *_tally(self.codes // self.base, self.counts))

    @cached_property
    def shortened(self) -> Ngrams:
        """The counts without each n-gram's oldest symbol."""
        return Ngrams(self.symbols, self.order - 1, *_tally(self.shorten(self.codes), self.counts))

    def shorten(self, codes: Ints) -> Ints:
        """Drop the oldest symbol from n-grams of this order."""
        shorter: Ints = codes % self.base ** (self.order - 1)
        return shorter

    def unpadded(self) -> Ngrams:
        """Only the n-grams that lie wholly inside a stretch."""
        return self.where(self.codes < self.symbols * self.base ** (self.order - 1))

    def where(self, keep: Mask) -> Ngrams:
        return replace(self, codes=self.codes[keep], counts=self.counts[keep])

    def count(self, codes: Ints) -> Ints:
        """How often each of these n-grams occurred, which may be never."""
        places, found = _find(self.codes, codes)
        counts = np.zeros(len(codes), self.counts.dtype)
        counts[found] = self.counts[places]
        return counts


def count_matrix(rows: Sequence[Ngrams], vocabulary: Ints) -> csr_array:
    """Counts of the ascending codes in `vocabulary`, ignoring others: (rows, vocabulary)."""
    row = np.repeat(np.arange(len(rows)), [len(each.codes) for each in rows])
    columns, found = _find(vocabulary, np.concatenate([each.codes for each in rows]))
    counts = np.concatenate([each.counts for each in rows], dtype=np.float64)
    return csr_array((counts[found], (row[found], columns)), shape=(len(rows), len(vocabulary)))


def _tally(codes: Ints, counts: Ints) -> tuple[Ints, Ints]:
    distinct, places = np.unique(codes, return_inverse=True)
    return distinct, np.bincount(places, counts).astype(np.int32)


def _find(vocabulary: Ints, codes: Ints) -> tuple[Ints, Mask]:
    """The places of those codes that the vocabulary has, and which codes they are."""
    places = np.searchsorted(vocabulary, codes)
    found = np.append(vocabulary, -1)[places] == codes
    return places[found], found
