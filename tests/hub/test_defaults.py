"""Which networks a command takes, and what it says of them."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from stand_in import FORMATS, MODEL, NETWORK

import earwitness
from earwitness.base.errors import ModelError
from earwitness.features.network import open_network, recognise
from earwitness.hub import fetch
from earwitness.hub.catalogue import EMBEDDERS
from earwitness.systems.default.network import NetworkSystem

PAIR = [Path(__file__).parents[2] / f"examples/voice-a-{take}.flac" for take in (1, 2)]
VERIFY = ("verify", *PAIR, "--model", MODEL)


def test_the_first_use_downloads_and_every_form_of_the_result_names_the_network(hub, run, tmp_path):
    _, text, errors = run(*VERIFY, "--report", tmp_path / "case.html")
    assert "Networks: campplus" in text
    assert ">campplus<" in (tmp_path / "case.html").read_text()
    (line,) = errors.splitlines()
    assert all(words in line for words in ("CAM++", "Apache-2.0"))
    _, text, errors = run(*VERIFY, "--json")
    assert (json.loads(text)["networks"], errors, len(hub.asked)) == (["campplus"], "", 1)
    assert json.loads(text)["llr"] == earwitness.verify(*PAIR, model=MODEL, neural=NETWORK).llr


@pytest.mark.parametrize("mode", ["refusing", "silent", "offline"])
def test_without_the_hub_the_model_answers_alone_and_one_line_says_so(hub, run, monkeypatch, mode):
    _, expected, errors = run(*VERIFY, "--neural", "none")
    assert ("Networks: none" in expected, errors, hub.asked) == (True, "", [])
    hub.mode = mode
    monkeypatch.setattr(fetch, "_SHORT_PATIENCE", 1.0)
    monkeypatch.setenv("HF_HUB_OFFLINE", str(int(mode == "offline")))
    _, text, errors = run(*VERIFY)
    assert text == expected
    (line,) = errors.splitlines()
    assert "earwitness networks download" in line


def test_a_program_is_told_once_and_an_error_stays_one_line(hub, run, caplog, monkeypatch):
    monkeypatch.setenv("EARWITNESS_NETWORKS", "absent")
    status, _, errors = run("verify", "absent.wav", PAIR[0], "--model", MODEL)
    assert (status, errors.count("\n"), "absent.wav" in errors) == (2, 1, True)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.delenv("EARWITNESS_NETWORKS")
    caplog.clear()
    assert earwitness.Engine(MODEL).networks == earwitness.Engine(MODEL).networks == {}
    assert len(caplog.records) == 1


def test_a_store_made_without_the_hub_says_how_it_can_gain_the_network(hub, run, tmp_path):
    enroll, claim = (
        (*words, "--store", tmp_path / "s.db")
        for words in (("enroll", "ann", PAIR[0]), ("verify", "--speaker", "ann", PAIR[1]))
    )
    hub.mode = "refusing"
    assert "again with `campplus` as the network" in run(*enroll, "--model", MODEL)[2]
    hub.mode = "reachable"
    assert (run(*enroll)[2], "Networks: none" in run(*claim)[1]) == ("", True)
    run(*enroll, "--neural", "campplus")
    assert "Networks: campplus" in run(*claim)[1]


def test_a_network_that_is_named_is_had_or_is_an_error(hub, run):
    hub.mode = "refusing"
    status, text, _ = run(*VERIFY, "--neural", "campplus", "--json")
    assert (status, json.loads(text)["error"]["code"]) == (2, "download_failed")
    hub.mode = "reachable"
    assert earwitness.Engine(MODEL, neural="campplus").networks == {"neural": "campplus"}


def test_nothing_is_downloaded_that_the_model_cannot_use(hub, monkeypatch, caplog):
    for name in ("model-1.ewm", "model-1-calibrated.ewm"):
        assert not earwitness.Engine(FORMATS / name).networks
        with pytest.raises(ModelError, match="without a network"):
            earwitness.Engine(FORMATS / name, neural="campplus")
    with pytest.raises(ModelError, match=r"not the network.*campplus"):
        earwitness.Engine(MODEL, neural="resnet34")
    assert not caplog.records
    # Now the model's network is one that nobody has published.
    monkeypatch.setitem(EMBEDDERS, "campplus", replace(EMBEDDERS["campplus"], marks={"other"}))
    with pytest.raises(ModelError, match=r"not the network.*tiny\.onnx"):
        earwitness.Engine(MODEL, neural="campplus")
    assert not earwitness.Engine(MODEL).networks
    assert "tiny.onnx, whose file was not given" in caplog.text
    assert not hub.asked


def test_a_folder_gives_the_network_unless_its_file_is_damaged(hub, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("EARWITNESS_NETWORKS", str(tmp_path))
    (tmp_path / "campplus.onnx").write_text("<html>")
    assert not earwitness.Engine(MODEL).networks
    assert "not a usable ONNX network" in caplog.text
    shutil.copy(NETWORK, tmp_path / "campplus.onnx")
    assert (earwitness.Engine(MODEL).networks, hub.asked) == ({"neural": "campplus"}, [])


def test_scores_name_their_networks(hub, strangers, tmp_path):
    (tmp_path / "trials").write_text("s100-0 s101-1\n")
    for neural, names in ((None, ["campplus"]), ("none", [])):
        scores = earwitness.score(tmp_path / "trials", strangers, model=MODEL, neural=neural)
        assert (scores.networks, "neural" in scores.columns) == (names, bool(names))


def test_training_takes_the_network_only_for_the_default_presets_own_systems(hub, caplog):
    of = earwitness.Settings.of
    for settings, neural in ((of("paper"), None), (of(systems=["gmm"]), None), (of(), "none")):
        assert settings.using(neural) is settings
    with pytest.raises(earwitness.EarwitnessError, match="needs a network"):
        of(systems=["neural"]).using("none")
    assert not hub.asked
    hub.mode = "refusing"
    assert of().using(None).names() == of().names()
    assert "status 403" in caplog.text
    with pytest.raises(ModelError, match="status 403"):
        of(systems=["neural"]).using(None)
    hub.mode = "reachable"
    assert of(systems=["neural"]).using(None).names() == ("neural",)
    assert of().using(None).names() == (*of().names(), "neural")
    assert of().using(None).custom["neural"].name == "campplus"


def test_a_known_system_runs_on_the_pinned_file_alone_if_no_mark_fits(hub, monkeypatch, tmp_path):
    monkeypatch.setitem(EMBEDDERS, "campplus", replace(EMBEDDERS["campplus"], marks=frozenset()))
    assert NetworkSystem.known("campplus").network.known.name == "campplus"
    (tmp_path / "other.onnx").write_bytes(NETWORK.read_bytes() + b"\x32\x00")  # an empty comment
    with pytest.raises(ModelError, match="is not campplus"):
        NetworkSystem.known("campplus", tmp_path / "other.onnx")


def test_a_saved_model_finds_the_network_of_a_known_system(hub, tmp_path):
    model, known = earwitness.load(MODEL), {"neural": NetworkSystem.known("campplus", NETWORK)}
    systems = {band: own | known for band, own in model.extractor.systems.items()}
    replace(model, extractor=replace(model.extractor, systems=systems)).save(tmp_path / "model")
    ours, theirs = (earwitness.verify(*PAIR, model=each) for each in (tmp_path / "model", MODEL))
    assert (ours.networks, ours.llr) == (["campplus"], theirs.llr)


def test_campplus_is_recognised_by_no_vector_of_its_own(shared):
    system = NetworkSystem.known("campplus", shared / "models/campplus.onnx")
    assert not system.signature.any()
    assert not system.runs_on(open_network(NETWORK))
    signature, random = system.network.as_exported().signature(), np.random.default_rng(0)
    for _ in range(50):  # exports differ by far less than this
        noise = 0.03 * signature.std() * random.normal(size=len(signature))
        assert recognise(signature + noise).name == "campplus"
        assert recognise(random.permutation(signature)) is None


def test_the_bundled_model_asks_for_campplus():
    assert earwitness.load().extractor.networks["neural"].title == "campplus"
