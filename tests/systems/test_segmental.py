import numpy as np
import pytest
from toy_units import ToySegmenter, ToyUnits, labelled, scores, spoken

from earwitness.base.stored import deserialise, serialise
from earwitness.evaluation.metrics import measure
from earwitness.features.cepstra import Cepstra
from earwitness.parallel.dataset import Dataset
from earwitness.stats.em import MixtureSettings
from earwitness.stats.gaussian import Mixture
from earwitness.systems.papers import segmental
from earwitness.systems.papers.combiner import Combiner
from earwitness.systems.papers.combiner_trials import combiner_trials
from earwitness.systems.papers.segmental import (
    SegmentalScorer,
    SegmentalSettings,
    SegmentalSystem,
    UnitFrames,
    class_scores,
)
from earwitness.systems.scorers.likelihood import LikelihoodSystem


class ToyCepstra(Cepstra):
    def compute(self, analysis):
        return analysis.frames


def said(text, frames, recording=None):
    """Units of three frames each, and pauses of ten."""
    analysis = spoken(text, recording=recording)
    analysis.frames = np.asarray(frames, np.float32)
    return analysis


def calls(rng, speakers, sessions):
    """Unit a carries the voice, b the line, and c nothing."""
    for speaker in range(speakers):
        voice = rng.normal(0, 0.6, 8)
        for session in range(sessions):
            means = np.repeat([voice, rng.normal(0, 1, 8), np.zeros(8)], 3, axis=0)
            frames = np.tile(means, (20, 1)) + rng.normal(size=(180, 8))
            yield said("abc" * 20, frames, labelled(f"{speaker}-{session}", str(speaker)))


def trained(data, monkeypatch):
    monkeypatch.setattr(segmental, "PAPER_LFCC", ToyCepstra())
    system = SegmentalSettings(ToyUnits(), MixtureSettings(size=2)).train(data)
    return system, deserialise(serialise(system.fit(data)))


def test_equation_2():
    found = class_scores(np.array([[6.0, -1.0, 0.0]]), np.array([3, 4, 0]))
    assert found.tolist() == [[2, -0.25, 0]]


def test_worked_example_with_a_pause_and_a_class_unseen_in_enrolment():
    background = Mixture(np.ones(3), np.zeros((3, 1)), np.ones((3, 1)), groups=3)
    stream = UnitFrames(ToySegmenter(tuple("abc")), ToyCepstra())
    system = SegmentalSystem(LikelihoodSystem(stream, background, relevance=3))
    scorer = system.fit(Dataset.of([]))
    enrolled = said("a", [[2]] * 3)  # moves the mean of a from 0 to 1
    test = said("a b", [[1], [2], [3]] + [[9]] * 13)  # ln N(x; 1) − ln N(x; 0) = x − ½
    (inputs,) = scorer.inputs([scorer.enrol([enrolled[system]])], [test[system]])
    assert inputs[0] == pytest.approx([0.75, np.log(1 + 3), 0.5, 1.5 / 2, 0, 0])
    assert scores(system, scorer, [[enrolled]], [test]).item() == pytest.approx(0.75)


def test_the_mlp_learns_which_classes_to_trust(monkeypatch):
    rng = np.random.default_rng(0)
    system, scorer = trained(Dataset.of(calls(rng, 40, 3)), monkeypatch)
    unseen = list(calls(rng, 40, 2))
    enrolments, tests = [[each] for each in unseen[::2]], unseen[1::2]
    learnt = scores(system, scorer, enrolments, tests)
    plain = scores(system, SegmentalScorer(scorer.acoustic), enrolments, tests)
    is_target = np.eye(40, dtype=bool).ravel()
    assert measure(learnt.ravel(), is_target).eer < 0.7 * measure(plain.ravel(), is_target).eer
    assert learnt.mean() == pytest.approx(plain.mean(), abs=0.3 * plain.std())

    silent = said("", np.zeros((0, 8)))
    found = scores(system, scorer, [[silent], enrolments[3]], [silent, tests[5]])
    assert found.ravel() == pytest.approx([0, 0, 0, learnt[3, 5]], abs=1e-5)


def test_few_speakers_get_the_plain_mean(monkeypatch):
    recordings = list(calls(np.random.default_rng(0), 4, 2))
    system, scorer = trained(Dataset.of(recordings), monkeypatch)
    assert scorer.combiner is None
    found = scores(system, scorer, [[each] for each in recordings], recordings)
    assert found.argmax(axis=0).tolist() == list(range(8))


def test_scores_keep_rising_beyond_what_the_mlp_was_trained_on():
    rng = np.random.default_rng(0)
    is_target = np.arange(600) < 100
    inputs = np.column_stack([rng.normal(2.0 * is_target), np.ones(600), np.zeros(600)])
    combiner = Combiner.train(inputs, is_target, classes=1)
    found = combiner.combine(np.array([[mean, 50, 1] for mean in (-90, -9, 0, 2, 9, 90)]))
    assert (np.diff(found) > 0).all()


def test_trials_span_sessions_and_are_capped():
    recordings = [
        labelled(f"{speaker}-{session}-{call}", str(speaker), str(session))
        for speaker in range(60)
        for session in range(4)
        for call in range(5)
    ]
    trials = combiner_trials(recordings)
    assert len(trials.tests) == 48 * 3 * 2
    assert {len(each) for each in trials.enrolments} == {1, 8}
    for row, test in enumerate(recordings[place] for place in trials.tests[:12]):
        for column, places in enumerate(trials.enrolments):
            origins = {(recordings[place].speaker, recordings[place].session) for place in places}
            assert trials.is_target[row, column] == (test.speaker == min(origins)[0])
            assert trials.fair[row, column] == ((test.speaker, test.session) not in origins)
    assert combiner_trials([each for each in recordings if each.session == "0"]) is None
