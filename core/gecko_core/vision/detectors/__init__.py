"""Detectors. Import an implementation only when it is needed: each brings a heavy runtime."""

import os
from collections.abc import Collection, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from gecko_core.vision.detections import Detections

# ONNX Runtime reads this as it is imported, which is before its own switch can be reached.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

GOLDEN_MODEL = "facebook/detr-resnet-50"

Image = NDArray[np.uint8]
"""`(height, width, 3)`, BGR."""


class Detector(Protocol):
    classes: tuple[str, ...]
    provider: str
    input_px: int
    """The longer side that pictures must be scaled to."""
    workers: int
    """How many calls are worth running side by side."""
    max_batch: int
    """How many pictures are worth running at once."""

    def detect(self, images: Sequence[Image], labels: Collection[str]) -> list[Detections]:
        """Objects of these classes in each picture, down to scores that can only extend a track."""
