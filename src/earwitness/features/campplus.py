"""CAM++ rebuilt from an export's weights, to compute in eight bits.

The network is that of H. Wang and others, "CAM++: a fast and efficient network for speaker
verification using context-aware masking", Interspeech 2023. Most layers' ranges come from the
statistics in their batch normalisations, so no speech is needed to set them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from earwitness.base.types import Floats
from earwitness.features.graph import ONE, ZERO, Graph
from earwitness.features.runtime import open_session

_BLOCKS = (12, 24, 16)  # layers in each densely connected block
_GROWTH = 32  # channels that each of them adds
_HEAD, _CONVOLUTIONS, _NORMALISATIONS = 12, 225, 56  # as PyTorch exports them
_STRETCH = 100  # frames that share a mask
_MIDDLE = 128  # the byte that stands for zero, where values have a sign
_DEVIATIONS = 9.0  # of a dense block's features, to each side, that a byte spans
_PEAK = 80  # the byte for the example's largest value, which leaves speech room above it
_LOUDEST = 16.0  # of the log filterbank, once its mean is gone
_FLOAT = onnx.TensorProto.FLOAT


@dataclass(frozen=True)
class _Convolution:
    weights: Floats
    bias: Floats
    shape: dict[str, Any]  # the node's strides, pads and dilations


@dataclass(frozen=True)
class _Normalisation:
    """gain · (x − mean) / deviation + shift"""

    gain: Floats
    shift: Floats
    mean: Floats
    deviation: Floats


def rebuild(path: Path, example: Floats) -> bytes | None:
    """An ONNX file for one recording at a time, or None if the export has other layers.

    `example` is some input: (1, frames, filters). The output has both signs, as the published
    network's has, even if the export rectifies it.
    """
    source = onnx.load(path)
    convolutions, normalisations = _layers(source)
    if (len(convolutions), len(normalisations)) != (_CONVOLUTIONS, _NORMALISATIONS):
        return None
    head, rest = convolutions[:_HEAD], iter(convolutions[_HEAD:])
    graph = Graph()
    x, step = _head(graph, source.graph.input[0].name, head, _peaks(source, example))
    x = _trunk(graph, x, step, rest, normalisations)
    return graph.file(source, _pool(graph, x, next(rest), normalisations[-1]))


def _layers(source: onnx.ModelProto) -> tuple[list[_Convolution], list[_Normalisation]]:
    nodes, convolutions, normalisations = source.graph.node, [], []
    tensors = {each.name: each for each in source.graph.initializer}
    for node in nodes:
        if node.op_type == "Constant":
            tensors[node.output[0]] = node.attribute[0].t
        elif node.op_type == "Identity" and node.input[0] in tensors:
            tensors[node.output[0]] = tensors[node.input[0]]
        elif node.op_type in ("Conv", "BatchNormalization") and tensors.keys() >= {*node.input[1:]}:
            arrays = [numpy_helper.to_array(tensors[name]) for name in node.input[1:]]
            given = {each.name: helper.get_attribute_value(each) for each in node.attribute}
            if node.op_type == "Conv":
                weights, bias, *_ = *arrays, np.zeros(len(arrays[0]), np.float32)
                convolutions.append(_Convolution(weights, bias, given))
            else:
                gain, shift, mean, variance = arrays
                deviation = np.sqrt(variance + given["epsilon"])
                normalisations.append(_Normalisation(gain, shift, mean, deviation))
    return convolutions, normalisations


def _peaks(source: onnx.ModelProto, example: Floats) -> Iterator[float]:
    """The largest size of each of the head's outputs, in the order in which `_head` makes them."""
    nodes, name = source.graph.node, source.graph.input[0].name
    nodes = nodes[: [node.op_type for node in nodes].index("Shape")]
    rectified = {node.input[0] for node in nodes if node.op_type == "Relu"}
    kept = [n.output[0] for n in nodes if n.op_type in ("Conv", "Relu")]
    ends = [helper.make_empty_tensor_value_info(each) for each in kept if each not in rectified]
    used = {each for node in nodes for each in node.input}
    weights = [each for each in source.graph.initializer if each.name in used]
    head = helper.make_graph(nodes, "head", source.graph.input, ends, weights)
    model = helper.make_model(head, opset_imports=source.opset_import, ir_version=source.ir_version)
    outputs = open_session(model.SerializeToString(), "CAM++").run(None, {name: example})
    return (float(np.abs(each).max()) for each in outputs)


