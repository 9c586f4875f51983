"""What fusion gains over the baseline GMM, against the amount of speech."""

import numpy as np

from earwitness.base.types import Floats
from earwitness.evaluation.bootstrap import compare
from earwitness.experiments.fusions import RowScores
from earwitness.experiments.papers import BASELINE, EVERYTHING, WITH_HIGH_LEVEL
from earwitness.experiments.tables import change, markdown
from earwitness.experiments.yardstick import Yardstick

_FUSIONS = {
    "With the 16 high-level systems": WITH_HIGH_LEVEL.systems,
    "All 18": EVERYTHING.systems,
    "All 18 as published": EVERYTHING.published,
}


def describe_curve(yardstick: Yardstick, scores: RowScores, conditions: Floats) -> str:
    """A section of Markdown with a row for each list, the least speech first.

    It is empty unless the baseline and something to set against it were trained.
    """
    fusions = {label: scores[systems] for label, systems in _FUSIONS.items() if systems in scores}
    if not fusions:
        return ""
    rows = []
    for name, trials, own in yardstick.parts():
        joint, longer = np.exp(conditions[own, :2].T)
        sides = np.nanmedian([longer, 1 / (1 / joint - 1 / longer)], axis=1)
        baseline = scores[BASELINE.systems][own]
        eer = compare(baseline, baseline, trials, resamples=0).eer
        changes = (
            change(baseline, each[own], trials, yardstick.corpus) for each in fusions.values()
        )
        cells = name, f"{sides[0]:.0f} + {sides[1]:.0f}", f"{100 * eer:.2f}", *changes
        rows.append((float(np.nanmedian(joint)), cells))
    headings = "Trials", "Seconds of speech", "Baseline EER %", *fusions
    return (
        "## The gain against the amount of speech\n\n"
        "Seconds are the medians of a trial's longer and shorter side. The last columns give the "
        "change in the baseline GMM's EER, with its 95% interval.\n\n"
        f"{markdown(headings, (cells for _, cells in sorted(rows)))}\n"
    )
