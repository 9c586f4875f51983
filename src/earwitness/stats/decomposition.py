"""Temporal decomposition (Atal 1983): y(t) ≈ Σ_k a_k·φ_k(t).

A trajectory is explained as a succession of events, each a target vector a_k and a compact
interpolation function φ_k that overlaps its neighbours'.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from earwitness.base.jit import kernel
from earwitness.base.types import Floats, Ints

_REACH = 10  # frames on each side of a block's centre, and of an event's
_SPAN = 2 * _REACH + 1
_RANK = 5  # most singular vectors of a block
_LEAST_ENERGY = 0.005  # share of a block's energy below which a singular vector is noise
_CLOSEST = 3  # frames; functions nearer than this are one event
_REFINEMENTS = 3
_RIDGE = 1e-3
_CHUNK = 2048  # blocks decomposed at once


@dataclass(frozen=True)
class Events:
    """The events of a trajectory, in time order.

    Attributes:
        targets: a_k, (events, dimensions).
        functions: φ_k around its origin, between 0 and 1: (events, span).
        origins: The frame of each function's first value, which may be negative.
    """

    targets: Floats
    functions: Floats
    origins: Ints

    @property
    def centres(self) -> Floats:
        """Gravity centres, Σ t·φ_k(t) / Σ φ_k(t), in frames."""
        centres: Floats = self.origins + _gravity(self.functions)
        return centres

    def boundaries(self, frame_count: int) -> Ints:
        """Where each function overtakes the one before, with 0 and the end: (events + 1,)."""
        cuts, centres = np.zeros(len(self.origins) + 1, np.int64), self.centres
        _cross(self.functions, self.origins, np.round(centres).astype(np.int64), cuts)
        cuts[-1] = frame_count
        return cuts


def decompose(trajectory: Floats) -> Events:
    """Find the events of (frames, dimensions), of which there is at least one frame."""
    # A constant column makes the functions add up to about 1, even where the trajectory is near 0.
    level = np.sqrt(np.mean(np.square(trajectory, dtype=np.float64).sum(axis=1))) or 1.0
    padded = np.pad(trajectory / level, ((_REACH, _REACH), (0, 0)), mode="edge").astype(np.float64)
    padded = np.column_stack([padded, np.ones(len(padded))])
    blocks = sliding_window_view(padded, _SPAN, axis=0)
    chunks = [_compact(blocks[i : i + _CHUNK]) for i in range(0, len(blocks), _CHUNK)]
    candidates = np.concatenate(chunks)
    origins = _settled(candidates)
    functions = _refine(padded, candidates[origins], origins)
    centres = origins + _gravity(functions) - _REACH
    inside = (functions.max(axis=1) > 0) & (centres > -1) & (centres < len(trajectory))
    kept = np.flatnonzero(inside)[np.argsort(centres[inside], kind="stable")]
    targets = _targets(padded, functions, origins)[kept, :-1] * level
    return Events(targets, functions[kept], origins[kept] - _REACH)


def _compact(blocks: Floats) -> Floats:
    """Of the functions that each block's leading singular vectors span, the least spread in time.

    Takes (blocks, dimensions, span), and gives each function's main lobe: (blocks, span).
    """
    energies, directions = np.linalg.eigh(blocks @ blocks.transpose(0, 2, 1))
    weak = energies[:, -_RANK:] < _LEAST_ENERGY * energies.sum(axis=1, keepdims=True)
    gains = np.where(weak, 0, np.maximum(energies[:, -_RANK:], 1e-12) ** -0.5)
    basis = (directions[:, :, -_RANK:] * gains[:, None]).transpose(0, 2, 1) @ blocks
    spread = (basis * np.arange(-_REACH, _REACH + 1) ** 2) @ basis.transpose(0, 2, 1)
    spread += weak[:, None] * np.eye(weak.shape[1]) * _SPAN**2  # so that none is chosen
    functions = np.einsum("bi,bit->bt", np.linalg.eigh(spread)[1][:, :, 0], basis)
    peaks = np.abs(functions).argmax(axis=1, keepdims=True)
    functions /= np.take_along_axis(functions, peaks, axis=1)
    return _main_lobes(functions)


def _main_lobes(functions: Floats) -> Floats:
    """Each function, zero from where it stops being positive on either side of its peak."""
    lobes = np.cumsum(functions <= 0, axis=1)
    main = np.take_along_axis(lobes, functions.argmax(axis=1, keepdims=True), axis=1)
    return np.where((lobes == main) & (functions > 0), functions, 0)


def _gravity(functions: Floats) -> Floats:
    centres: Floats = functions @ np.arange(_SPAN) / np.maximum(functions.sum(axis=1), 1e-12)
    return centres


def _settled(candidates: Floats) -> Ints:
    """The blocks whose centre is just passing their function's. Those between repeat them."""
    lead = _gravity(candidates) - _REACH
    ahead = np.concatenate([[True], lead[:-1] > 1e-6, [False]])
    chosen: list[int] = []
    for block in np.flatnonzero(ahead[:-1] & ~ahead[1:]).tolist():
        if not chosen or block - chosen[-1] >= _CLOSEST:
            chosen.append(block)
    return np.array(chosen, np.int64)


