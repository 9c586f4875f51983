import numpy as np

from earwitness.experiments.fusions import by_condition
from earwitness.fusion.evidence import Development, Evidence


def enrolled_on(recordings):
    conditions = np.zeros((len(recordings), 6))
    conditions[:, 2] = np.log(recordings)
    return Evidence({}, conditions)


def development(single, pooled):
    count = single + pooled
    speakers = np.column_stack([np.zeros(count, int), np.arange(count) % 2])
    evidence = enrolled_on([1] * single + [3] * pooled)
    return Development(evidence, speakers, np.zeros(count, int), np.ones(count), count)


def test_each_list_goes_whole_to_the_machine_of_its_commoner_condition():
    evidence, lists = enrolled_on([1, 1, 4, 8, 1, 2, 2]), [slice(0, 3), slice(3, 7)]
    evidence.conditions[6] = np.nan
    (single, first), (pooled, second) = by_condition(development(400, 200), evidence, lists)
    assert (len(single.folds), len(pooled.folds)) == (400, 200)
    assert (np.flatnonzero(first).tolist(), np.flatnonzero(second).tolist()) == (
        [0, 1, 2],
        [3, 4, 5],
    )


def test_a_condition_with_few_trials_learns_from_all():
    ((alike, _),) = by_condition(development(400, 20), enrolled_on([2, 2]), [slice(0, 2)])
    assert len(alike.folds) == 420
