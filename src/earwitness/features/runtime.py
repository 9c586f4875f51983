"""The one way that ONNX Runtime is started."""

import os
from pathlib import Path
from typing import Any

from earwitness.base.errors import ModelError
from earwitness.features.pooling import mend_pooling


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
    if isinstance(network, Path):
        # A network that is opened from memory must be told where any separate weights are.
        options.add_session_config_entry(
            "session.model_external_initializers_file_folder_path", str(network.parent)
        )
    try:
        content = bytearray(network.read_bytes() if isinstance(network, Path) else network)
        source = bytes(content) if mend_pooling(content) else network
        return onnxruntime.InferenceSession(source, options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        raise ModelError(f"{name}: is not a usable ONNX network ({one_line(error)})") from error


def one_line(error: Exception) -> str:
    """The start of one of ONNX Runtime's long messages."""
    return " ".join(str(error).split())[:200]
