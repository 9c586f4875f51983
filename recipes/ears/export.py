"""A trained network as an ONNX file with half-precision weights."""

import io
from pathlib import Path

import onnx
import torch
from onnx import helper, numpy_helper
from torch import nn

_LARGE = 4096  # numbers in an array that is worth halving


def export(network: nn.Module, filters: int, path: Path) -> None:
    """The file takes `frames`, (batch, frames, filters), and computes in single precision."""
    file = io.BytesIO()
    torch.onnx.export(
        network.eval().to(memory_format=torch.contiguous_format),
        (torch.zeros(2, 200, filters),),
        file,
        input_names=["frames"],
        output_names=["output"],
        dynamic_axes={"frames": {0: "batch", 1: "time"}, "output": {0: "batch"}},
        opset_version=17,
        dynamo=False,
    )
    model = onnx.load_from_string(file.getvalue())
    for tensor in model.graph.initializer:
        values, name = numpy_helper.to_array(tensor), tensor.name
        if values.size >= _LARGE:
            tensor.CopyFrom(numpy_helper.from_array(values.astype("float16"), f"{name}.half"))
            cast = helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, cast)
    model.graph.output[0].type.tensor_type.ClearField("shape")
    path.write_bytes(model.SerializeToString())
