"""Draws boxes and shapes on a picture, in lines that suit its size."""

import zlib
from collections.abc import Sequence

import cv2
import numpy as np
from anyascii import anyascii

from gecko_core.vision.detectors import Image

_COLOURS = (
    (0, 159, 230),
    (233, 180, 86),
    (115, 200, 0),
    (66, 228, 240),
    (0, 94, 255),
    (200, 121, 230),
)
_WHITE, _BLACK = (255, 255, 255), (0, 0, 0)


def draw_outline(image: Image, points: Sequence[Sequence[float]]) -> None:
    """`points` are shares of the picture."""
    pixels = (np.array(points) * image.shape[1::-1]).astype(np.int32)
    cv2.polylines(image, [pixels], True, _WHITE, _thickness(image))


def draw_box(image: Image, box: Sequence[float], text: str, kind: str) -> None:
    """`box` is in pixels. Boxes of one `kind` have one colour."""
    x1, y1, x2, y2 = map(round, box)
    colour, scale = (
        _COLOURS[zlib.crc32(kind.encode()) % len(_COLOURS)],
        max(0.4, image.shape[0] / 1300),
    )
    text = anyascii(text)  # OpenCV's font has no more
    (text_width, text_height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, scale, 1)
    base = max(y1, text_height + 4)
    cv2.rectangle(image, (x1, y1), (x2, y2), colour, _thickness(image))
    cv2.rectangle(
        image, (x1, base - text_height - 4), (x1 + text_width + 2, base), colour, cv2.FILLED
    )
    cv2.putText(
        image, text, (x1 + 1, base - 3), cv2.FONT_HERSHEY_SIMPLEX, scale, _BLACK, 1, cv2.LINE_AA
    )


def _thickness(image: Image) -> int:
    return max(1, round(image.shape[0] / 360))
