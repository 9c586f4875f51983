"""The trials that the segmental system's MLP learns from."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from earwitness.base.types import Mask
from earwitness.corpus.recording import Recording

_LEAST_SPEAKERS, _MOST_SPEAKERS = 20, 48
_MOST_SESSIONS = 3  # of one speaker
_TESTS_A_SESSION = 2
_MOST_ENROLLED = 8


class CombinerTrials(NamedTuple):
    """Enrolments and tests, by the places of their recordings.

    Attributes:
        is_target: (tests, enrolments).
        fair: Likewise. False within one session, which would teach the MLP to match microphones.
    """

    enrolments: list[list[int]]
    tests: list[int]
    is_target: Mask
    fair: Mask


def combiner_trials(recordings: Sequence[Recording | None]) -> CombinerTrials | None:
    """Enrol each test alone, and each speaker on all sessions but one. None if too few can be."""
    speakers = _sessions_by_speaker(recordings)
    if len(speakers) < _LEAST_SPEAKERS:
        return None
    origins: dict[int, tuple[int, int]] = {}
    tests, pooled = [], []
    for speaker, sessions in enumerate(speakers):
        for session, places in enumerate(sessions):
            origins |= dict.fromkeys(places, (speaker, session))
            tests += places[:_TESTS_A_SESSION]
            others = [place for other in sessions if other is not places for place in other]
            if len(others) > 1:
                pooled.append(others[:_MOST_ENROLLED])
    enrolments = [[test] for test in tests] + pooled
    test_speakers, test_sessions = np.array([origins[test] for test in tests]).T
    is_target = test_speakers[:, None] == [origins[each[0]][0] for each in enrolments]
    shared = [np.isin(test_sessions, [origins[place][1] for place in each]) for each in enrolments]
    return CombinerTrials(enrolments, tests, is_target, ~(is_target & np.transpose(shared)))


def _sessions_by_speaker(recordings: Sequence[Recording | None]) -> list[list[list[int]]]:
    """The places of recordings, by speaker and session, for speakers with several sessions.

    A recording of no known session is one by itself.
    """
    found: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for place, recording in enumerate(recordings):
        if recording and recording.speaker:
            found[recording.speaker][recording.session or recording.id].append(place)
    several = [list(each.values())[:_MOST_SESSIONS] for each in found.values() if len(each) > 1]
    return [several[i] for i in np.random.default_rng(0).permutation(len(several))[:_MOST_SPEAKERS]]
