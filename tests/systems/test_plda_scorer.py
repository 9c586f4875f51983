import numpy as np
import pytest

from earwitness.base.stored import deserialise, serialise
from earwitness.stats.plda import PldaSettings
from earwitness.systems.default.network import Embedding
from earwitness.systems.scorers.plda import Discriminant, PldaScorer


class EmbeddingScorer(PldaScorer):
    def embed(self, summary):
        return summary.vector


rng = np.random.default_rng(0)
VECTORS = rng.normal(size=(40, 1, 20)) + rng.normal(0, 0.3, (40, 4, 20))
NOTHING = Embedding(np.zeros(20), 0)


@pytest.fixture(scope="module")
def scorer():
    speakers = tuple(str(i // 4) for i in range(120))
    discriminant = Discriminant.whitened(VECTORS[:30].reshape(-1, 20), speakers, PldaSettings())
    return deserialise(serialise(EmbeddingScorer(discriminant)))


def test_new_speakers_are_told_apart(scorer):
    speakers = [scorer.enrol([Embedding(v, 1) for v in rows[:3]]) for rows in VECTORS[30:]]
    scores = scorer.score(speakers, [scorer.probe(Embedding(v, 1)) for v in VECTORS[30:, 3]])
    np.testing.assert_array_equal(scores > 0, np.eye(10, dtype=bool))


def test_recordings_without_evidence_score_zero_and_change_no_speaker(scorer):
    some = Embedding(VECTORS[35, 0], 1)
    speakers = [scorer.enrol(each) for each in ([some], [NOTHING, some], [NOTHING])]
    scores = scorer.score(speakers, [scorer.probe(some + some), scorer.probe(NOTHING)])
    assert scores[0, 0] > 0
    np.testing.assert_allclose(scores, [[scores[0, 0], 0], [scores[0, 0], 0], [0, 0]])
