"""The number that is printed is the number that is explained."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import earwitness
from earwitness.features.quality import Quality
from earwitness.systems.system import Scorer
from earwitness.verdict import advise

ROOT = Path(__file__).parents[2]
A1, A2, B = (ROOT / f"examples/voice-{name}.flac" for name in ("a-1", "a-2", "b"))


class Neutral(Scorer):
    """Another scorer that has lost its opinion."""

    scorer: Scorer
    value: float
    cosines: tuple[float, ...]

    def enrol(self, summaries):
        return self.scorer.enrol(summaries)

    def probe(self, summary):
        return self.scorer.probe(summary)

    def likeness(self, speakers, probes):
        return np.full((len(speakers), len(probes), len(self.cosines)), self.cosines)

    def score(self, speakers, probes):
        return np.full((len(speakers), len(probes)), self.value)


def cut(path, seconds):
    return earwitness.Source(path, spans=((0, seconds),))


@pytest.mark.parametrize("sides", [(A1, A2), (A1, B), (cut(A1, 2.5), cut(A2, 2.5))])
def test_neutralising_a_system_changes_the_ratio_by_the_factor_shown(sides):
    model = earwitness.load()
    verdict = earwitness.verify(*sides, neural="none")
    branch, fusion = model.backend.branches[verdict.band], verdict.fusion
    assert any(abs(share) > math.log(1.2) for share in verdict.contributions.values())
    embedder, gmm, prosody, cosine, broad, detail = fusion.logistic.scores.centre
    halfway = {
        "embedder": (embedder, (cosine,)),
        "gmm": (gmm, (broad, detail)),
        "prosody": (prosody, ()),
    }
    for name, values in halfway.items():
        scorers = branch.scorers | {name: Neutral(branch.scorers[name], *values)}
        branches = model.backend.branches | {verdict.band: replace(branch, scorers=scorers)}
        deaf = replace(model, backend=replace(model.backend, branches=branches))
        without = earwitness.verify(*sides, model=deaf, neural="none")
        assert verdict.llr - without.llr == pytest.approx(verdict.contributions[name], abs=1e-4)


def test_only_an_inconclusive_answer_gives_advice(run):
    assert earwitness.verify(A1, A2).advice is None
    _, output, _ = run("verify", A1, A2, "--range", "-", "--range", "0-2.5", "--prior", "1e-9")
    assert output.startswith("inconclusive")
    assert "More speech would help most: the second side has only" in output


@pytest.mark.parametrize(
    ("other", "network_unused", "words"),
    [
        (Quality(2, 10, 3400), True, "second side has only 2.0 s"),
        (Quality(8, 10, 3400), True, "network"),
        (Quality(8, 10, 3400), False, "Less noise"),
        (Quality(8, 30, 3400), False, "only 8.0 s"),
        (Quality(30, 30, 3400), False, "stops at 3.4 kHz"),
        (Quality(30, 30, 7800), False, "mood"),
    ],
)
def test_advice_names_the_gravest_limit(other, network_unused, words):
    assert words in advise((Quality(40, 35, 8000), other), network_unused)
