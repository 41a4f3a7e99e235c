"""Detectors. Import an implementation only when it is needed: each brings a heavy runtime."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from gecko_core.errors import ModelError
from gecko_core.vision.detections import Detections
from gecko_core.vision.model_formats import Precision

# ONNX Runtime reads this as it is imported, which is before its own switch can be reached.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

GOLDEN_MODEL = "facebook/detr-resnet-50"
MAX_MODEL_BYTES = 2 * 2**30  # the most that one ONNX file can hold

Image = NDArray[np.uint8]
"""`(height, width, 3)`, BGR."""


class GpuError(ModelError):
    """The GPU is missing or has failed. The model is not at fault."""


@dataclass(frozen=True)
class GpuOptions:
    """How a model runs on a GPU. The CPU ignores them."""

    precision: Precision = "fp16"
    batch: int = 1
    engine_cache: Path | None = None
    """Where TensorRT's engines are kept. By default, in the user's cache."""


class Detector(Protocol):
    classes: tuple[str, ...]
    provider: str
    input_px: int
    """The longer side that pictures must be scaled to."""
    workers: int
    """How many calls are worth running side by side."""
    max_batch: int
    """How many pictures are worth running at once."""
    resizes: bool
    """Whether its input takes each picture's own size, so that a smaller one costs less."""

    @property
    def warning(self) -> str | None:
        """Why it runs but is of no use, if that is so."""

    def detect(self, images: Sequence[Image], labels: Collection[str]) -> list[Detections]:
        """Objects of these classes in each picture, down to scores that can only extend a track."""


def check_size(path: Path) -> None:
    """Before a model's file is read, as it is read whole."""
    try:
        size = path.stat().st_size
    except OSError as error:
        raise ModelError(f"model {path}: {error.strerror}") from None
    if not path.is_file():
        raise ModelError(f"model {path} is not a file")
    if size > MAX_MODEL_BYTES:
        raise ModelError(f"model {path} has {size / 2**30:.1f} GiB, and the limit is 2 GiB")
