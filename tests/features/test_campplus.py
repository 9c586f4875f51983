"""CAM++'s copy in eight bits, beside the files that it is made from."""

import pickle
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest

import earwitness
from earwitness.audio.reader import read
from earwitness.audio.source import Source
from earwitness.base.errors import ModelError
from earwitness.features import campplus
from earwitness.features.network import open_network
from earwitness.systems.default.network import NetworkSystem
from earwitness.systems.scorers.cosine import unit

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("voice-*.flac"))


@pytest.fixture(scope="module")
def exports(shared, tmp_path_factory):
    """The network as it is published, and with its output rectified."""
    folder, model = tmp_path_factory.mktemp("exports"), onnx.load(shared / "models/campplus.onnx")
    last = model.graph.node[-1]
    if last.op_type != "Relu":
        last.output[0] = "signed"
        model.graph.node.append(onnx.helper.make_node("Relu", ["signed"], ["embedding"]))
    for name, operator in (("rectified", "Relu"), ("signed", "Identity")):
        model.graph.node[-1].op_type = operator
        onnx.save(model, folder / f"{name}.onnx")
    return folder / "signed.onnx", folder / "rectified.onnx"


@pytest.mark.parametrize("seconds", [0.3, 2, 2.02, 4.01, 9])
def test_the_copy_gives_the_published_networks_vectors(exports, seconds):
    copy = open_network(exports[0])
    assert (copy.rebuilt, copy.as_exported().rebuilt) == (True, False)
    for path in EXAMPLES:
        samples = read(Source(path))[16000:][: round(seconds * 16000)]
        assert unit(copy.embed(samples)) @ unit(copy.as_exported().embed(samples)) > 0.96


def test_both_exports_give_one_verdict(exports):
    signed, rectified = (earwitness.verify(*EXAMPLES[1:3], neural=each) for each in exports)
    assert (signed.networks, signed.decision) == (["campplus"], "different")
    assert signed.to_json() == rectified.to_json()


def test_a_model_with_a_signature_runs_on_the_file_as_it_is(exports):
    network = open_network(exports[1])
    old = NetworkSystem("campplus", network.as_exported().signature())
    assert old.runs_on(network)
    assert pickle.loads(pickle.dumps(old.on(network))).network is network.as_exported()
    assert pickle.loads(pickle.dumps(NetworkSystem.of(network))).network is network


def test_the_copy_is_kept_and_made_again_if_it_is_damaged(exports, tmp_path, monkeypatch):
    def opened(name):
        return open_network(shutil.copy(exports[0], tmp_path / name)).signature()

    monkeypatch.setenv("HF_ASSETS_CACHE", str(tmp_path / "assets"))
    first = opened("a.onnx")
    (kept,) = (tmp_path / "assets").rglob("*.onnx")
    content = kept.read_bytes()
    kept.write_bytes(content[:1000])
    np.testing.assert_array_equal(opened("b.onnx"), first)
    assert kept.read_bytes() == content
    with monkeypatch.context() as patch:
        patch.delattr(campplus, "rebuild")
        np.testing.assert_array_equal(opened("c.onnx"), first)
    monkeypatch.setenv("HF_ASSETS_CACHE", str(tmp_path / "a.onnx"))  # no folder can be made there
    np.testing.assert_array_equal(opened("d.onnx"), first)


def test_an_export_that_cannot_be_copied_serves_only_if_it_is_signed(
    exports, tmp_path, monkeypatch
):
    monkeypatch.setenv("HF_ASSETS_CACHE", str(tmp_path))
    monkeypatch.setattr(campplus, "_CONVOLUTIONS", 0)
    signed, rectified = (shutil.copy(each, tmp_path) for each in exports)
    assert not NetworkSystem.known("campplus", signed).network.rebuilt
    with pytest.raises(ModelError, match="is not campplus"):
        NetworkSystem.known("campplus", rectified)
