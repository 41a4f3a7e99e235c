"""The size at which a model sees frames."""

import cv2
import numpy as np

from gecko_core.vision.detectors import Image
from gecko_core.vision.detectors.graph import STRIDES


def larger_input_px(generic_px: int, size: tuple[int, int], max_cost: float) -> int:
    """The longest side whose padded input has at most `max_cost` times the generic model's pixels."""

    def cells(px: int) -> float:
        return float(np.ceil(np.array(size) * px / max(size) / STRIDES[-1]).prod())

    sides = range(generic_px, 2 * generic_px, STRIDES[-1])
    return max(px for px in sides if cells(px) <= max_cost * cells(generic_px))


def scaled(image: Image, longer_px: int) -> Image:
    """As pods scale frames: by interpolation, not by averaging."""
    height, width = (
        max(2, round(side * longer_px / max(image.shape[:2]))) for side in image.shape[:2]
    )
    return np.asarray(cv2.resize(image, (width, height), interpolation=cv2.INTER_LINEAR))
