"""Draws a contact sheet: rows of small pictures that show what the teacher found, and what it left out."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from anyascii import anyascii

from gecko_core.vision.detectors import Image
from gecko_core.vision.geometry import Floats
from gecko_functions.describing.opinions import crop

COLUMNS = 10
_TILE_PX, _GAP_PX, _HEADING_PX = 92, 4, 28
_WIDTH_PX = COLUMNS * (_TILE_PX + _GAP_PX) + _GAP_PX
_PAPER, _INK, _BOX = 32, (240, 240, 240), (0, 200, 255)
_QUALITY = 80


class Section(NamedTuple):
    heading: str
    tiles: Sequence[Image]


def tile(image: Image, box: Floats) -> Image:
    marked, corners = image.copy(), box.reshape(2, 2) * image.shape[1::-1]
    thickness = max(1, round(np.ptp(corners, axis=0).max() / 50))
    first, second = corners.round().astype(int).tolist()
    cv2.rectangle(marked, first, second, _BOX, thickness)
    part = crop(marked, box)
    height, width = (max(1, side * _TILE_PX // max(part.shape[:2])) for side in part.shape[:2])
    return np.asarray(cv2.resize(part, (width, height), interpolation=cv2.INTER_AREA))


def draw(sections: Sequence[Section]) -> bytes:
    """As a JPEG."""
    strips = []
    for heading, tiles in sections:
        strips.append(strip := _paper(_HEADING_PX))
        text = anyascii(heading)  # OpenCV's font has no more
        cv2.putText(strip, text, (_GAP_PX, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.5, _INK, 1, cv2.LINE_AA)
        for index, each in enumerate(tiles):
            if not index % COLUMNS:
                strips.append(_paper(_TILE_PX + _GAP_PX))
            left = _GAP_PX + index % COLUMNS * (_TILE_PX + _GAP_PX)
            strips[-1][: each.shape[0], left : left + each.shape[1]] = each
    return cv2.imencode(".jpg", np.vstack(strips), (cv2.IMWRITE_JPEG_QUALITY, _QUALITY))[
        1
    ].tobytes()


def _paper(height_px: int) -> Image:
    return np.full((height_px, _WIDTH_PX, 3), _PAPER, np.uint8)
