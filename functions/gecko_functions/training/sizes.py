"""The size at which a model sees frames."""

import cv2
import numpy as np

from gecko_core.vision.detectors import Image
from gecko_core.vision.detectors.yolox import STRIDES


def input_px_for(generic_px: int, pixels: float) -> int:
    """The longest side of an input with at most `pixels` times the generic model's pixels."""
    return max(1, int(generic_px * pixels**0.5) // STRIDES[-1]) * STRIDES[-1]


def scaled(image: Image, longer_px: int) -> Image:
    """As pods scale frames: by interpolation, not by averaging."""
    height, width = (
        max(2, round(side * longer_px / max(image.shape[:2]))) for side in image.shape[:2]
    )
    return np.asarray(cv2.resize(image, (width, height), interpolation=cv2.INTER_LINEAR))
