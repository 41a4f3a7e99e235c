"""Opens a golden model with the runtime that it needs."""

from pathlib import Path

from gecko_core.vision.detectors import Detector
from gecko_core.vision.labels import COCO_CLASSES


def load_golden(name: str) -> Detector:
    """An ONNX file in YOLOX's layout, or the name or folder of a model that transformers loads."""
    if name.endswith(".onnx"):
        from gecko_core.vision.detectors.yolox import YoloxDetector

        return YoloxDetector(Path(name), COCO_CLASSES)
    from gecko_core.vision.detectors.golden import GoldenDetector

    return GoldenDetector(name)
