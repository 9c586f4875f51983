"""Steps that the training of every recogniser has in common."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from earwitness.base.jit import kernel
from earwitness.base.types import Floats, Ints
from earwitness.features.analysis import Analysis
from earwitness.features.spectrum import FRAME_RATE
from earwitness.parallel.dataset import Dataset
from earwitness.stats.hmm import split_path
from earwitness.stats.unit_loop import UnitLoop

_SAMPLED = 12  # recordings whose mean length stands for the corpus's
_BATCH_FRAMES = 600 * FRAME_RATE
_TUNING_BATCHES = 2
_PENALTIES = np.array([-80.0, -40, -20, -12, -6, -3, 0, 3, 6, 12])


def draw(data: Dataset[Analysis], hours: float) -> Dataset[Analysis]:
    """About so many hours of recordings, in batches of about ten minutes that mix the speakers."""
    lengths = data.sample(_SAMPLED).map(lambda analysis: analysis.frame_count)
    length = max(float(np.mean(lengths)), FRAME_RATE)
    drawn = data.sample(math.ceil(hours * 3600 * FRAME_RATE / length))
    order = np.random.default_rng(0).permutation(len(drawn))
    items = [drawn.items[index] for index in order]
    return replace(drawn, items=items, batch=math.ceil(_BATCH_FRAMES / length))


def tune_penalty[T](
    loop: UnitLoop,
    batches: Dataset[T],
    scores: Callable[[T], Iterable[Floats]],
    *,
    units_a_frame: float,
) -> UnitLoop:
    """The loop with the insertion penalty that gives this rate of units, or comes nearest.

    `scores` gives the (frames, states) log scores of each utterance of a batch.
    """

    def surplus(batch: T) -> Floats:
        total = np.zeros(len(_PENALTIES))
        for matrix in scores(batch):
            paths = (loop.with_penalty(penalty).best_path(matrix) for penalty in _PENALTIES)
            total += [len(split_path(path)[0]) - units_a_frame * len(matrix) for path in paths]
        return total

    return loop.with_penalty(np.interp(0, batches.sample(_TUNING_BATCHES).sum(surplus), _PENALTIES))


def with_fewest_errors[T](
    loop: UnitLoop, batches: Dataset[T], aligned: Callable[[T], Iterable[tuple[Floats, Ints]]]
) -> UnitLoop:
    """The loop with the insertion penalty that makes the fewest errors on some training speech.

    `aligned` gives each utterance's (frames, states) log scores and its true path of states.
    """
    penalties = np.arange(-9.0, 10, 1.5)

    def count(batch: T) -> Floats:
        errors = np.zeros(len(penalties))
        for scores, path in aligned(batch):
            heard = (split_path(loop.with_penalty(each).best_path(scores))[0] for each in penalties)
            errors += [_edit_distance(units, split_path(path)[0]) for units in heard]
        return errors

    return loop.with_penalty(penalties[batches.sample(_TUNING_BATCHES).sum(count).argmin()])


@kernel
def _edit_distance(one: Ints, other: Ints) -> int:
    row = np.arange(len(other) + 1)
    for i in range(len(one)):
        diagonal, row[0] = row[0], i + 1
        for j in range(len(other)):
            substituted, diagonal = diagonal + (one[i] != other[j]), row[j + 1]
            row[j + 1] = min(substituted, row[j] + 1, diagonal + 1)
    return int(row[-1])
