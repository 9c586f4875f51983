import os
from concurrent.futures import ThreadPoolExecutor

import kaldi_native_fbank as knf
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from earwitness.audio.reader import read
from earwitness.audio.source import Source
from earwitness.base.errors import ModelError
from earwitness.features import network
from earwitness.features.network import open_network

NEMO = {
    "framework": "nemo",
    "window_size_ms": "25",
    "window_stride_ms": "10",
    "window_type": "hann",
    "feature_normalize_type": "per_feature",
}


def save(path, name="feats", shape=("B", "T", 80), operator="Flatten", gain=1, **metadata):
    """A network whose embedding is its input, flattened, which lays the front end bare."""
    inputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)]
    if metadata.get("framework") == "nemo":
        inputs.append(helper.make_tensor_value_info("length", TensorProto.INT64, ["B"]))
    nodes = [
        helper.make_node("Mul", [name, "gain"], ["scaled"]),
        helper.make_node(operator, ["scaled"], ["embs"]),
    ]
    output = helper.make_tensor_value_info("embs", TensorProto.FLOAT, None)
    weights = [numpy_helper.from_array(np.array(gain, np.float32), "gain")]
    graph = helper.make_graph(nodes, "tiny", inputs, [output], weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    helper.set_model_props(model, metadata)
    onnx.save(model, path)
    return path


def reference(samples, window, *, filters=80, nemo=False):
    options = knf.FbankOptions()
    options.frame_opts.dither = 0
    options.frame_opts.window_type = window
    options.frame_opts.remove_dc_offset = not nemo
    options.mel_opts.num_bins = filters
    options.mel_opts.low_freq, options.mel_opts.high_freq = 0 if nemo else 20, 0
    options.mel_opts.is_librosa = nemo
    bank = knf.OnlineFbank(options)
    bank.accept_waveform(16000, samples.tolist())
    features = np.array([bank.get_frame(t) for t in range(bank.num_frames_ready)])
    return features - features.mean(axis=0)


@pytest.fixture
def samples():
    """Noise with a stretch so faint that the scale of the samples decides if it is floored."""
    noise = np.random.default_rng(0).normal(0, 0.1, 16000).astype(np.float32)
    noise[4000:6000] *= 1e-4
    return noise


@pytest.mark.parametrize(
    ("name", "metadata", "window", "scale", "filters"),
    [
        ("feats", {}, "hamming", 32768, 80),
        ("feats", {}, "hamming", 32768, 64),
        ("feats", {"framework": "wespeaker", "normalize_samples": "0"}, "hamming", 32768, 80),
        ("feature", {}, "povey", 1, 80),
        ("x", {"framework": "3d-speaker", "feature_normalize_type": "global-mean"}, "povey", 1, 80),
    ],
)
def test_front_end_is_kaldis(tmp_path, samples, name, metadata, window, scale, filters):
    path = save(tmp_path / "net.onnx", name, ("B", "T", filters), **metadata)
    embedding = open_network(path).embed(samples)
    assert embedding.dtype == np.float32
    expected = reference(samples * scale, window, filters=filters)
    np.testing.assert_allclose(embedding, expected.ravel(), atol=5e-3)


def test_nemo_front_end(tmp_path):
    samples = np.random.default_rng(0).normal(0, 30, 16000)  # Far above either side's floor.
    path = save(tmp_path / "net.onnx", "audio_signal", ("B", 80, "T"), **NEMO)
    expected = reference(samples, "hanning", nemo=True)
    expected /= expected.std(axis=0)
    np.testing.assert_allclose(open_network(path).embed(samples), expected.T.ravel(), atol=5e-3)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"name": "x"}, "not a speaker embedder"),
        ({"shape": ("B", "N")}, "not a speaker embedder"),
        ({"framework": "other"}, "not a speaker embedder"),
        ({"feature_normalize_type": "other"}, "not a speaker embedder"),
        (NEMO | {"shape": ("B", 80, "T"), "window_type": "other"}, "not a speaker embedder"),
        ({"sample_rate": "8000"}, "8000 Hz"),
        ({"shape": (1, 200, 80)}, "exactly 200 frames"),
        ({"shape": (2, "T", 80)}, "the network failed"),
        ({"operator": "Identity"}, "no finite vector"),
        ({"gain": np.nan}, "no finite vector"),
    ],
)
def test_refuses_other_networks(tmp_path, settings, cause):
    with pytest.raises(ModelError, match=rf"net\.onnx: .*{cause}") as caught:
        open_network(save(tmp_path / "net.onnx", **settings))
    assert "\n" not in str(caught.value)


def test_refuses_what_is_no_network(tmp_path):
    with pytest.raises(ModelError, match=r"no such file.*campplus"):
        open_network(tmp_path / "absent.onnx")
    (tmp_path / "page.onnx").write_text("<html>Not found</html>")
    with pytest.raises(ModelError, match="not a usable ONNX network"):
        open_network(tmp_path / "page.onnx")


def test_turns_telemetry_off(tmp_path, monkeypatch):
    open_network(save(tmp_path / "first.onnx"))
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    open_network(save(tmp_path / "second.onnx"))
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


def test_opens_once_until_the_file_changes(tmp_path):
    path = save(tmp_path / "net.onnx")
    first = open_network(path)
    assert open_network(str(path)) is first
    os.utime(save(path, gain=2), (0, 0))
    np.testing.assert_allclose(open_network(path).signature(), 2 * first.signature())


def test_the_fixed_signal_never_changes():
    signal = network._fixed_signal()
    assert len(signal) == 40000
    pinned = [-0.00249982, -0.02314723, -0.03027302, 0.02262316, -0.01062073]
    np.testing.assert_allclose(signal[[1, 2001, 17777, 30003, 39001]], pinned, atol=1e-7)


def test_campplus(shared):
    net = open_network(shared / "models" / "campplus.onnx").as_exported()
    files = sorted((shared / "calls" / "train" / "audio").iterdir())[:2]
    a, b = (read(Source(file)) for file in files)
    windows = [a[:64000], a[64000:128000], b[:64000]]
    first, second, other = serial = [net.embed(window) for window in windows]
    with ThreadPoolExecutor(3) as pool:
        np.testing.assert_array_equal(list(pool.map(net.embed, windows)), serial)

    features = reference(windows[0], "povey")[None].astype(np.float32)
    np.testing.assert_allclose(first, net._session.run(None, {"x": features})[0][0], atol=5e-3)
    assert np.corrcoef(first, second)[0, 1] > np.corrcoef(first, other)[0, 1] + 0.1
    assert net.signature().shape == net.embed(np.zeros(10, np.float32)).shape == (192,)
