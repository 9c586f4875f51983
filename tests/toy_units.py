"""Recordings that are only segmentations, for testing the systems that read them."""

from pathlib import Path

import numpy as np
from voices import analyse

from earwitness.audio.source import Source
from earwitness.base.stored import Stored
from earwitness.corpus.recording import Recording
from earwitness.units.segmentation import Segmentation, Segmenter


class ToySegmenter(Segmenter):
    def compute(self, analysis):
        return analysis.units


class ToyUnits(Stored):
    names: str = "abc"

    def train(self, data):
        return ToySegmenter(tuple(self.names))


def labelled(id, speaker=None, session=None):
    return Recording(id, Source(Path(id)), speaker, session=session)


def spoken(text, state_durations=None, recording=None):
    """A recording with a unit for each letter of `text`, and a pause for each space."""
    letters = np.array([ord(letter) - ord("a") for letter in text], np.int32)
    labels, pauses = letters[letters >= 0], np.cumsum(letters < 0)[letters >= 0]
    if state_durations is None:
        state_durations = np.ones((len(labels), 3), np.int32)
    durations = state_durations.sum(axis=1)
    analysis = analyse(lambda: np.zeros(0, np.float32), 8000, recording)
    starts = np.cumsum(durations) - durations + 10 * pauses
    analysis.units = Segmentation(labels, starts, state_durations)
    return analysis


def scores(system, scorer, enrolments, tests):
    speakers = [scorer.enrol([each[system] for each in enrolment]) for enrolment in enrolments]
    return scorer.score(speakers, [scorer.probe(test[system]) for test in tests])
