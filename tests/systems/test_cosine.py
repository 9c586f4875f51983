import numpy as np
import pytest

from earwitness.stats.byte_matrix import ByteMatrix
from earwitness.systems.scorers.cosine import CosineScorer, Projection, unit


class Unchanged(Projection):
    def project(self, summaries):
        return np.array(summaries)


@pytest.fixture
def vectors():
    return unit(np.random.default_rng(0).normal(size=(40, 5000)))


def test_scores_equal_the_formula_of_adaptive_normalisation(vectors):
    scorer = CosineScorer(Unchanged(), ByteMatrix.of(vectors[3:]), closest=10)
    speaker, test = unit(vectors[0] + vectors[1]), vectors[2]

    def standardised(side):
        closest = np.sort(scorer.cohort.values @ side)[-10:]
        return (speaker @ test - closest.mean()) / max(closest.std(), 0.005)

    found = scorer.score([scorer.enrol([vectors[0], 7 * vectors[1]])], [scorer.probe(test)])
    assert found[0, 0] == pytest.approx((standardised(speaker) + standardised(test)) / 2, rel=1e-4)


def test_sketches_keep_cosines(vectors):
    scorer = CosineScorer(Unchanged(), ByteMatrix.of(vectors), closest=10)
    pair = [scorer.sketch(scorer.probe(vectors[0] + other)) for other in vectors[1:3]]
    assert len(pair[0]) == 1024
    assert pair[0] @ pair[1] == pytest.approx(0.5, abs=0.1)
