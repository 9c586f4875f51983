"""The diarization error rate of NIST's Rich Transcription evaluations, as pyannote.metrics has it.

Time is cut at every boundary. In a stretch with R people in the reference and H in the hypothesis,
of whom C are paired rightly, max(R − H, 0) are missed, max(H − R, 0) are false alarms, and
min(R, H) − C are confused. Names are paired one to one, so as to share the most time.
"""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array

from earwitness.audio.rttm import Turn
from earwitness.audio.source import Spans
from earwitness.base.types import Floats, Seconds

_SHORTEST = 1e-6  # seconds; a turn no longer than this is a rounding error, and has no collar


@dataclass(frozen=True)
class DiarizationErrors:
    """The errors in one recording, or in several: `sum(each, DiarizationErrors())`.

    Attributes:
        speech: The reference's scored speech. Two people talking for a second count as two.
        recordings: How many recordings were added up.
        right_count: How many of those were given the reference's number of voices.
    """

    speech: Seconds = 0.0
    missed: Seconds = 0.0
    false_alarm: Seconds = 0.0
    confusion: Seconds = 0.0
    recordings: int = 0
    right_count: int = 0

    @property
    def der(self) -> float:
        """All errors as a fraction of the speech. With no speech, any error makes it 1."""
        wrong = self.missed + self.false_alarm + self.confusion
        return wrong / self.speech if self.speech else float(wrong > 0)

    def __add__(self, other: DiarizationErrors) -> DiarizationErrors:
        pairs = zip(astuple(self), astuple(other), strict=True)
        return DiarizationErrors(*(mine + theirs for mine, theirs in pairs))

    def to_json(self) -> dict[str, Any]:
        return {"der": self.der, **vars(self)}


def diarization_errors(
    reference: Sequence[Turn],
    hypothesis: Sequence[Turn],
    *,
    collar: Seconds = 0.0,
    overlap: bool = True,
    within: Spans | None = None,
) -> DiarizationErrors:
    """Compare two accounts of who spoke when in one recording.

    `collar` is forgiven on EACH side of every boundary in the reference, as NIST counts it, so
    `collar=0.25` is pyannote's `collar=0.5`. Without `overlap`, stretches in which the reference
    has several people are not scored. Nor is anything outside `within`, if that is given.
    """
    reference, hypothesis = (
        [turn for turn in turns if turn.end - turn.start > _SHORTEST]
        for turns in (reference, hypothesis)
    )
    boundaries = _times(reference).reshape(-1, 1)
    collars = np.hstack([boundaries - collar, boundaries + collar])
    regions = _times(within or ())
    cuts = np.unique(np.vstack([_times(reference), _times(hypothesis), collars, regions]))
    lengths = np.diff(cuts)
    lengths[lengths <= _SHORTEST] = 0
    if within is not None:
        lengths *= _depth(regions, cuts) > 0

    said, found = _talking(reference, cuts), _talking(hypothesis, cuts)
    right_count = np.count_nonzero(said @ lengths) == np.count_nonzero(found @ lengths)
    people, voices = _depth(_times(reference), cuts), _depth(_times(hypothesis), cuts)
    lengths *= (_depth(collars, cuts) == 0) & (overlap | (people < 2))
    shared = (said.multiply(lengths) @ found.T).toarray()
    person, voice = linear_sum_assignment(shared, maximize=True)
    right = np.ones(len(person)) @ said[person].minimum(found[voice])
    return DiarizationErrors(
        speech=float(people @ lengths),
        missed=float(np.maximum(people - voices, 0) @ lengths),
        false_alarm=float(np.maximum(voices - people, 0) @ lengths),
        confusion=float((np.minimum(people, voices) - right) @ lengths),
        recordings=1,
        right_count=int(right_count),
    )


def _times(turns: Sequence[Turn] | Spans) -> Floats:
    """Starts and ends, (turns, 2)."""
    return np.array([turn[:2] for turn in turns], float).reshape(-1, 2)


def _depth(times: Floats, cuts: Floats) -> Floats:
    """How many of the spans cover each stretch between two cuts."""
    begun, ended = (np.searchsorted(np.sort(edge), cuts[:-1], side="right") for edge in times.T)
    return np.asarray(begun - ended, float)


def _talking(turns: Sequence[Turn], cuts: Floats) -> csr_array[np.float64]:
    """How many turns each name has in each stretch, (names, stretches).

    It is sparse, since a poor system may give every turn a name of its own.
    """
    names, rows = np.unique([turn.speaker for turn in turns], return_inverse=True)
    first, last = np.searchsorted(cuts, _times(turns)).T
    counts = last - first
    stretches = np.arange(counts.sum()) + np.repeat(last - np.cumsum(counts), counts)
    entries = np.ones(len(stretches)), (np.repeat(rows, counts), stretches)
    return csr_array(entries, shape=(len(names), max(len(cuts) - 1, 0)))
