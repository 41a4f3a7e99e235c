"""ONNX Runtime sessions, as Gecko sets them up."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import onnxruntime
from numpy.typing import NDArray

from gecko_core.errors import ModelError
from gecko_core.vision.detectors import GpuError
from gecko_core.vision.detectors.providers import PROVIDERS, load_libraries

Feeds = dict[str, NDArray[Any]]

# By default, every algorithm is timed for each convolution, and the memory pool doubles as it grows.
_CUDA = {"cudnn_conv_algo_search": "HEURISTIC", "arena_extend_strategy": "kSameAsRequested"}


def session_options() -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a frame for each core costs less than all cores on a frame
    options.log_severity_level = 4  # errors arrive as exceptions
    return options


def cpu_session(path: Path) -> onnxruntime.InferenceSession:
    try:
        return onnxruntime.InferenceSession(path, session_options(), ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise ModelError(f"model {path} does not run: {first_line(error)}") from None


def gpu_session(
    graph: bytes, tensorrt: Mapping[str, object] | None = None
) -> onnxruntime.InferenceSession:
    """On CUDA, or on TensorRT with these options. ONNX Runtime has three ways to use the CPU instead."""
    load_libraries("tensorrt" if tensorrt else "cuda")
    wanted = {PROVIDERS["tensorrt"]: dict(tensorrt)} if tensorrt else {}
    wanted[PROVIDERS["cuda"]] = dict(_CUDA)
    session = onnxruntime.InferenceSession(
        graph, session_options(), list(wanted.items()), enable_fallback=False
    )
    session.disable_fallback()  # 1.20 ignores that argument
    if absent := [each for each in wanted if each not in session.get_providers()]:
        raise GpuError(f"ONNX Runtime left out {absent[0]}, and its log tells why")
    return session


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
