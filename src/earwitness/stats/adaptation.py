"""MAP adaptation of a mixture's means, and likelihood ratios of adapted mixtures against it.

An adapted mixture is held as its offsets: (μ̂ − μ) / σ for each component and dimension.
"""

from typing import Self

import numpy as np

from earwitness.base.jit import kernel
from earwitness.base.stored import Additive, Stored
from earwitness.base.types import Floats, Ints
from earwitness.stats.gaussian import Mixture

_BLOCK_CELLS = 1 << 20  # frames × selected components × models, scored at once


class Moments(Additive, tag="moments"):
    """All that mean adaptation needs to know of some frames.

    Attributes:
        counts: N = Σ γ, (components,).
        sums: F = Σ γ·(x − μ) / σ, (components, dimensions).
    """

    counts: Floats
    sums: Floats

    @classmethod
    def of(cls, mixture: Mixture, frames: Floats, groups: Ints | None = None) -> Self:
        statistics = mixture.statistics(frames, groups, squares=False)
        sums = statistics.sums / mixture.deviations
        return cls(statistics.counts.astype(np.float32), sums.astype(np.float32))


class Selection(Stored, tag="selected-frames"):
    """Frames, each with the background's best few components for it.

    Attributes:
        frames: (frames, dimensions).
        components: (frames, top).
        log_posteriors: (frames, top), normalised over the selected components.
    """

    frames: Floats
    components: Ints
    log_posteriors: Floats

    @classmethod
    def of(cls, mixture: Mixture, frames: Floats, groups: Ints | None = None, *, top: int) -> Self:
        components, values = mixture.top(frames, groups, count=top)
        values -= values[:, :1]
        values -= np.log(np.exp(values).sum(axis=1, keepdims=True))
        return cls(np.ascontiguousarray(frames, np.float32), components, values)

    def __add__(self, other: Selection) -> Selection:
        return Selection(
            np.concatenate([self.frames, other.frames]),
            np.concatenate([self.components, other.components]),
            np.concatenate([self.log_posteriors, other.log_posteriors]),
        )


def map_offsets(moments: Moments, relevance: float) -> Floats:
    """MAP means (Reynolds, Quatieri and Dunn, 2000) as offsets F / (N + r).

    A component that saw no frames keeps the background's mean.
    """
    offsets: Floats = moments.sums / (moments.counts[:, None] + np.float32(relevance))
    return offsets


def stack_models(offsets: Floats) -> Floats:
    """Lay out (models, components, dimensions) offsets δ for `log_likelihood_ratios`.

    Returns (components, dimensions + 1, models), the last row being −½|δ|².
    """
    constants = -0.5 * np.einsum("mcd,mcd->mc", offsets, offsets)[..., None]
    return np.ascontiguousarray(np.concatenate([offsets, constants], 2).transpose(1, 2, 0), "f4")


def log_likelihood_ratios(background: Mixture, selection: Selection, models: Floats) -> Floats:
    """Σ ln p(x | model) − ln p(x | background) over each group's frames: (groups, models).

    Both likelihoods use a frame's selected components only. With z = (x − μ) / σ, their ratio
    is Σ_c γ_c · exp(δ_c·z − ½|δ_c|²). `models` comes from `stack_models`.
    """
    count, top = selection.components.shape
    totals = np.zeros((background.groups, models.shape[2]))
    means, scales = background.means.astype("f4"), (1 / background.deviations).astype("f4")
    step = max(1024, _BLOCK_CELLS // (top * models.shape[2]))
    for start in range(0, count, step):
        rows = slice(start, start + step)
        components = selection.components[rows]
        terms: Floats = np.empty((components.size, models.shape[2]), np.float32)
        order = np.argsort(components.ravel(), kind="stable")
        _exponents(selection.frames[rows], components, order, means, scales, models, terms)
        terms += selection.log_posteriors[rows].reshape(-1, 1)
        terms = terms.reshape(len(components), top, -1)
        best = terms.max(axis=1)
        terms -= best[:, None]
        ratios = np.log(np.exp(terms, out=terms).sum(axis=1)) + best
        _add_by_group(ratios, components[:, 0] // background.size, totals)
    return totals


@kernel
def _exponents(
    frames: Floats,
    components: Ints,
    order: Ints,
    means: Floats,
    scales: Floats,
    models: Floats,
    out: Floats,
) -> None:
    """δ·z − ½|δ|², visiting frames by component so that its offsets stay in the cache."""
    top, dimensions = components.shape[1], frames.shape[1]
    for pair in order:
        t = pair // top
        c = components[t, pair % top]
        row, offsets = out[pair], models[c]
        for m in range(len(row)):
            row[m] = offsets[dimensions, m]
        for d in range(0, dimensions - 3, 4):
            z0 = (frames[t, d] - means[c, d]) * scales[c, d]
            z1 = (frames[t, d + 1] - means[c, d + 1]) * scales[c, d + 1]
            z2 = (frames[t, d + 2] - means[c, d + 2]) * scales[c, d + 2]
            z3 = (frames[t, d + 3] - means[c, d + 3]) * scales[c, d + 3]
            o0, o1, o2, o3 = offsets[d], offsets[d + 1], offsets[d + 2], offsets[d + 3]
            for m in range(len(row)):
                row[m] += z0 * o0[m] + z1 * o1[m] + z2 * o2[m] + z3 * o3[m]
        for d in range(dimensions // 4 * 4, dimensions):
            z0, o0 = (frames[t, d] - means[c, d]) * scales[c, d], offsets[d]
            for m in range(len(row)):
                row[m] += z0 * o0[m]


@kernel
def _add_by_group(ratios: Floats, groups: Ints, totals: Floats) -> None:
    for t in range(len(ratios)):
        row = totals[groups[t]]
        for m in range(len(row)):
            row[m] += ratios[t, m]
