import os
import shutil
from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from distributed import LocalCluster
from onnx import TensorProto, helper, numpy_helper, save
from voices import write_corpus

import earwitness
from earwitness import Augmentation, Recording, Settings, Source
from earwitness.base.errors import ModelError
from earwitness.parallel.workers import start_workers
from earwitness.parallel.workspace import open_workspace
from earwitness.training.folds import RESERVE
from earwitness.training.pieces import Piece
from earwitness.training.protocol import make_folds, make_protocol
from earwitness.training.takes import copied_takes, cut_takes, long_takes, original_takes
from earwitness.training.train import read_corpora, train_in

QUICK = Settings(systems=("gmm", "prosody"), augmentation=Augmentation(), bands=(), folds=2)


def pieces(speakers=16, sessions=3, each=2, duration=40.0):
    found = []
    for speaker, session, number in np.ndindex(speakers, sessions, each):
        name = f"{speaker}-{session}-{number}"
        labels = Recording(name, Source(Path(name)), str(speaker), "mf"[speaker % 2], str(session))
        found.append(Piece(labels, 0, Path(name, "0"), 8000, duration, QUICK.front_end))
    return found


def test_folds_share_no_speaker_and_trials_are_fair():
    takes = original_takes(pieces(), 8000)
    protocol, kinds = make_protocol(takes + cut_takes(takes), "corpus"), set()
    for block in protocol.blocks:
        for row, column in zip(block.rows, block.columns, strict=True):
            enrolled, test = block.enrolments[row], block.tests[column]
            assert {protocol.folds.of[take.person] for take in (*enrolled, test)} == {block.fold}
            assert {take.recording.sex for take in enrolled} == {test.recording.sex}
            if same := enrolled[0].person == test.person:
                assert test.recording.session not in {take.recording.session for take in enrolled}
            kinds.add((same, len(enrolled) > 1, test.cut is None))
    assert len(kinds) == 8
    assert not protocol.easy
    assert make_protocol(original_takes(pieces(sessions=1), 8000), "corpus").easy


def test_a_large_corpus_reserves_speakers_who_give_no_targets_and_tries_none_of_them():
    found = [
        p for p in pieces(150, 2, 1) if p.recording.session == "0" or int(p.recording.speaker) < 50
    ]
    takes = original_takes(found, 8000)
    folds = make_folds(takes, "corpus", spare=takes)
    reserve = {person for person, fold in folds.of.items() if fold == RESERVE}
    assert (len(reserve), min(map(int, reserve)) >= 50) == (30, True)
    protocol = make_protocol(takes, "corpus", folds)
    assert not reserve & {take.person for block in protocol.blocks for take in block.tests}
    assert reserve <= {take.person for take in protocol.takes}
    assert RESERVE not in make_folds(takes, "corpus", spare=takes[:120]).of.values()


def test_a_large_fold_loses_only_nontargets(monkeypatch):
    def trials():
        block = make_protocol(original_takes(pieces(), 8000), "corpus").blocks[0]
        assert (np.diff(block.columns) >= 0).all()
        pairs = set(zip(block.rows, block.columns, strict=True))
        same = {(r, c) for r, c in pairs if block.enrolments[r][0].person == block.tests[c].person}
        return same, pairs - same

    targets, others = trials()
    monkeypatch.setattr("earwitness.training.protocol._MOST_NONTARGETS", 50)
    kept_targets, kept_others = trials()
    assert kept_targets == targets
    assert kept_others < others
    assert len(kept_others) == 50


def test_short_recordings_are_joined_within_a_session_only():
    takes = original_takes(pieces(speakers=1, sessions=2, each=7, duration=4.0), 8000)
    assert [len(take.pieces) for take in takes] == [5, 2, 5, 2]
    assert all(len({piece.recording.session for piece in take.pieces}) == 1 for take in takes)


def test_a_long_take_is_never_a_target_against_its_own_audio():
    originals = original_takes(pieces(sessions=1, each=12, duration=10.0), 8000)
    longs = long_takes(originals, Augmentation())
    assert [take.duration for take in longs] == [60] * 16
    lengths = set()
    for block in make_protocol(originals + longs, "corpus").blocks:
        for row, column in zip(block.rows, block.columns, strict=True):
            enrolled, test = block.enrolments[row], block.tests[column]
            assert not {p.path for take in enrolled for p in take.pieces} & {
                p.path for p in test.pieces
            }
            lengths.add((enrolled[0].person == test.person, enrolled[0].long, test.long))
    assert {(False, True, True), (True, True, False), (True, False, True)} <= lengths


def test_trials_through_a_simulated_channel_count_for_less(corpus):
    settings = replace(QUICK, systems=("prosody",), augmentation=Augmentation(channels=1))
    with open_workspace() as space:
        full, less = (
            train_in(
                space, read_corpora(corpus), replace(settings, simulated_weight=weight)
            ).development["telephone"]
            for weight in (1.0, 0.1)
        )
    ratios = (less.importance / full.importance)[~full.is_target]
    assert set(np.round(ratios / ratios.max(), 6)) == {0.1, 1}


def test_a_change_of_speed_makes_a_new_speaker_of_the_same_person():
    originals = original_takes(pieces(speakers=4), 8000)
    copies = copied_takes(originals, Augmentation(channels=1, speeds=(0.9,), limit=20), {})
    assert len(copies) == 24
    assert len({take.person for take in copies}) == 2
    assert len({take.recording.speaker for take in copies}) == 4
    assert all(voice.recording.speaker != t.person for t in copies for voice in t.voices)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "too small"),
        (["--systems", "gnn"], "no system 'gnn'"),
        (["--systems", "neural"], "--neural"),
    ],
)
def test_what_cannot_be_trained_gets_one_line(run, tmp_path, arguments, cause):
    folder = write_corpus(tmp_path / "tiny", range(3), takes=2, seconds=2)
    status, _, errors = run("train", folder, "-o", tmp_path / "model", *arguments)
    assert (status, errors.count("\n")) == (2, 1)
    assert cause in errors
    assert not (tmp_path / "model").exists()


