"""A Camera's masks, applied to pictures and to detections."""

from collections.abc import Sequence

import cv2
import numpy as np

from gecko_core.api.camera import Area
from gecko_core.vision.detections import Detections
from gecko_core.vision.detectors import Image
from gecko_core.vision.geometry import Box, centres, inside


def black_out(image: Image, masks: Sequence[Area], shown: Box = (0, 0, 1, 1)) -> Image:
    """`shown` is the part of the frame that the image shows."""
    if not masks:
        return image
    image = image.copy()
    for mask in masks:
        shares = np.subtract(mask.points, shown[:2]) / np.subtract(shown[2:], shown[:2])
        corners = shares * image.shape[1::-1]
        cv2.fillPoly(image, [corners.round().astype(np.int32)], (0, 0, 0))
    return image


def unmasked(found: Detections, masks: Sequence[Area]) -> Detections:
    for mask in masks:
        found = found[~inside(centres(found.boxes), np.array(mask.points))]
    return found
