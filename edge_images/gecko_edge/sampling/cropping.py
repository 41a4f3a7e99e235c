"""Shows the model only the parts of a picture that have changed, and keeps its answers for the rest.

A convolutional model's cost follows its input's area, and most of a fixed camera's picture stands
still. Crops keep the picture's scale, so the model answers much as it would for the whole. The whole is
still analysed now and then, for changes that are too faint to notice.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np
from numpy.typing import NDArray

from gecko_core.vision.detections import Detections
from gecko_core.vision.detectors import Image
from gecko_core.vision.geometry import Floats, centres, iou
from gecko_edge.sampling.motion import Change

WHOLE_EVERY_S = 4.0
CONTEXT_PX = 32
"""The least that the model sees around a change, and around the known objects that it touches."""
LEAST_SIDE_PX = 192
"""Of a crop. In a smaller one, the model does worse on small objects than in the whole picture."""
_STEP_PX = 32
_CELL_PX = 16
_SHRINK = 2
_LEAST_CHANGED = 5
"""Pixels of one cell, once it is shrunk."""
_CALL_PX = 96 * 96
"""One more run of the model costs about as much as this many pixels."""
_MAX_CHANGES = 8
_SAME_OBJECT_IOU = 0.4
_EARLY = 0.9  # frames at `min_fps` do not come exactly on time

_Rectangle = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels."""


@dataclass(frozen=True)
class _Known:
    found: Detections
    reference: Image
    """How each place looked when the model last answered for it."""
    whole_s: float


@dataclass(frozen=True)
class Crops:
    """What the model has to see of one picture, and what stands from its earlier answers."""

    time_s: float
    picture: Image
    shrunk: Image
    areas: Sequence[_Rectangle] | None
    """Where the model's answers are wanted. None for everywhere."""
    kept: Detections

    @property
    def images(self) -> list[Image]:
        if self.areas is None:
            return [self.picture]
        windows = (_window(each, self.picture) for each in self.areas)
        return [self.picture[top:bottom, left:right] for left, top, right, bottom in windows]


class Cropper:
    """For one stream, while its model and its classes stay the same."""

    def __init__(self) -> None:
        self._known: _Known | None = None

    def cut(self, time_s: float, picture: Image, masked: Image, min_fps: float) -> Crops:
        """Changes are looked for in `masked`. A high `min_fps` brings whole pictures sooner."""
        known, shrunk = self._known, _shrunk(masked)
        whole = Crops(time_s, picture, shrunk, None, Detections.empty())
        if not known or known.reference.shape != shrunk.shape:
            return whole
        if not 0 <= time_s - known.whole_s < _EARLY * min(WHOLE_EVERY_S, 1 / min_fps):
            return whole
        # An unchanged frame is picked only if a track or a rule needs a second opinion.
        if not (changes := _changes(known.reference, shrunk)):
            return whole
        boxes = known.found.boxes * (picture.shape[1::-1] * 2)
        touched = [_touching(boxes, each) for each in changes]
        areas = _joined(
            [_hull(each, *boxes[own].tolist()) for each, own in zip(changes, touched, strict=True)],
            picture,
        )
        if sum(_cost(each, picture) for each in areas) >= picture.shape[0] * picture.shape[1]:
            return whole
        return Crops(time_s, picture, shrunk, areas, known.found[~np.any(touched, axis=0)])

    def join(self, crops: Crops, answers: Sequence[Detections]) -> Detections:
        """The objects in the whole picture, from the model's answers to `crops.images`."""
        if crops.areas is None:
            self._known = _Known(answers[0], crops.shrunk, crops.time_s)
            return answers[0]
        assert self._known
        reference, fresh = self._known.reference, []
        for area, answer in zip(crops.areas, answers, strict=True):
            fresh.append(_placed(answer, area, crops.picture))
            left, top, right, bottom = (side // _SHRINK for side in area)
            reference[top:bottom, left:right] = crops.shrunk[top:bottom, left:right]
        new = Detections.joined(fresh)
        # A neighbour that the crop cuts through was seen better before.
        repeats = (iou(new.boxes, crops.kept.boxes) > _SAME_OBJECT_IOU) & (
            new.families[:, None] == crops.kept.families
        )
        found = Detections.joined([new[~repeats.any(axis=1)], crops.kept])
        self._known = _Known(found, reference, self._known.whole_s)
        return found


def _shrunk(picture: Image) -> Image:
    grey, scale = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), 1 / _SHRINK
    small = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.blur(small, (2, 2)))


def _changes(before: Image, now: Image) -> list[_Rectangle]:
    """Around each patch of cells that differ."""
    side = _CELL_PX // _SHRINK
    changed = Change(before, now).pixels.view(np.uint8)
    counts = cv2.boxFilter(
        changed, -1, (side, side), anchor=(0, 0), normalize=False, borderType=cv2.BORDER_CONSTANT
    )
    cells = (counts[::side, ::side] >= _LEAST_CHANGED).view(np.uint8)
    stats = cv2.connectedComponentsWithStats(cells)[2]
    patches = [(x, y, x + w, y + h) for x, y, w, h in (stats[1:, :4] * _CELL_PX).tolist()]
    return patches if len(patches) <= _MAX_CHANGES else [_hull(*patches)]


def _touching(boxes: Floats, rectangle: _Rectangle) -> NDArray[np.bool_]:
    return np.asarray(((boxes[:, :2] < rectangle[2:]) & (boxes[:, 2:] > rectangle[:2])).all(axis=1))


def _hull(*boxes: Sequence[float]) -> _Rectangle:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return int(min(lefts)), int(min(tops)), math.ceil(max(rights)), math.ceil(max(bottoms))


def _joined(areas: list[_Rectangle], picture: Image) -> list[_Rectangle]:
    """Two become one if they overlap, or if one crop costs less than two."""
    for a, b in combinations(areas, 2):
        overlap = a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]
        if overlap or _cost(_hull(a, b), picture) <= _cost(a, picture) + _cost(b, picture):
            return _joined([_hull(a, b), *(each for each in areas if each not in (a, b))], picture)
    return areas


def _window(area: _Rectangle, picture: Image) -> _Rectangle:
    """The crop that shows an area."""
    left, right = _span(area[0], area[2], picture.shape[1])
    top, bottom = _span(area[1], area[3], picture.shape[0])
    return left, top, right, bottom


def _span(start: int, end: int, limit: int) -> tuple[int, int]:
    """The model pads its input to a whole number of steps, so that room is filled with context too."""
    start, end = max(0, start - CONTEXT_PX), min(limit, end + CONTEXT_PX)
    length = min(limit, max(LEAST_SIDE_PX, math.ceil((end - start) / _STEP_PX) * _STEP_PX))
    start = min(max(0, (start + end - length) // 2), limit - length)
    return start, start + length


def _cost(area: _Rectangle, picture: Image) -> int:
    left, top, right, bottom = _window(area, picture)
    return (right - left) * (bottom - top) + _CALL_PX


def _placed(answer: Detections, area: _Rectangle, picture: Image) -> Detections:
    """Its objects whose middles are in the area, in shares of the whole picture."""
    left, top, right, bottom = _window(area, picture)
    boxes = answer.boxes * ((right - left, bottom - top) * 2) + (left, top) * 2
    placed = Detections(boxes / (picture.shape[1::-1] * 2), answer.scores, answer.labels)
    return placed[_touching(np.tile(centres(boxes), 2), area)]
