"""Detectors. Import an implementation only when it is needed: each brings a heavy runtime."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from gecko_core.detections import Detections
from gecko_core.labels import COCO_CLASSES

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


def load_golden(name: str) -> Detector:
    """An ONNX file in YOLOX's layout, or the name or folder of a model that transformers loads."""
    if name.endswith(".onnx"):
        from gecko_core.detectors.yolox import YoloxDetector

        return YoloxDetector(Path(name), COCO_CLASSES)
    from gecko_core.detectors.golden import GoldenDetector

    return GoldenDetector(name)
