import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from earwitness.features import network
from earwitness.features.network import open_network

LIKE_CAMPPLUS = {"ceil_mode": 1, "count_include_pad": 1, "pads": [0, 0]}


def pooler(**attributes):
    """A network that gives the mean square of each filter over each 200 frames."""
    nodes = [
        helper.make_node("Transpose", ["feats"], ["turned"], perm=[0, 2, 1]),
        helper.make_node("Mul", ["turned", "turned"], ["squared"]),
        helper.make_node("Mul", ["squared", "gain"], ["scaled"]),
        helper.make_node(
            "AveragePool", ["scaled"], ["pooled"], kernel_shape=[200], strides=[200], **attributes
        ),
        helper.make_node("Flatten", ["pooled"], ["embs"]),
    ]
    inputs = [helper.make_tensor_value_info("feats", TensorProto.FLOAT, ("B", "T", 80))]
    outputs = [helper.make_tensor_value_info("embs", TensorProto.FLOAT, None)]
    weights = [numpy_helper.from_array(np.ones((80, 1), np.float32), "gain")]
    graph = helper.make_graph(nodes, "pooler", inputs, outputs, weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)


def test_a_last_short_window_is_averaged_over_its_own_length(tmp_path):
    onnx.save(pooler(**LIKE_CAMPPLUS), tmp_path / "net.onnx")
    net = open_network(tmp_path / "net.onnx")
    squares = net._inputs(network._fixed_signal())[0][0] ** 2
    expected = np.stack([squares[:200].mean(axis=0), squares[200:].mean(axis=0)], axis=1)
    np.testing.assert_allclose(net.signature(), expected.ravel(), rtol=1e-4)


def test_a_network_finds_its_separate_weights(tmp_path):
    path = tmp_path / "net.onnx"
    onnx.save(pooler(**LIKE_CAMPPLUS), path, save_as_external_data=True, size_threshold=0)
    assert open_network(path).signature().all()


def test_the_probe_notices_wrong_pooling_and_old_probes_are_still_recognised(tmp_path):
    onnx.save(pooler(**LIKE_CAMPPLUS), tmp_path / "net.onnx")
    net = open_network(tmp_path / "net.onnx")
    assert net.gives(net.signature())
    assert net.gives(net.embed(network._fixed_signal()[:32000]))
    assert not net.gives((net.signature().reshape(80, 2) * [1, 48 / 200]).ravel())
