"""ONNX Runtime sessions, as Gecko sets them up."""

from pathlib import Path

import onnxruntime

from gecko_core.errors import ModelError


def session_options() -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a frame for each core costs less than all cores on a frame
    options.log_severity_level = 4  # errors arrive as exceptions
    return options


def cpu_session(path: Path) -> onnxruntime.InferenceSession:
    try:
        return onnxruntime.InferenceSession(path, session_options(), ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise ModelError(f"model {path} does not run: {str(error).splitlines()[0]}") from None
