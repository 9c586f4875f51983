"""The Gaussian kernel: diagonal mixtures, their likelihoods and their statistics.

One `Mixture` may hold several independent mixtures of one size, its groups: the states of an HMM,
or one mixture per unit class. Each frame then comes with the group that it belongs to.

Densities are float32 matrix products; statistics are added up in float64.
"""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numba import boolean
from numba.extending import intrinsic

from earwitness.base.jit import kernel
from earwitness.base.stored import Additive, Stored
from earwitness.base.types import Floats, Ints

BEAM = 7.0
"""A Gaussian this many nats below a frame's best (about 1 in 1,100) gets no share of it."""

UNUSED = -1e30
"""Log density of a component of weight zero."""

_BLOCK_CELLS = 1 << 18  # densities computed at once
_FLUSH = 8192  # frames added in float32 before their sums move to float64
_GATHER = 0x0102040810204080  # multiplies eight bytes of 0 or 1 into the bits of the top byte


class Statistics(Additive):
    """Sums over frames of each component's posterior γ, about the mixture's own means μ.

    Attributes:
        counts: Σ γ, (components,).
        sums: Σ γ·(x − μ), (components, dimensions).
        squares: Σ γ·(x − μ)², likewise, or without columns where not asked for.
        log_likelihood: Σ ln p(x).
    """

    counts: Floats
    sums: Floats
    squares: Floats
    log_likelihood: float


class Mixture(Stored, tag="mixture"):
    """Diagonal Gaussians. Component c is in group c // size, and a group's weights add up to 1.

    Attributes:
        weights: (components,). Zero marks a place that a group with little data leaves unused.
        means: (components, dimensions).
        variances: (components, dimensions).
    """

    weights: Floats
    means: Floats
    variances: Floats
    groups: int = 1

    @property
    def size(self) -> int:
        """Components in a group."""
        return len(self.weights) // self.groups

    @cached_property
    def deviations(self) -> Floats:
        return np.sqrt(self.variances)

    @cached_property
    def centre(self) -> Floats:
        """The origin of `expand`. Measuring from it keeps float32 precise."""
        centre: Floats = (self.weights @ self.means / self.groups).astype(np.float32)
        return centre

    @cached_property
    def projection(self) -> Floats:
        """(1 + 2·dimensions, components), such that `expand(x) @ projection` is ln w·N(x)."""
        means, precisions = self.means - self.centre, 1 / self.variances
        constant = np.sum(np.log(precisions / (2 * np.pi)) - means**2 * precisions, axis=1) / 2
        used = self.weights > 0
        constant = np.where(used, constant + np.log(np.where(used, self.weights, 1)), UNUSED)
        rows = np.vstack([constant, (means * precisions).T, -precisions.T / 2])
        return np.ascontiguousarray(rows, np.float32)

    @cached_property
    def _group_projections(self) -> Floats:
        by_group = self.projection.reshape(-1, self.groups, self.size)
        return np.ascontiguousarray(by_group.transpose(1, 2, 0))

    def expand(self, frames: Floats) -> Floats:
        """Each frame as [1, x, x²], measured from the centre: (frames, 1 + 2·dimensions)."""
        expanded = np.empty((len(frames), 1 + 2 * len(self.centre)), np.float32)
        _expand(np.ascontiguousarray(frames, np.float32), self.centre, expanded)
        return expanded

    def statistics(
        self,
        frames: Floats,
        groups: Ints | None = None,
        *,
        weights: Floats | None = None,
        squares: bool = True,
    ) -> Statistics:
        """Accumulate (frames, dimensions), each frame in its group and with its weight."""
        dimensions = len(self.centre)
        totals = np.zeros((len(self.weights), 1 + dimensions * (1 + squares)))
        recent, log_likelihood = np.zeros(totals.shape, np.float32), 0.0
        weights = np.ones(len(frames), np.float32) if weights is None else weights.astype("f4")
        for rows, first, expanded, densities in self._blocks(frames, groups):
            best = densities.max(axis=1)
            log_likelihood += _accumulate(densities, best, first, expanded, weights[rows], recent)
            if rows.stop % _FLUSH == 0 or rows.stop >= len(frames):
                totals += recent
                recent[:] = 0
        counts, means = totals[:, :1], self.means - self.centre
        raw = totals[:, 1 : 1 + dimensions]
        sums = raw - counts * means
        second = totals[:, 1 + dimensions :] - means * (raw + sums) if squares else sums[:, :0]
        return Statistics(counts[:, 0].copy(), sums, second, log_likelihood)

    def log_likelihood(self, frames: Floats) -> float:
        """Σ ln p(x) in a mixture of one group, without the cost of its statistics."""
        total = 0.0
        for _, _, _, densities in self._blocks(frames, None):
            best = densities.max(axis=1, keepdims=True)
            np.maximum(densities - best, -30, out=densities)  # denormal numbers are slow
            shares = np.exp(densities, out=densities) @ np.ones(self.size, np.float32)
            total += float(np.sum(best[:, 0] + np.log(shares), dtype=np.float64))
        return total

    def top(self, frames: Floats, groups: Ints | None = None, *, count: int) -> tuple[Ints, Floats]:
        """Each frame's best components, best first, and their ln w·N(x): both (frames, count)."""
        components = np.empty((len(frames), min(count, self.size)), np.int32)
        values = np.empty(components.shape, np.float32)
        for rows, first, _, densities in self._blocks(frames, groups):
            _select(densities, first, components[rows], values[rows])
        return components, values

    def posteriors(self, frames: Floats, *, sharpness: float) -> Floats:
        """Every component's share of each frame, (frames, components), in a mixture of one group.

        Densities are first raised to `sharpness`; below 1, that spreads a frame more widely.
        """
        shares: Floats = self.expand(frames) @ (self.projection * np.float32(sharpness))
        shares -= shares.max(axis=1, keepdims=True)
        np.exp(np.maximum(shares, -30, out=shares), out=shares)  # denormal numbers are slow
        shares /= shares.sum(axis=1, keepdims=True)
        return shares

    def _blocks(
        self, frames: Floats, groups: Ints | None
    ) -> Iterator[tuple[slice, Ints, Floats, Floats]]:
        """Yield rows, the first component of their groups, expanded frames and log densities."""
        step = min(_FLUSH, max(256, _BLOCK_CELLS >> (self.size - 1).bit_length()))
        groups = np.zeros(len(frames), np.int32) if groups is None else groups.astype(np.int32)
        buffer = np.empty((min(step, len(frames)), self.size), np.float32)
        for start in range(0, len(frames), step):
            rows = slice(start, start + step)
            expanded = self.expand(frames[rows])
            densities = buffer[: len(expanded)]
            if self.groups == 1:
                np.matmul(expanded, self.projection, out=densities)
            else:
                _group_densities(expanded, groups[rows], self._group_projections, densities)
            yield rows, groups[rows] * np.int32(self.size), expanded, densities


