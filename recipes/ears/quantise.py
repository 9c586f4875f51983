"""A copy of the exported embedder that computes with 8-bit integers."""

from collections.abc import Iterable
from pathlib import Path

import onnx
from onnx import numpy_helper
from onnxruntime import quantization

from earwitness.base.types import Floats

_EXACT = ("/trunk/trunk.0", "/head")  # the first and last layers, where integers save no time


class _Examples(quantization.CalibrationDataReader):
    def __init__(self, crops: Iterable[Floats]) -> None:
        self._feeds = ({"frames": each[None]} for each in crops)

    def get_next(self) -> dict[str, Floats] | None:
        return next(self._feeds, None)


def quantise(source: Path, target: Path, crops: Iterable[Floats]) -> None:
    """`crops` show what range each layer's outputs have.

    The weights use only seven bits, so that processors without VNNI cannot overflow their sums.
    """
    model = _in_single_precision(onnx.load(source))
    quantization.quantize_static(
        model,
        target,
        _Examples(crops),
        op_types_to_quantize=["Conv", "Add", "Relu", "Concat"],
        nodes_to_exclude=[node.name for node in model.graph.node if node.name.startswith(_EXACT)],
        per_channel=True,
        reduce_range=True,
        activation_type=quantization.QuantType.QUInt8,
        extra_options={"CalibMovingAverage": True},  # so that rare peaks do not coarsen the steps
    )


def _in_single_precision(model: onnx.ModelProto) -> onnx.ModelProto:
    """Undo the halving of `export`."""
    halved = {each.name: each for each in model.graph.initializer if each.name.endswith(".half")}
    for cast in [node for node in model.graph.node if node.input and node.input[0] in halved]:
        tensor = halved[cast.input[0]]
        values = numpy_helper.to_array(tensor).astype("float32")
        tensor.CopyFrom(numpy_helper.from_array(values, cast.output[0]))
        model.graph.node.remove(cast)
    return model