def _refine(trajectory: Floats, functions: Floats, origins: Ints) -> Floats:
    """Alternate least squares for the targets and for each function."""
    for _ in range(_REFINEMENTS):
        _fit_functions(
            trajectory.copy(), _targets(trajectory, functions, origins), functions, origins
        )
        functions = _main_lobes(functions)
        functions /= np.maximum(functions.max(axis=1, keepdims=True), 1e-12)
    return functions


def _targets(trajectory: Floats, functions: Floats, origins: Ints) -> Floats:
    """A = (ΦΦᵀ + ridge)⁻¹·ΦY. Only neighbours overlap, so the system is banded."""
    from scipy.linalg import solveh_banded

    bands = np.zeros((min(_SPAN // _CLOSEST + 1, len(origins)), len(origins)))
    _overlaps(functions, origins, bands)
    bands[0] += _RIDGE
    blocks = sliding_window_view(trajectory, _SPAN, axis=0)[origins]
    sums = np.einsum("kdt,kt->kd", blocks, functions)
    return np.ascontiguousarray(solveh_banded(bands, sums, lower=True))


@kernel
def _overlaps(functions: Floats, origins: Ints, bands: Floats) -> None:
    for band in range(len(bands)):
        for k in range(len(origins) - band):
            shift = origins[k + band] - origins[k]
            for i in range(shift, _SPAN):
                bands[band, k] += functions[k, i] * functions[k + band, i - shift]


@kernel
def _fit_functions(residual: Floats, targets: Floats, functions: Floats, origins: Ints) -> None:
    """Set each function, in turn, to what best explains what the others leave, but at least 0."""
    for k in range(len(origins)):
        for i in range(_SPAN):
            for d in range(residual.shape[1]):
                residual[origins[k] + i, d] -= functions[k, i] * targets[k, d]
    for k in range(len(origins)):
        target = targets[k]
        for i in range(_SPAN):
            error, along, norm = residual[origins[k] + i], 0.0, 1e-12
            for d in range(len(target)):
                along += error[d] * target[d]
                norm += target[d] * target[d]
            change = max(along / norm, -functions[k, i])
            functions[k, i] += change
            for d in range(len(target)):
                error[d] -= change * target[d]


@kernel
def _cross(functions: Floats, origins: Ints, centres: Ints, cuts: Ints) -> None:
    """Cut between two centres so that each function has the most of its lead on its own side."""
    for k in range(1, len(origins)):
        first, lead, best, last_best = max(centres[k - 1], 0), 0.0, -np.inf, 0
        cuts[k] = last_best = first
        for t in range(first, centres[k]):
            old, new = t - origins[k - 1], t - origins[k]
            lead += functions[k - 1, old] if old < _SPAN else 0.0
            lead -= functions[k, new] if new >= 0 else 0.0
            if lead > best:
                cuts[k], best = t + 1, lead
            if lead == best:
                last_best = t + 1
        cuts[k] = (cuts[k] + last_best) // 2  # the middle of a gap that neither covers