@kernel
def _expand(frames: Floats, centre: Floats, out: Floats) -> None:
    dimensions = len(centre)
    for t in range(len(frames)):
        out[t, 0] = 1
        linear, square = out[t, 1 : 1 + dimensions], out[t, 1 + dimensions :]
        for d in range(dimensions):
            value = frames[t, d] - centre[d]
            linear[d] = value
            square[d] = value * value


@kernel
def _group_densities(expanded: Floats, groups: Ints, projections: Floats, out: Floats) -> None:
    for t in range(len(expanded)):
        frame, projection = expanded[t], projections[groups[t]]
        for c in range(out.shape[1]):
            total = np.float32(0)
            for d in range(len(frame)):
                total += frame[d] * projection[c, d]
            out[t, c] = total


@kernel
def _accumulate(
    densities: Floats, best: Floats, first: Ints, expanded: Floats, weights: Floats, out: Floats
) -> float:
    """Add each frame to its few likely components, in place of a second matrix product."""
    size, log_likelihood = densities.shape[1], 0.0
    kept, shares = np.empty(size, np.uint32), np.empty(size, np.float32)
    flags = np.zeros(-(-size // 64) * 64, np.uint8)
    words = flags.view(np.uint64)
    for t in range(len(densities)):
        least, total = best[t] - np.float32(BEAM), np.float32(0)
        for c in range(size):
            flags[c] = densities[t, c] >= least
        count = _positions(words, kept)
        for i in range(count):
            shares[i] = math.exp(densities[t, kept[i]] - best[t])
            total += shares[i]
        log_likelihood += weights[t] * (best[t] + math.log(total))
        scale, group = weights[t] / total, np.uint64(first[t])
        for i in range(count):
            share, component = shares[i] * scale, group + kept[i]
            for d in range(out.shape[1]):
                out[component, d] += share * expanded[t, d]
    return log_likelihood


@intrinsic  # type: ignore[untyped-decorator]
def _trailing_zeros(_: Any, bits: Any) -> Any:
    """The place of an integer's lowest set bit, in one instruction."""

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], context.get_constant(boolean, False))

    return bits(bits), generate


@kernel
def _positions(words: Ints, out: Ints) -> int:
    """Write which bytes of the words are 1 rather than 0, 64 at a look, and return how many."""
    count = 0
    for block in range(len(words) // 8):
        bits = np.uint64(0)
        for i in range(8):
            bits |= words[8 * block + i] * np.uint64(_GATHER) >> np.uint64(56) << np.uint64(8 * i)
        while bits:
            out[count] = 64 * block + _trailing_zeros(bits)
            bits &= bits - np.uint64(1)
            count += 1
    return count


@kernel
def _select(densities: Floats, first: Ints, components: Ints, values: Floats) -> None:
    """A knock-out in three rounds of four. For each place, the winner's matches are replayed."""
    finalists = -(-densities.shape[1] // 64)
    leaves = np.full(64 * finalists, -np.inf, np.float32)
    low, middle, top = leaves[::4].copy(), leaves[::16].copy(), leaves[::64].copy()
    for t in range(len(densities)):
        for c in range(densities.shape[1]):
            leaves[c] = densities[t, c]
        for i in range(len(low)):
            low[i] = _match(leaves, i)
        for i in range(len(middle)):
            middle[i] = _match(low, i)
        for i in range(len(top)):
            top[i] = _match(middle, i)
        for place in range(components.shape[1]):
            i, best = 0, top[0]
            for other in range(1, finalists):
                i, best = (other, top[other]) if top[other] > best else (i, best)
            j = _winner(middle, i, best)
            k = _winner(low, j, best)
            c = _winner(leaves, k, best)
            components[t, place], values[t, place], leaves[c] = first[t] + c, best, -np.inf
            low[k] = _match(leaves, k)
            middle[j] = _match(low, j)
            top[i] = _match(middle, i)


@kernel
def _match(players: Floats, index: int) -> np.float32:
    """The best of four that lie a quarter of the array apart, so that many matches vectorise."""
    i, step = np.uint64(index), np.uint64(len(players) >> 2)
    j = i + step + step
    best: np.float32 = max(max(players[i], players[i + step]), max(players[j], players[j + step]))
    return best


@kernel
def _winner(players: Floats, index: int, best: np.float32) -> int:
    """The first of a match's four that has its best value."""
    i, step = np.uint64(index), np.uint64(len(players) >> 2)
    a, b, c = players[i] < best, players[i + step] < best, players[i + step + step] < best
    return int(index + (len(players) >> 2) * (a + (a & b) + (a & b & c)))
