"""Training mixtures by expectation-maximisation, growing them by splitting."""

from collections.abc import Callable

import numpy as np

from earwitness.base.progress import track
from earwitness.base.stored import Stored
from earwitness.base.types import Floats
from earwitness.stats.gaussian import Mixture, Statistics

_EMPTY = 1.0  # frames below which a component has nothing to estimate from


class MixtureSettings(Stored, tag="mixture-settings"):
    """How to train a mixture.

    Attributes:
        size: Most components in a group.
        passes: EM passes after each split; the full size gets twice as many.
        floor: Least variance, as a share of the data's variance.
        least_variance: Least variance in the data's own units, for data such as whole numbers.
        least_count: Frames that each half of a split must get, so small groups stay small.
    """

    size: int = 512
    passes: int = 3
    floor: float = 0.01
    least_variance: float = 1e-8
    least_count: float = 20.0


def train_mixture(
    accumulate: Callable[[Mixture], Statistics],
    *,
    dimensions: int,
    groups: int = 1,
    settings: MixtureSettings,
    label: str | None = None,
) -> Mixture:
    """Grow a mixture from one Gaussian. `accumulate` is one pass over the data."""
    mixture, variance = flat_start(accumulate, dimensions=dimensions, groups=groups)
    floor = np.maximum(settings.floor * variance, settings.least_variance)
    doublings = range(1, (settings.size - 1).bit_length() + 1)
    sizes = [size for i in doublings for size in [min(2**i, settings.size)] * settings.passes]
    sizes += [settings.size] * settings.passes
    statistics = accumulate(mixture)
    for size in track(sizes, label, len(sizes)):
        mixture = estimate(mixture, statistics, floor)
        mixture = split(mixture, statistics.counts, size, least_count=settings.least_count)
        statistics = accumulate(mixture)
    return estimate(mixture, statistics, floor)


def flat_start(
    accumulate: Callable[[Mixture], Statistics], *, dimensions: int, groups: int = 1
) -> tuple[Mixture, Floats]:
    """A mixture whose every group is the one Gaussian of all the data, and that variance."""
    mean, variance = np.zeros(dimensions), np.ones(dimensions)

    def flat() -> Mixture:
        shape = (groups, 1)
        return Mixture(np.ones(groups), np.tile(mean, shape), np.tile(variance, shape), groups)

    for _ in range(2):  # the second pass measures from the mean, so loses no precision
        statistics = accumulate(flat())
        count = np.maximum(statistics.counts.sum(), _EMPTY)
        shift = statistics.sums.sum(axis=0) / count
        mean = mean + shift
        variance = np.maximum(statistics.squares.sum(axis=0) / count - shift**2, 1e-8)
    return flat(), variance


def estimate(mixture: Mixture, statistics: Statistics, floor: Floats) -> Mixture:
    """The M step. An empty component loses its weight, and an empty group stays as it was."""
    alive = statistics.counts >= _EMPTY
    counts = np.where(alive, statistics.counts, 1)[:, None]
    shift = np.where(alive[:, None], statistics.sums / counts, 0)
    variances = np.where(alive[:, None], statistics.squares / counts - shift**2, mixture.variances)
    weights = (statistics.counts * alive).reshape(mixture.groups, -1)
    weights = np.where(
        weights.any(axis=1, keepdims=True), weights, mixture.weights.reshape(weights.shape)
    )
    weights /= weights.sum(axis=1, keepdims=True)
    return Mixture(
        weights.ravel(), mixture.means + shift, np.maximum(variances, floor), mixture.groups
    )


def split(mixture: Mixture, counts: Floats, size: int, *, least_count: float) -> Mixture:
    """Widen each group to `size`, and fill its unused places by halving its heaviest components.

    Places that `estimate` emptied are filled too, which is how empty components are repaired.
    """
    groups, extra = mixture.groups, size - mixture.size

    def widen(values: Floats) -> Floats:
        grouped = values.reshape(groups, mixture.size, -1)
        return np.concatenate([grouped, np.repeat(grouped[:, :1], extra, axis=1)], axis=1)

    weights, frames = widen(mixture.weights)[..., 0], widen(counts)[..., 0]
    weights[:, mixture.size :] = frames[:, mixture.size :] = 0
    means, variances = widen(mixture.means), widen(mixture.variances)
    signs = np.random.default_rng(size).choice([-1.0, 1.0], means.shape)
    for group in range(groups):
        heaviest = np.argsort(-frames[group], kind="stable")
        heaviest = heaviest[frames[group, heaviest] >= 2 * max(least_count, _EMPTY)]
        free = np.flatnonzero(weights[group] == 0)[: len(heaviest)]
        old, new = (group, heaviest[: len(free)]), (group, free)
        # Along a random diagonal, so that successive splits do not all fall on one line.
        reach = max(0.2, 0.7 / np.sqrt(means.shape[2]))
        step = reach * np.sqrt(variances[old]) * signs[old]
        weights[new] = weights[old] = weights[old] / 2
        means[new], means[old] = means[old] + step, means[old] - step
        variances[new] = variances[old]
    shape = (groups * size, -1)
    return Mixture(weights.ravel(), means.reshape(shape), variances.reshape(shape), groups)
