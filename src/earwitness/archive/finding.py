"""Where one person speaks in an archive.

One ratio is a poor guide among hundreds of strangers. So the likeliest voices are first grouped
among themselves, and the person is compared with each group as a whole: a poor recording of theirs
is found through their good ones, and a stranger's lucky recording is held back by its fellows.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from earwitness.archive.archive import Appearance, Archive, Survey
from earwitness.archive.grouping import group
from earwitness.archive.prints import ratios, sketches
from earwitness.base.types import Floats, Ints, Mask
from earwitness.model.pooled import Pooled

_SHORTLIST = 128  # voices, doubled until the person's are all well inside it
_LEAST_BAR = 1.5
_RUNNER_UP = 10  # the rank of the group that shows what strangers reach in this setting
_CLOSEST = 10  # misses that are reported
_ROWS = 4096  # sketches that are multiplied at once


@dataclass(frozen=True)
class Match(Appearance):
    """A voice in an archive, with how well it matches the person who is sought.

    Attributes:
        llr: The person against this voice, as `verify` would give it.
        group_llr: The mean of that over the voices that seem to be one person with this one.
    """

    llr: float
    group_llr: float

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"llr": self.llr, "group_llr": self.group_llr}


@dataclass(frozen=True)
class Found:
    """The result of searching an archive for one person.

    Attributes:
        hits: Where the person speaks, best first.
        misses: The best of the other voices.
        compared: The `llr` of every other voice that was compared in full, best first.
    """

    hits: list[Match]
    misses: list[Match]
    compared: list[float]
    survey: Survey

    def to_json(self) -> dict[str, Any]:
        lists = {"hits": self.hits, "misses": self.misses}
        matches = {key: [each.to_json() for each in own] for key, own in lists.items()}
        return matches | self.survey.to_json()


def find(archive: Archive, person: Pooled) -> Found:
    own, layout = (
        sketches(archive.engine.backend, each) for each in (person[0], archive.voiceprints(0)[0])
    )
    # An enrolled person may have a network that is not in use now, or lack one that is.
    sketch = np.concatenate([own.get(name, 0 * vector) for name, vector in layout.items()])
    if len(sketch) != archive.sketches.shape[1]:
        raise archive.index.damaged()
    starts = range(0, len(archive), _ROWS)
    likeness = np.concatenate([archive.sketches[i : i + _ROWS] @ sketch for i in starts])
    ranked, size = np.argsort(-likeness, kind="stable"), _SHORTLIST
    while True:
        voices = ranked[:size]
        direct, means, bar = _compare(archive, person, voices)
        if size >= len(archive) or not (means[0, -size // 4 :] >= bar).any():
            break
        size *= 2
    is_hit = accept(means[0], bar)
    matches = [
        (is_hit[i], Match(**vars(archive.appearances[voices[i]]), llr=llr, group_llr=mean))
        for i in np.lexsort(-direct)
        for llr, mean in [(float(direct[1, i]), float(means[1, i]))]
    ]
    others = [match for hit, match in matches if not hit]
    hits = [match for hit, match in matches if hit]
    return Found(hits, others[:_CLOSEST], [each.llr for each in others], archive.survey)


def accept(links: Floats, bar: float) -> Mask:
    """Which voices are the person's, given the link of each one's group with the person.

    A link must reach the bar, pass the runners-up by as much, and not fall that far below the best.
    """
    levels = np.unique(links)[::-1]
    strangers = levels[_RUNNER_UP] if len(levels) > 2 * _RUNNER_UP else 0.0
    accepted: Mask = links >= max(bar, strangers + bar, levels[0] - bar)
    return accepted


def _compare(archive: Archive, person: Pooled, voices: Ints) -> tuple[Floats, Floats, float]:
    """The person's ratios with these voices, the mean over each one's group, and the bar."""
    direct = np.empty((2, len(voices)))
    for start in range(0, len(voices), _SHORTLIST):
        probes = [archive.voiceprints(voice)[1] for voice in voices[start : start + _SHORTLIST]]
        forms = [len(person) - 1 if probe.band == "full" else 0 for probe in probes]
        both = ratios(archive.engine, person, probes)
        direct[:, start : start + _SHORTLIST] = both[:, forms, np.arange(len(probes))]
    grouping = group(
        lambda rows, columns: archive.ratios(voices[rows], voices[columns]),
        archive.sketches[voices],
        share_seen=len(voices) / len(archive),
    )
    means = np.empty_like(direct)
    for members in grouping.groups.values():
        means[:, members] = direct[:, members].mean(axis=1, keepdims=True)
    return direct, means, max(grouping.bar(len(grouping.groups) + 1), _LEAST_BAR)