def _head(
    graph: Graph, features: str, layers: list[_Convolution], peaks: Iterator[float]
) -> tuple[str, float]:
    """The residual network over frequency and time: bytes of (1, frames, 320), and their step."""
    remaining = iter(layers)

    def convolve(x: tuple[str, float, int], zero: int) -> tuple[str, float, int]:
        layer, step = next(remaining), next(peaks) / _PEAK
        weights, bias = layer.weights * x[1] / step, layer.bias / step
        return graph.convolve(x[0], weights, bias, zeros=(x[2], zero), **layer.shape), step, zero

    step = _LOUDEST / _MIDDLE
    image = graph("Unsqueeze", graph("Transpose", features, perm=[0, 2, 1]), np.array([3]))
    image = graph("QuantizeLinear", image, np.float32(step), np.uint8(_MIDDLE))
    x = convolve((image, step, _MIDDLE), 0)
    for strided in (True, False, True, False):
        sides = convolve(convolve(x, 0), _MIDDLE), convolve(x, _MIDDLE) if strided else x
        step = next(peaks) / _PEAK
        terms = (each for v, s, zero in sides for each in (v, np.float32(s), np.uint8(zero)))
        x = graph("QLinearAdd", *terms, np.float32(step), ZERO), step, 0
    image, step, _ = convolve(x, 0)
    image = graph("Transpose", image, perm=[0, 2, 3, 1])
    return graph("Reshape", image, np.array([0, 0, -1])), step


def _trunk(
    graph: Graph, x: str, step: float, layers: Iterator[_Convolution], norms: list[_Normalisation]
) -> str:
    """The densely connected blocks, with the layers between them: floats of (1, frames, 512)."""
    x = _subsample(graph, x, step, next(layers))
    pooling, stretches = _stretches(graph, x)
    for size in _BLOCKS:
        (*own, last), norms = norms[: size + 1], norms[size + 1 :]
        width = len(own[0].mean)
        kept = _standardise(graph, x, last, slice(width))
        for norm in own:
            hidden = graph("Relu", _project(graph, kept, last, norm, next(layers)))
            local = _local(graph, hidden, next(layers))
            mask = _mask(graph, graph("MatMul", pooling, hidden), next(layers), next(layers))
            new = graph("Mul", local, graph("Gather", mask, stretches, axis=1))
            new = _standardise(graph, new, last, slice(width, width := width + _GROWTH))
            kept = graph("Concat", kept, new, axis=2)
        x = _project(graph, kept, last, last, next(layers))
    return graph("Relu", x)


def _subsample(graph: Graph, x: str, step: float, layer: _Convolution) -> str:
    """The layer that takes five frames at a time, and halves their rate."""
    outputs, _, size = layer.weights.shape
    windows = _windows(graph, x, size, dilation=1, stride=2)
    weights = step * layer.weights.transpose(0, 2, 1).reshape(outputs, -1)
    return graph("Relu", graph.dense(graph("Concat", *windows, axis=2), weights, layer.bias))


def _stretches(graph: Graph, x: str) -> tuple[str, str]:
    """A matrix that adds the mean of all frames to each stretch's, and each frame's stretch."""
    count = graph("Gather", graph("Shape", x), np.int64(1))
    stretches = graph("Div", graph("Range", np.int64(0), count, np.int64(1)), np.int64(_STRETCH))
    numbers = graph("Unsqueeze", graph("Unique", stretches), np.array([1]))
    members = graph("Cast", graph("Equal", numbers, stretches), to=_FLOAT)
    overall = graph("Reciprocal", graph("ReduceSum", members))
    return graph("Add", graph("LpNormalization", members, p=1), overall), stretches