@pytest.fixture(scope="module")
def quick(corpus):
    return earwitness.train(corpus, QUICK, jobs=1)


def test_threads_and_a_cache_change_nothing(quick, corpus, tmp_path):
    assert earwitness.train(corpus, QUICK, jobs=3, cache=tmp_path).key == quick.key
    assert earwitness.train(corpus, QUICK, cache=tmp_path).key == quick.key
    assert [folder.stat().st_mode & 0o777 for folder in tmp_path.iterdir()] == [0o700]


def test_a_bad_recording_is_set_aside_and_no_voice_is_left_on_disk(
    corpus, tmp_path, caplog, monkeypatch
):
    folder = shutil.copytree(corpus, tmp_path / "train")
    (folder / "s3-1.wav").write_bytes(b"")
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(temporary))
    model = earwitness.train(folder, replace(QUICK, systems=("prosody",)))
    assert "s3-1.wav" in caplog.text
    assert model.card["trained_on"][0]["recordings"] == 63
    assert not list(temporary.iterdir())


@pytest.fixture(scope="module")
def scheduler():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, **options) as cluster:
        yield cluster.scheduler_address


def test_processes_give_the_model_and_scores_of_one_core(quick, corpus, strangers, monkeypatch):
    monkeypatch.setattr("earwitness.parallel.processes.MANY_TASKS", 1)
    assert earwitness.train(corpus, QUICK, jobs=2).key == quick.key
    trials = strangers / "trials-single"
    one, two = (earwitness.score(trials, strangers, model=quick, jobs=n).columns for n in (1, 2))
    np.testing.assert_equal(two, one)


def test_a_cluster_gives_the_local_model_and_scores(
    quick, scheduler, corpus, strangers, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    model, trials = (
        earwitness.train(corpus, QUICK, scheduler=scheduler),
        strangers / "trials-single",
    )
    local = earwitness.score(trials, strangers, model=quick).columns
    remote = earwitness.score(trials, strangers, model=model, scheduler=scheduler).columns
    for name, column in local.items():
        np.testing.assert_allclose(remote[name], column, atol=1e-3)


def test_a_worker_killed_in_mid_run_changes_nothing(scheduler, tmp_path):
    def square(number):
        if number == 7 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), 9)
        return number**2

    with start_workers(scheduler=scheduler) as workers:
        assert list(workers.map(square, range(20))) == [number**2 for number in range(20)]
    assert (tmp_path / "killed").exists()


def network(path, seed):
    """A random projection of how much each band varies: a speaker embedder, if a poor one."""
    weights = np.random.default_rng(seed).normal(size=(80, 24)).astype("f4")
    nodes = [
        helper.make_node("Abs", ["feats"], ["size"]),
        helper.make_node("ReduceMean", ["size"], ["mean"], axes=[1], keepdims=0),
        helper.make_node("MatMul", ["mean", "weights"], ["embs"]),
    ]
    ports = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)]
        for name, shape in (("feats", ("B", "T", 80)), ("embs", ("B", 24)))
    ]
    graph = helper.make_graph(nodes, "tiny", *ports, [numpy_helper.from_array(weights, "weights")])
    save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8), path)
    return path


def test_a_model_works_with_its_own_network_or_none_and_refuses_others(
    quick, corpus, strangers, tmp_path
):
    own, other = network(tmp_path / "own.onnx", 0), network(tmp_path / "other.onnx", 1)
    model, pair = earwitness.train(corpus, QUICK, neural=own), [strangers / "s100-0.wav"] * 2
    model.save(tmp_path / "model")
    assert str(tmp_path).encode() not in ZipFile(tmp_path / "model").read("model.safetensors")
    moved = own.rename(tmp_path / "moved.onnx")
    trials = strangers / "trials-single"
    scores = earwitness.score(trials, strangers, model=model, neural=moved)
    assert earwitness.evaluate(scores, trials).systems["neural"].eer < 0.3
    assert earwitness.verify(*pair, model=model).llr == earwitness.verify(*pair, model=quick).llr
    with pytest.raises(ModelError, match="not the network"):
        earwitness.verify(*pair, model=model, neural=other)
    with pytest.raises(ModelError, match="without a network"):
        earwitness.verify(*pair, model=quick, neural=moved)

    store = earwitness.Store(tmp_path / "store", model=model, neural=moved)
    store.enroll("with", pair[0])
    without = earwitness.Store(store.path, neural="none")
    without.enroll("without", strangers / "s102-0.wav", force=True)
    assert "neural" in store.verify("with", pair[0]).systems
    assert "neural" not in store.verify("without", pair[0]).systems
    assert store.identify(pair[0]).candidates[0].speaker == "with"


def test_the_bundled_model_works_with_campplus(shared):
    examples = Path(__file__).parents[2] / "examples"
    first, second, other = (examples / f"voice-{name}.flac" for name in ("a-1", "a-2", "b"))
    campplus = shared / "models/campplus.onnx"
    verdict = earwitness.verify(first, second, neural=campplus)
    assert (verdict.decision, verdict.contributions["neural"] > 0) == ("same", True)
    assert earwitness.verify(first, other, neural=campplus).decision == "different"
