"""Notices change without the model: a difference of small, blurred brightness images."""

from collections.abc import Sequence

import cv2
import numpy as np

from gecko_core.api.camera import Area
from gecko_core.vision.detectors import Image
from gecko_core.vision.geometry import Floats, grown
from gecko_edge.analysis.masks import black_out
from gecko_edge.ingest.frames import Frame

WIDTH_PX, HEIGHT_PX = 160, 96
MIN_LEVELS = 12
MIN_PIXELS = 6
_BOX_MARGIN = 0.25


def thumbnail(frame: Frame, masks: Sequence[Area]) -> Image:
    # Averaging every pixel would cost more than the rest of the check. Four for each thumbnail
    # pixel, twice over, and a blur, leave as little of the sensor's noise.
    sampled = cv2.resize(
        frame.luma(), (2 * WIDTH_PX, 2 * HEIGHT_PX), interpolation=cv2.INTER_LINEAR
    )
    small = cv2.blur(
        cv2.resize(sampled, (WIDTH_PX, HEIGHT_PX), interpolation=cv2.INTER_AREA), (2, 2)
    )
    return black_out(frame.upright(np.asarray(small)), masks)


class Change:
    """Where two thumbnails differ."""

    def __init__(self, before: Image, now: Image) -> None:
        if before.shape != now.shape:
            self.pixels = np.ones(now.shape, dtype=bool)
            return
        # In a dark picture, a person differs from the ground by only a few levels.
        brightness = cv2.mean(now)[0]
        self.pixels = np.asarray(cv2.absdiff(before, now)) > min(MIN_LEVELS, 4 + brightness / 6)

    @property
    def anywhere(self) -> bool:
        return bool(np.count_nonzero(self.pixels) >= MIN_PIXELS)

    def outside(self, boxes: Floats) -> bool:
        """Whether something changed that these objects, moving a little, would not explain."""
        pixels = self.pixels.copy()
        corners = (grown(boxes, _BOX_MARGIN).clip(0, 1) * np.tile(pixels.shape[::-1], 2)).astype(
            int
        )
        for x1, y1, x2, y2 in corners.tolist():
            pixels[y1 : y2 + 1, x1 : x2 + 1] = False
        return bool(np.count_nonzero(pixels) >= MIN_PIXELS)
