"""Viterbi recognition over a loop in which any unit may follow any other."""

from dataclasses import replace

import numpy as np

from earwitness.base.jit import kernel
from earwitness.base.stored import Stored
from earwitness.base.types import Floats, Ints
from earwitness.stats.hmm import STATES


class UnitLoop(Stored, tag="unit-loop"):
    """Everything that a path is scored by, apart from the frames.

    Attributes:
        stay: Each state's probability of repeating, (states,).
        bigram: Finite log score of the column's unit after the row's, (units, units), if any.
        penalty: Added to the log score as each unit begins; more negative gives fewer units.
    """

    stay: Floats
    bigram: Floats | None = None
    penalty: float = 0.0

    def best_path(self, scores: Floats) -> Ints:
        """The best path through whole units, given (frames, states) log scores: (frames,).

        The search is exact. Columns beyond the loop's states are ignored, and the path is empty
        if no unit fits.
        """
        if len(scores) < STATES:
            return np.zeros(0, np.int32)
        units = len(self.stay) // STATES
        bigram = np.zeros((units, units)) if self.bigram is None else self.bigram
        entry = bigram.astype(np.float64) + self.penalty
        stay = self.stay.astype(np.float64)
        scores = np.ascontiguousarray(scores, np.float32)
        moved = np.empty((len(scores), len(stay)), np.uint8)
        exits = np.empty((len(scores), units))
        _advance(scores, np.log(stay), np.log1p(-stay), entry, np.ptp(entry), moved, exits)
        return _trace(moved, exits, entry)

    def with_penalty(self, penalty: float) -> UnitLoop:
        return replace(self, penalty=float(penalty))


@kernel
def _advance(
    scores: Floats,
    stay: Floats,
    leave: Floats,
    entry: Floats,
    spread: float,
    moved: Ints,
    exits: Floats,
) -> None:
    """Note whether each state was just entered, and the score on leaving each unit."""
    states, units = len(stay), len(entry)
    best, arriving = np.full(states, -np.inf), np.full(states + 1, -np.inf)
    entering, onward = np.zeros(units), arriving[1:]
    for t in range(len(scores)):
        row, flags, leaving = scores[t], moved[t], exits[t]
        for u in range(units):
            arriving[u * STATES] = entering[u]
        for s in range(states):
            staying = best[s] + stay[s]
            flags[s] = arriving[s] > staying
            best[s] = (arriving[s] if arriving[s] > staying else staying) + row[s]
        for s in range(states):
            onward[s] = best[s] + leave[s]
        top = -np.inf
        for u in range(units):
            leaving[u], entering[u] = arriving[(u + 1) * STATES], -np.inf
            top = leaving[u] if leaving[u] > top else top
        for u in range(units):
            if leaving[u] + spread >= top:  # no bigram score can make up for more
                following, score = entry[u], leaving[u]
                for v in range(units):
                    value = score + following[v]
                    entering[v] = value if value > entering[v] else entering[v]


@kernel
def _trace(moved: Ints, exits: Floats, entry: Floats) -> Ints:
    path, state = np.empty(len(moved), np.int32), -1
    for t in range(len(moved) - 1, -1, -1):
        if state < 0 or (moved[t + 1, state] and state % STATES == 0):
            unit, best = 0, -np.inf
            for u in range(len(entry)):
                value = exits[t, u] + (entry[u, state // STATES] if state >= 0 else 0.0)
                if value > best:
                    unit, best = u, value
            state = unit * STATES + STATES - 1
        elif moved[t + 1, state]:
            state -= 1
        path[t] = state
    return path
