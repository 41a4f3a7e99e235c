"""Vectorised geometry. Boxes are `(n, 4)` arrays of x1, y1, x2, y2; points are `(n, 2)`."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Box = tuple[float, float, float, float]
Point = tuple[float, float]

_TINY = 1e-12


def sizes(boxes: Floats) -> Floats:
    return boxes[..., 2:] - boxes[..., :2]


def centres(boxes: Floats) -> Floats:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def areas(boxes: Floats) -> Floats:
    size = sizes(boxes)
    return size[..., 0] * size[..., 1]


def grown(boxes: Floats, margin: float) -> Floats:
    """Each side moves out by `margin` times the box's width or height."""
    wider: Floats = boxes + np.tile(sizes(boxes), 2) * margin * (-1, -1, 1, 1)
    return wider


def shifted(box: Box, dx: float, dy: float) -> Box:
    x1, y1, x2, y2 = box
    return x1 + dx, y1 + dy, x2 + dx, y2 + dy


def intersections(a: Floats, b: Floats) -> Floats:
    """The area shared by every pair, as `(len(a), len(b))`."""
    sides = np.minimum(a[:, None, 2:], b[:, 2:]) - np.maximum(a[:, None, :2], b[:, :2])
    sides = np.maximum(sides, 0)
    shared: Floats = sides[..., 0] * sides[..., 1]
    return shared


def iou(a: Floats, b: Floats) -> Floats:
    shared = intersections(a, b)
    return shared / (areas(a)[:, None] + areas(b) - shared + _TINY)


def ciou(a: Floats, b: Floats) -> Floats:
    """Complete IoU of every pair (Zheng et al., 2020): IoU less penalties for distance and shape."""
    overlap = iou(a, b)
    hull = np.maximum(a[:, None, 2:], b[:, 2:]) - np.minimum(a[:, None, :2], b[:, :2])
    distance = np.square(centres(a)[:, None] - centres(b)).sum(-1) / (
        np.square(hull).sum(-1) + _TINY
    )
    shape = 4 / np.pi**2 * np.square(np.arctan2(*sizes(a).T)[:, None] - np.arctan2(*sizes(b).T))
    complete: Floats = overlap - distance - shape**2 / (1 - overlap + shape + _TINY)
    return complete


def inside(points: Floats, polygon: Floats) -> NDArray[np.bool_]:
    """Whether each point lies in the polygon, by the even-odd rule."""
    x, y = points[:, :1], points[:, 1:]
    (x1, y1), (x2, y2) = polygon.T, np.roll(polygon, -1, axis=0).T
    spans = (y1 > y) != (y2 > y)
    crossings = spans & (x < x1 + (y - y1) * (x2 - x1) / np.where(spans, y2 - y1, 1))
    odd: NDArray[np.bool_] = crossings.sum(axis=1) % 2 == 1
    return odd
