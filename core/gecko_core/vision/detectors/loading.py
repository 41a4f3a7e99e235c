"""Opens a golden model with the runtime that it needs."""

from pathlib import Path

from gecko_core.vision.detectors import Detector


def load_golden(name: str) -> Detector:
    """An ONNX file, or the name or folder of a model that transformers loads."""
    if name.endswith(".onnx"):
        from gecko_core.vision.detectors.onnx_detector import open_detector

        return open_detector(Path(name))
    from gecko_core.vision.detectors.golden import GoldenDetector

    return GoldenDetector(name)
