"""Calibration never leaves a model less able than it found it."""

import html
import json
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import pytest
from voices import write_corpus

import earwitness
from earwitness.fusion.fusion import fit_fusion
from earwitness.model.backend import Backend
from earwitness.report.validation import Trials
from earwitness.training.development import develop

FORMATS = Path(__file__).parents[1] / "formats"
MODEL, NETWORK = FORMATS / "model-1-network.ewm", FORMATS / "network.onnx"


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data") / "calls"
    return write_corpus(folder, range(200, 208), takes=3, rate=8000)


@pytest.fixture(scope="module")
def biased():
    """A model with wide bounds, whose ratios are all far too low."""

    def shifted(fusion):
        parameters = fusion.logistic.parameters.copy()
        parameters[-1] = -45
        logistic = replace(fusion.logistic, parameters=parameters)
        validation = replace(fusion.validation, pairs=2000)
        return replace(fusion, logistic=logistic, bounds=(-20.0, 20.0), validation=validation)

    model = earwitness.load(MODEL)
    branches = model.backend.branches.items()
    changed = {b: replace(e, fusions=tuple(map(shifted, e.fusions))) for b, e in branches}
    return replace(model, backend=Backend(changed))


@pytest.mark.parametrize("network", [NETWORK, None])
def test_a_small_corpus_takes_nothing_away(biased, calls, network, tmp_path):
    result = earwitness.calibrate(calls, model=earwitness.Engine(biased, neural=network), jobs=1)
    result.model.save(tmp_path / "model")
    model, change = earwitness.load(tmp_path / "model"), result.bands["telephone"]
    assert (change.adapted, change.speakers) == (True, 8)
    assert change.after < change.before
    assert change.bounds[1] < 3
    assert change.least_false_accept_rate >= 1 / 12  # two folds of four people
    assert "these 8 speakers support ratios from" in change.statement
    assert "rests on the given model's trials" in change.statement
    old, new = (each.backend.branches["telephone"] for each in (biased, model))
    for before, after in zip(old.fusions, new.fusions, strict=True):
        assert (after.systems, after.bounds) == (before.systems, before.bounds)
        assert after.threshold(0.001) >= before.threshold(0.001)

    # A report names the new trials only for the fusions that were refitted on them.
    for band, branch in model.backend.branches.items():
        for fusion in branch.fusions:
            trials = Trials.behind(model, band, fusion)
            refitted = band == "telephone" and bool(network or "neural" not in fusion.systems)
            assert (trials.corpora[0]["name"] == "calls") == trials.held_out == refitted
            assert (trials.limits[0, 0] > fusion.logistic.limits[0, 0]) == refitted

    pair = calls / "s200-0.wav", calls / "s200-1.wav"
    one, other = (earwitness.Engine(m, neural=NETWORK).verify(*pair).llr for m in (biased, model))
    kept = old.scorers["gmm"].key == new.scorers["gmm"].key
    assert kept == (one == other) == ("No network" in change.statement) == (network is None)


def test_a_band_that_would_gain_nothing_stays_as_it_was(run, calls, tmp_path, monkeypatch):
    def backwards(*arguments):
        fusion = fit_fusion(*arguments)
        parameters = 0 * fusion.logistic.parameters
        parameters[0] = -9
        return replace(fusion, logistic=replace(fusion.logistic, parameters=parameters))

    monkeypatch.setattr("earwitness.training.calibrate.fit_fusion", backwards)
    command = "calibrate", calls, "-o", tmp_path / "model", "--model", MODEL, "--jobs", 1
    status, text, _ = run(*command)
    assert (status, "the band stays as it was" in text) == (0, True)
    assert earwitness.load(tmp_path / "model").key == earwitness.load(MODEL).key
    change = json.loads(run(*command, "--json")[1])["telephone"]
    assert (change["adapted"], change["statement"] in text) == (False, True)


def test_the_bundled_models_plain_cosine_gets_a_full_back_end(shared):
    """On real calls, since CAM++ knows nothing of synthetic talkers."""
    corpus, heard = earwitness.read_corpus(shared / "calls/train"), {}
    for each in corpus.recordings:
        heard.setdefault(each.speaker, {})[each.session] = each
    chosen = [own for own in heard.values() if len(own) >= 3][:12]
    cuts = (
        replace(each, source=replace(each.source, spans=((0, 7),)))
        for own in chosen
        for each in list(own.values())[:3]
    )
    network = shared / "models/campplus.onnx"
    result = earwitness.calibrate(earwitness.Corpus("calls", tuple(cuts)), neural=network, jobs=1)
    assert result.bands["telephone"].after < result.bands["telephone"].before
    branches = result.model.backend.branches
    assert len(branches["telephone"].scorers["neural"].cohort.steps) == 12
    adapted, untouched = (branches[band].fusions[0].caution for band in ("telephone", "full"))
    assert adapted.same == 1 > untouched.same
    one, again, other = ([*chosen[who].values()][at].source for who, at in ((0, 0), (0, 1), (1, 0)))
    engine = earwitness.Engine(result.model, neural=network)
    assert engine.verify(one, again).llr > 0 > engine.verify(one, other).llr


def test_a_cases_conditions_pair_every_trial_and_go_on_the_card(biased, calls, monkeypatch):
    recordings = earwitness.read_corpus(calls).recordings
    kinds = cycle(["interview", "call", "lecture"])
    corpus = earwitness.Corpus("case", tuple(replace(r, condition=next(kinds)) for r in recordings))
    sides = set()

    def spy(space, build, band, protocol):
        for block in protocol.blocks:
            sides.update(("known", t.recording.condition) for own in block.enrolments for t in own)
            sides.update(("questioned", take.recording.condition) for take in block.tests)
        return develop(space, build, band, protocol)

    monkeypatch.setattr("earwitness.training.calibrate.develop", spy)
    case = {"known_condition": "interview", "questioned_condition": "call", "jobs": 1}
    result = earwitness.calibrate(corpus, model=biased, **case)
    card = earwitness.Model.from_bytes(result.model.to_bytes(), "case").card
    assert sides == {("known", "interview"), ("questioned", "call")}
    assert card["conditions"] == {"telephone": dict(sides)}
    assert card["calibrated_on"]["telephone"][0]["recordings"] == 16
    assert "'interview' against questioned speech in 'call'" in result.bands["telephone"].statement
    pair = calls / "s200-0.wav", calls / "s200-1.wav"
    page = html.unescape(earwitness.case_report(earwitness.compare(*pair, model=result.model)))
    assert "'interview' against questioned speech in 'call'" in page
    assert "adapted from an earlier one, on <bdi>synthetic" in page
    assert "no independent validation" not in page

    again = earwitness.calibrate(corpus, model=replace(biased, card=card), jobs=1)
    assert "conditions" not in again.model.card
    with pytest.raises(earwitness.EarwitnessError, match=r"5 speakers have .* in 'interview'"):
        earwitness.calibrate(
            replace(corpus, recordings=corpus.recordings[:16]), model=biased, **case
        )
