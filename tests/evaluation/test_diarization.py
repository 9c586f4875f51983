"""The diarization error rate, against pyannote.metrics."""

import numpy as np
import pytest
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate

from earwitness.audio.rttm import Turn
from earwitness.evaluation.diarization import DiarizationErrors, diarization_errors


def random_turns(random, names):
    """Turns that overlap, touch, have no length, and now and then overlap their own speaker's."""
    count = random.integers(0, 14)
    starts = random.uniform(0, 40, count)
    lengths = random.exponential(3, count) * (random.random(count) > 0.1)
    turns = []
    for start, length in zip(starts, lengths, strict=True):
        start = turns[-1].end if turns and random.random() < 0.3 else start
        turns.append(Turn(start, start + length, str(random.choice(names))))
    return turns


def annotation(turns):
    result = Annotation()
    for track, turn in enumerate(turns):
        result[Segment(turn.start, turn.end), track] = turn.speaker
    return result


@pytest.mark.parametrize("collar", [0, 0.25])
@pytest.mark.parametrize("overlap", [True, False])
@pytest.mark.parametrize("within", [None, ((3, 17.5), (22, 35))])
def test_errors_equal_pyannotes(collar, overlap, within):
    random = np.random.default_rng(7)
    peer = DiarizationErrorRate(collar=2 * collar, skip_overlap=not overlap)
    uem = Timeline([Segment(*span) for span in within or [(-10, 1000)]])
    total = DiarizationErrors()
    for _ in range(40):
        reference = random_turns(random, list("abcd")[: random.integers(1, 5)])
        hypothesis = random_turns(random, list("cdefg")[: random.integers(1, 6)])
        ours = diarization_errors(
            reference, hypothesis, collar=collar, overlap=overlap, within=within
        )
        theirs = peer(annotation(reference), annotation(hypothesis), uem=uem, detailed=True)
        parts = "total", "missed detection", "false alarm", "confusion", "diarization error rate"
        assert (ours.speech, ours.missed, ours.false_alarm, ours.confusion, ours.der) == (
            pytest.approx([theirs[part] for part in parts], abs=1e-6)
        )
        total += ours
    assert total.recordings == 40
    assert total.der == pytest.approx(abs(peer))


def test_a_case_worked_by_hand():
    reference = [Turn(0, 10, "Ann"), Turn(8, 20, "Bob")]
    hypothesis = [Turn(0, 12, "1"), Turn(12, 21, "2")]
    assert diarization_errors(reference, hypothesis) == DiarizationErrors(22, 2, 1, 2, 1, 1)
    assert diarization_errors(reference, hypothesis[:1]).right_count == 0
    assert diarization_errors(reference, hypothesis[:1], within=((0, 8),)).right_count == 1


def test_silence_is_no_error_and_a_voice_in_silence_is_all_error():
    assert diarization_errors([], []) == DiarizationErrors(recordings=1, right_count=1)
    assert diarization_errors([], [Turn(0, 1, "1")]).der == 1
