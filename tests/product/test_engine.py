import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits
from voices import RATE, speak

import earwitness
from earwitness.audio.reader import read
from earwitness.features.analysis import Step
from earwitness.model.listener import Listener
from earwitness.parallel.blas import one_blas_thread

FORMATS = Path(__file__).parents[1] / "formats"
MODEL, NETWORK = FORMATS / "model-1-network.ewm", FORMATS / "network.onnx"


def said(speaker, take=0):
    return speak(speaker, take, 3.0)[0], RATE


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


@pytest.fixture
def host():
    """A program whose BLAS has three threads, as if it had started so."""

    def elsewhere(function):
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(function).result()

    limits = elsewhere(lambda: threadpool_limits(3, "blas"))
    yield
    elsewhere(limits.restore_original_limits)


@pytest.mark.parametrize(("name", "network"), [(MODEL, NETWORK), (FORMATS / "model-1.ewm", None)])
def test_sixteen_threads_on_one_engine_give_the_serial_answers(host, name, network):
    pairs = [(said(100 + number), said(100 + number // 2, 1)) for number in range(16)]
    alone, shared = (earwitness.Engine(name, neural=network, jobs=jobs) for jobs in (1, 2))
    expected, start = [alone.verify(*pair).to_json() for pair in pairs], threading.Barrier(16)

    def verify(pair):
        start.wait()
        return shared.verify(*pair).to_json()

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(verify, pairs)) == expected
    assert blas_threads() == {3}
    assert len({each["systems"]["gmm"] for each in expected}) == 16


def test_calls_that_overlap_leave_blas_as_they_found_it(host):
    first = one_blas_thread()
    first.__enter__()
    with ThreadPoolExecutor(1) as other:
        other.submit((second := one_blas_thread()).__enter__).result()
        first.__exit__(None, None, None)
        assert blas_threads() == {1}
        other.submit(second.__exit__, None, None, None).result()
    assert blas_threads() == {3}
    with pytest.raises(earwitness.AudioError):
        earwitness.Engine(MODEL).verify(said(100), (np.zeros(RATE), RATE))
    assert blas_threads() == {3}


def test_every_task_runs_on_an_engine_and_its_network(strangers, tmp_path):
    engine = earwitness.Engine(MODEL, neural=shutil.copy(NETWORK, tmp_path))
    (tmp_path / NETWORK.name).unlink()  # it is loaded already
    a, b = strangers / "s100-0.wav", strangers / "s100-1.wav"
    expected = engine.verify(a, b).systems
    assert "neural" in expected
    assert earwitness.verify(a, b, model=engine).systems == expected
    store = earwitness.Store(tmp_path / "people.db", model=engine)
    store.enroll("a", a)
    assert store.verify("a", b).systems == expected
    listed = earwitness.score(earwitness.Trials.of([(a.stem, b.stem)]), strangers, model=engine)
    assert {name: listed.columns[name][0] for name in expected} == pytest.approx(expected)
    with pytest.raises(earwitness.EarwitnessError, match="has its own networks"):
        earwitness.verify(a, b, model=engine, neural=NETWORK)


def test_a_network_reaches_worker_processes(strangers, monkeypatch):
    monkeypatch.setattr("earwitness.parallel.processes.MANY_TASKS", 1)
    engine, trials = earwitness.Engine(MODEL, neural=NETWORK), [("s100-0", "s101-1")]
    one, two = (
        earwitness.score(earwitness.Trials.of(trials), strangers, model=engine, jobs=jobs).columns
        for jobs in (1, 2)
    )
    np.testing.assert_equal(two, one)
    assert "neural" in two


def test_summaries_outlive_a_calibration_without_the_network(strangers):
    before = earwitness.load(MODEL)
    after = earwitness.calibrate(strangers, model=before).model
    assert after.extractor.fingerprint == before.extractor.fingerprint
    old, new = (earwitness.Engine(each, neural=NETWORK) for each in (before, after))
    first, second = old.summarise(said(100), said(100, 1))
    verdict = new.judge(new.enrol([first]), new.probe(second))
    fresh = replace(new.verify(said(100), said(100, 1)), voices=((), ()), matched=(None, None))
    assert verdict.to_json() == fresh.to_json()
    assert "neural" in verdict.systems


class FirstHalf(Step):
    detector: Step

    def compute(self, analysis):
        return analysis[self.detector] & (
            np.arange(analysis.frame_count) < analysis.frame_count / 2
        )


class Beginning(Step):
    def compute(self, analysis):
        return np.arange(analysis.frame_count) < 200


def with_front_end(model, **changes):
    front_end = replace(model.extractor.front_end, **changes)
    return replace(model, extractor=replace(model.extractor, front_end=front_end))


def test_every_system_hears_through_the_models_own_speech_detector():
    model, audio = earwitness.load(MODEL), (speak(100, 0)[0], RATE)
    other = with_front_end(model, speech=FirstHalf(model.extractor.front_end.speech))
    assert other.extractor.fingerprint != model.extractor.fingerprint
    (whole,), (half,) = (
        earwitness.Engine(m, neural=NETWORK).summarise(audio) for m in (model, other)
    )
    amounts = [
        (s.quality["full"].seconds, p["gmm"].counts.sum(), p["prosody"].voiced, p["neural"].weight)
        for s in (half, whole)
        for p in [s.parts["full"]]
    ]
    assert np.divide(*amounts) == pytest.approx([0.5] * 4, abs=0.1)


def test_a_screen_cuts_the_samples_before_anything_hears_them():
    model, (samples, _) = earwitness.load(MODEL), said(100)
    (screened,) = earwitness.Engine(with_front_end(model, screen=Beginning())).summarise(said(100))
    assert screened.key == earwitness.Engine(model).summarise((samples[: 2 * RATE], RATE))[0].key


@pytest.mark.parametrize(("rate", "band"), [(16000, "full"), (8000, "telephone")])
def test_a_pair_is_heard_in_the_band_that_it_shares(rate, band, monkeypatch):
    engine, folder = earwitness.Engine(neural="none"), Path(__file__).parents[2] / "examples"
    a, b = (
        folder / "voice-a-1.flac",
        (read(earwitness.Source(folder / "voice-b.flac"), rate=rate), rate),
    )
    known, questioned = engine.summarise(a, b)
    expected = engine.judge(engine.enrol([known]), engine.probe(questioned))
    for guess in (Listener.begins_wide, lambda *_: True, lambda *_: False):
        monkeypatch.setattr(Listener, "begins_wide", guess)
        found = engine.verify(a, b)
        assert (found.band, found.llr) == (band, expected.llr)
        assert found.contributions == expected.contributions
