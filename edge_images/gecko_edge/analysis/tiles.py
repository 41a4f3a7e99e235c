"""Finds small objects in a large frame by running the model on overlapping parts of it too."""

from collections.abc import Sequence

import numpy as np

from gecko_core.vision.detections import Detections
from gecko_core.vision.detectors import Image
from gecko_core.vision.geometry import Box

_OVERLAP = 0.2
_EDGE = 0.01
_SAME_OBJECT_IOU = 0.4


def span(across: int) -> float:
    """The whole picture's side, in tiles."""
    return across - (across - 1) * _OVERLAP


def cut(image: Image, across: int) -> list[Image]:
    height, width = image.shape[:2]
    tile_height, tile_width = int(height / span(across)), int(width / span(across))
    return [
        image[int(y * height) :, int(x * width) :][:tile_height, :tile_width]
        for x, y, _, _ in _places(across)
    ]


def merge(whole: Detections, parts: Sequence[Detections], across: int) -> Detections:
    found = [whole]
    for part, place in zip(parts, _places(across), strict=True):
        # A box that a tile's inner edge cuts is whole in a neighbour, or in the full picture.
        inner = (np.array(place) > _EDGE) & (np.array(place) < 1 - _EDGE)
        touches = np.hstack([part.boxes[:, :2] < _EDGE, part.boxes[:, 2:] > 1 - _EDGE])
        kept = part[~(touches & inner).any(axis=1)]
        found.append(
            Detections(kept.boxes / span(across) + place[:2] * 2, kept.scores, kept.labels)
        )
    return Detections.joined(found).without_overlaps(_SAME_OBJECT_IOU)


def _places(across: int) -> list[Box]:
    side = 1 / span(across)
    starts = [index * (1 - _OVERLAP) * side for index in range(across)]
    return [(x, y, x + side, y + side) for y in starts for x in starts]