def _standardise(graph: Graph, x: str, usual: _Normalisation, channels: slice) -> str:
    """Features as bytes, each of which spans `_DEVIATIONS` to either side of its usual value."""
    steps = usual.deviation[channels] * _DEVIATIONS / _MIDDLE
    scaled = graph("Mul", graph("Sub", x, usual.mean[channels]), 1 / steps)
    return graph("QuantizeLinear", scaled, ONE, np.uint8(_MIDDLE))


def _project(
    graph: Graph, kept: str, usual: _Normalisation, norm: _Normalisation, layer: _Convolution
) -> str:
    """Normalise and rectify the bytes of `_standardise`, then mix their channels."""
    width, factor = len(norm.mean), norm.gain / norm.deviation
    slopes = factor * usual.deviation[:width] * _DEVIATIONS / _MIDDLE
    centres = factor * (usual.mean[:width] - norm.mean) + norm.shift
    steps = np.maximum(centres + np.abs(slopes) * _MIDDLE, 1e-12) / 127
    weights = (slopes / steps)[:, None, None]
    rectified = graph.convolve(kept, weights, centres / steps, zeros=(_MIDDLE, 0), group=width)
    return graph.dense(rectified, layer.weights[:, :, 0] * steps, layer.bias)


def _local(graph: Graph, hidden: str, layer: _Convolution) -> str:
    """A convolution over three frames, as the sum of what each of them gives."""
    outputs, inputs, size = layer.weights.shape
    parts = graph.dense_floats(hidden, layer.weights.transpose(2, 0, 1).reshape(-1, inputs))
    windows = _windows(graph, parts, size, dilation=layer.shape["dilations"][0], share=outputs)
    return graph("Sum", *windows)


def _windows(
    graph: Graph, x: str, size: int, *, dilation: int, stride: int = 1, share: int | None = None
) -> Iterator[str]:
    """The frames that each tap of a padded convolution meets, or its `share` of their channels."""
    reach, end = size // 2 * dilation, np.iinfo(np.int32).max
    padded = graph("Pad", x, np.array([0, reach, 0, 0, reach, 0]))
    for tap in range(size):
        starts = tap * dilation, tap * (share or 0)
        ends = tap * dilation - 2 * reach or end, (tap + 1) * share if share else end
        yield graph("Slice", padded, *map(np.array, (starts, ends, (1, 2), (stride, 1))))


def _mask(graph: Graph, context: str, first: _Convolution, second: _Convolution) -> str:
    """The context-aware mask of each stretch."""
    for layer, activation in ((first, "Relu"), (second, "Sigmoid")):
        product = graph("MatMul", context, layer.weights[:, :, 0].T)
        context = graph(activation, graph("Add", product, layer.bias))
    return context


def _pool(graph: Graph, x: str, layer: _Convolution, norm: _Normalisation) -> str:
    """The embedding, from each channel's mean and unbiased deviation over time."""
    count = graph("Gather", graph("Shape", x), np.int64(1))
    mean = graph("ReduceMean", x, axes=[1], keepdims=0)
    centred = graph("Sub", x, mean)
    squares = graph("ReduceSum", graph("Mul", centred, centred), np.array([1]), keepdims=0)
    variance = graph("Div", squares, graph("Sub", graph("Cast", count, to=_FLOAT), ONE))
    statistics = graph("Concat", mean, graph("Sqrt", variance), axis=1)
    factor = norm.gain / norm.deviation
    bias = factor * (layer.bias - norm.mean) + norm.shift
    return graph("Gemm", statistics, layer.weights[:, :, 0].T * factor, bias)
