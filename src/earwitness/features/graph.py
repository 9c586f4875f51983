"""Writing an ONNX graph as nested calls, with layers that multiply in eight bits."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from earwitness.base.types import Floats

type Value = str | NDArray[Any] | np.generic
"""The name of a node's output, or a constant."""

ONE, ZERO = np.float32(1), np.uint8(0)
_RUNTIME = "com.microsoft"
_RUNTIME_OPERATORS = ("DynamicQuantizeMatMul", "MatMulIntegerToFloat", "QLinearAdd", "QLinearConv")


class Graph:
    """Nodes in the order in which they were added. Channels are always the last axis.

    Without VNNI, a processor adds each two products of bytes in 16 bits. So either the weights or
    the values that they multiply keep to seven bits.
    """

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def __call__(self, operator: str, *inputs: Value, **attributes: Any) -> str:
        """Add a node, and return the name of its output."""
        domain = _RUNTIME if operator in _RUNTIME_OPERATORS else ""
        names, output = [self._name(each) for each in inputs], f"n{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def convolve(
        self, x: str, weights: Floats, bias: Floats, *, zeros: tuple[int, int], **attributes: Any
    ) -> str:
        """Bytes to bytes, which stand for their distance from the input's and the output's zero.

        `weights` are (outputs, inputs, ...). The output saturates, so a zero of 0 rectifies it.
        """
        whole, steps = _rounded(weights, 63)
        before, after = map(np.uint8, zeros)
        sides = x, ONE, before, whole, steps, np.int8(0), ONE, after
        offsets = np.rint(bias / steps).clip(-(2**30), 2**30).astype(np.int32)
        return self("QLinearConv", *sides, offsets, channels_last=1, **attributes)

    def dense(self, x: str, weights: Floats, bias: Floats) -> str:
        """Bytes, few of them above 127, to floats, by weights of (outputs, inputs)."""
        whole, steps = _rounded(weights, 127)
        bias = bias.astype(np.float32)
        return self("MatMulIntegerToFloat", x, whole.T, ONE, steps, "", "", bias)

    def dense_floats(self, x: str, weights: Floats) -> str:
        """Floats to floats. Each input is turned into bytes that span its own range."""
        whole, steps = _rounded(weights, 63)
        return self("DynamicQuantizeMatMul", x, whole.T, steps)

    def file(self, source: onnx.ModelProto, output: str) -> bytes:
        """An ONNX file with the input and the metadata of another."""
        ends = [helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, None)]
        graph = helper.make_graph(self._nodes, "graph", source.graph.input, ends, self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        model = helper.make_model(graph, opset_imports=versions, ir_version=8)
        model.metadata_props.extend(source.metadata_props)
        content: bytes = model.SerializeToString()
        return content

    def _name(self, value: Value) -> str:
        if isinstance(value, str):
            return value
        array = np.asarray(value, np.float32 if value.dtype.kind == "f" else None)
        self._constants.append(numpy_helper.from_array(array, f"c{len(self._constants)}"))
        return self._constants[-1].name


def _rounded(weights: Floats, most: int) -> tuple[NDArray[np.int8], Floats]:
    """Whole numbers up to `most`, and the size of their step in each row."""
    rows = weights.reshape(len(weights), -1)
    steps = np.maximum(np.abs(rows).max(axis=1) / most, 1e-12).astype(np.float32)
    return np.rint(rows / steps[:, None]).astype(np.int8).reshape(weights.shape), steps
