import numpy as np
import pytest
from onnx import TensorProto, helper
from scipy.signal import correlate

from earwitness.features.graph import Graph
from earwitness.features.runtime import open_session


def run(build, x):
    graph, kind = Graph(), helper.np_dtype_to_tensor_dtype(x.dtype)
    port = helper.make_tensor_value_info("x", kind, x.shape)
    source = helper.make_model(helper.make_graph([], "empty", [port], []))
    output = graph("Cast", build(graph), to=TensorProto.FLOAT)
    return open_session(graph.file(source, output), "test").run(None, {"x": x})[0]


def test_a_convolution_of_bytes_is_the_plain_one_rounded_and_rectified():
    rng = np.random.default_rng(0)
    x = rng.integers(256, size=(1, 9, 7, 16), dtype=np.uint8)
    weights, bias = rng.normal(0, 0.03, (16, 16, 3, 3)), rng.normal(0, 20, 16)
    found = run(lambda g: g.convolve("x", weights, bias, zeros=(128, 0), pads=[1] * 4), x)
    padded = np.pad(x[0] - 128.0, ((1, 1), (1, 1), (0, 0)))
    plain = np.dstack([correlate(padded, each.transpose(1, 2, 0), "valid") for each in weights])
    np.testing.assert_allclose(found[0], (plain + bias).clip(0, 255), atol=2)


@pytest.mark.parametrize("floats", [False, True])
def test_the_largest_products_do_not_overflow(floats):
    x = np.full((1, 5, 64), 127, np.float32 if floats else np.uint8)
    x[0, 0] = 0
    weights = np.stack([np.ones(64), -np.ones(64), np.linspace(0, 1, 64)])

    def layer(graph):
        return (
            graph.dense_floats("x", weights) if floats else graph.dense("x", weights, np.zeros(3))
        )

    np.testing.assert_allclose(run(layer, x), x @ weights.T, rtol=0.01)
