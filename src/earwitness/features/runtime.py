"""The one way that ONNX Runtime is started."""

import os
from pathlib import Path
from typing import Any

from earwitness.base.errors import ModelError


def open_session(network: Path | bytes, name: str) -> Any:
    """An inference session for an ONNX file or its content, which errors call `name`.

    It runs on the calling thread without the GIL, and many threads may run it at once.
    """
    # Official builds report usage to Microsoft unless told otherwise before they are imported.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # Both keep memory for shapes seen before, and gain nothing when each input has a new length.
    options.enable_mem_pattern = options.enable_cpu_mem_arena = False
    options.log_severity_level = 4  # Failures arrive as exceptions.
    try:
        return onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        raise ModelError(f"{name}: is not a usable ONNX network ({one_line(error)})") from error


def one_line(error: Exception) -> str:
    """The start of one of ONNX Runtime's long messages."""
    return " ".join(str(error).split())[:200]
