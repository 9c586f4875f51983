"""Sets of left-to-right hidden Markov models, one model a unit.

State s is state s % STATES of unit s // STATES. A state repeats or passes to the next: none is
skipped, so a unit lasts at least STATES frames. `unit_loop` recognises with these models,
`alignment` follows a known sequence of them, and `baum_welch` trains them.
"""

from functools import cached_property

import numpy as np

from earwitness.base.jit import kernel
from earwitness.base.stored import Stored
from earwitness.base.types import Floats, Ints
from earwitness.stats.gaussian import Mixture

STATES = 3

_BLOCK = 256  # frames whose densities are held at once


class Hmm(Stored, tag="hmm"):
    """What each state emits, and how long it lasts.

    Attributes:
        mixture: One group of Gaussians a state.
        stay: Each state's probability of repeating, (states,).
    """

    mixture: Mixture
    stay: Floats

    def log_densities(self, frames: Floats) -> Floats:
        """ln p(frame | state), to about 1e-4: (frames, dimensions) to (frames, states)."""
        states, size = self.mixture.groups, self.mixture.size
        best = np.empty((len(frames), states), np.float32)
        components = np.empty((_BLOCK, size * states), np.float32)
        totals = np.empty((_BLOCK, states), np.float32)
        for start in range(0, len(frames), _BLOCK):
            expanded = self.mixture.expand(frames[start : start + _BLOCK])
            rows, total = best[start : start + _BLOCK], totals[: len(expanded)]
            np.matmul(expanded, self._projection, out=components[: len(expanded)])
            _add_components(components.reshape(_BLOCK, size, states), rows, total)
            rows += np.log(total, out=total)
        return best

    @cached_property
    def _projection(self) -> Floats:
        """The mixture's projection with states side by side, so that their sums vectorise."""
        projection = self.mixture.projection
        by_state = projection.reshape(len(projection), self.mixture.groups, -1)
        return np.ascontiguousarray(by_state.transpose(0, 2, 1)).reshape(projection.shape)


def split_path(path: Ints) -> tuple[Ints, Ints, Ints]:
    """The units, their first frames and their (units, STATES) durations, from each frame's state.

    The path must hold whole units.
    """
    changes = np.flatnonzero(np.diff(path, prepend=-1)).astype(np.int32)
    durations = np.diff(changes, append=np.int32(len(path))).reshape(-1, STATES)
    starts = changes[::STATES].copy()
    return path[starts] // STATES, starts, durations


def even_path(units: Ints, starts: Ints, ends: Ints, frame_count: int) -> Ints:
    """Each frame's state when segments are split evenly; −1 outside them and in too short ones."""
    path = np.full(frame_count, -1, np.int32)
    for unit, start, end in zip(units, starts, np.minimum(ends, frame_count), strict=True):
        if (length := end - start) >= STATES:
            path[start:end] = unit * STATES + (2 * np.arange(length) + 1) * STATES // (2 * length)
    return path


@kernel
def _add_components(components: Floats, best: Floats, totals: Floats) -> None:
    """Each state's best log density, and the sum of its densities relative to that."""
    size, states = components.shape[1], components.shape[2]
    for t in range(len(best)):
        top, total = best[t], totals[t]
        for s in range(states):
            top[s], total[s] = components[t, 0, s], 0
        for c in range(1, size):
            row = components[t, c]
            for s in range(states):
                top[s] = row[s] if row[s] > top[s] else top[s]
        for c in range(size):
            row = components[t, c]
            for s in range(states):
                # exp(x) as a series in x/16, squared four times: libm's exp does not vectorise.
                x = (row[s] - top[s]) * np.float32(1 / 16)
                x = x if x > np.float32(-1) else np.float32(-1)
                y = np.float32(1 / 2) + x * (np.float32(0.16615) + x * np.float32(0.0372))
                y = np.float32(1) + x * (np.float32(1) + x * y)
                y *= y
                y *= y
                y *= y
                total[s] += y * y
