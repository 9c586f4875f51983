from dataclasses import replace

import numpy as np
import pytest

import earwitness
from earwitness.fusion.evidence import Development, Evidence
from earwitness.parallel.workspace import open_workspace
from earwitness.systems.default.embedder import Embedder
from earwitness.training import familiar
from earwitness.training.folds import Folds
from earwitness.training.pieces import decode_corpora
from earwitness.training.protocol import Protocol
from earwitness.training.takes import original_takes
from earwitness.voices.front_end import FRONT_END


def test_a_heard_reader_is_known_by_voice_through_a_telephone(shared):
    calls = earwitness.read_corpus(shared / "calls/train").recordings
    names = {"1272": "heard", "1462": "held out"}
    own = [[each for each in calls if each.speaker == name][:4] for name in names]
    renamed = tuple(replace(each, speaker=names[each.speaker]) for each in own[0] + own[1])
    with open_workspace(1) as space:
        pieces = decode_corpora(space, [earwitness.Corpus("calls", renamed)], FRONT_END)
        takes = original_takes(pieces, 8000)
        found = familiar.likeness_to_heard({"mine": Embedder()}, "telephone", takes)
        assert not familiar.likeness_to_heard({"other": Embedder(window=99)}, "telephone", takes)
    assert found["0/heard"] > 0.7 > found["0/held out"]


@pytest.mark.parametrize(("heard", "discounted"), [(0, False), (8, True), (9, False)])
def test_heard_speakers_count_for_little_if_twelve_others_remain(heard, discounted, monkeypatch):
    likeness = {str(person): float(person < heard) for person in range(20)}
    monkeypatch.setattr(familiar, "likeness_to_heard", lambda *_: likeness)
    speakers = np.array([(a, b) for a in range(20) for b in range(20)])
    trials = Development(Evidence({}, np.ones((400, 6))), speakers, np.zeros(400), np.ones(400), 20)
    protocol = Protocol(Folds(dict.fromkeys(likeness, 0)), (), [], {}, False)
    found = familiar.discount_heard(trials, {}, "telephone", protocol)
    slight = (speakers < heard).any(axis=1) & discounted
    assert np.array_equal(found.importance, np.where(slight, 0.01, 1))
    assert found.occasions == (12 if discounted else 20)


def test_a_model_without_the_embedder_does_not_open_the_bundled_one(monkeypatch):
    monkeypatch.delattr(familiar, "load")
    assert familiar.likeness_to_heard({}, "telephone", []) == {}
