"""Finds things that people have put down, for models that cannot see a bag from above.

A left object is a region that differs from the learned background, has stopped changing, lies where
a person stood, is smaller than that person, and has an outline of its own. The outline tells it
from the bare patch that shows when something is taken away.
"""

import base64
import math

import cv2
import numpy as np
from numpy.typing import NDArray

from gecko_core.detections import Detections
from gecko_core.detectors import Image
from gecko_core.geometry import Floats, areas

LEFT_OBJECT = "object"

_WIDTH_PX = 192
_MIN_LEVELS = 32
_MIN_PIXELS = 12
_SHARE_OF_PERSON = (0.03, 0.7)
_REACH = 0.3  # an arm's length beyond a person's box, as a share of its size
_LEARN_S = 10.0
_SCORE = 0.5
_KERNEL = np.ones((3, 3), np.uint8)

Mask = NDArray[np.bool_]


class Foreground:
    def __init__(self) -> None:
        self._background: Floats = np.empty((0, 0, 3), np.float32)
        self._visitor: Image = np.empty((0, 0), np.uint8)
        """For each pixel that has differed since a person covered it: the root of that person's area."""
        self._previous: Floats | None = None
        self._time_s = -math.inf

    def left_objects(self, time_s: float, image: Image, people: Floats) -> Detections:
        size = _WIDTH_PX, max(2, round(_WIDTH_PX * image.shape[0] / image.shape[1]))
        now = cv2.resize(image, size, interpolation=cv2.INTER_AREA).astype(np.float32)
        if now.shape != self._background.shape:
            self._background, self._visitor, self._previous = (
                now.copy(),
                np.zeros(now.shape[:2], np.uint8),
                None,
            )
        # Undo auto-exposure, which moves every pixel at once.
        now *= np.median((self._background[::4, ::4] + 8) / (now[::4, ::4] + 8))
        differs = _differs(now, self._background)
        moving = _differs(now, now if self._previous is None else self._previous)
        covered = self._mark_visits(people * (size * 2), differs)
        boxes = self._regions(now, differs & ~covered & (self._visitor > 0), moving, covered)

        learning = ~covered & (self._visitor == 0)
        weight = 1 - math.exp(-(time_s - self._time_s) / _LEARN_S)
        self._background[learning] += (now - self._background)[learning] * weight
        self._previous, self._time_s = now, time_s
        return Detections(
            boxes / (size * 2), np.full(len(boxes), _SCORE), np.full(len(boxes), LEFT_OBJECT)
        )

    def dump(self) -> str:
        layers = np.dstack([self._background.clip(0, 255).astype(np.uint8), self._visitor])
        return (
            base64.b64encode(cv2.imencode(".png", layers)[1].tobytes()).decode()
            if layers.size
            else ""
        )

    def load(self, dumped: str, time_s: float) -> None:
        if dumped:
            layers = np.asarray(
                cv2.imdecode(
                    np.frombuffer(base64.b64decode(dumped), np.uint8), cv2.IMREAD_UNCHANGED
                )
            )
            self._background, self._visitor = (
                layers[..., :3].astype(np.float32),
                layers[..., 3].copy(),
            )
            self._time_s = time_s

    def _mark_visits(self, people_px: Floats, differs: Mask) -> Mask:
        covered = np.zeros_like(differs)
        for box, area in zip(people_px, areas(people_px), strict=True):
            covered[_window(box)] = True
            within_reach = self._visitor[
                _window(box + np.tile(box[2:] - box[:2], 2) * _REACH * (-1, -1, 1, 1))
            ]
            np.maximum(within_reach, min(255, math.ceil(math.sqrt(area))), out=within_reach)
        self._visitor[~differs] = 0
        return covered

    def _regions(self, now: Floats, candidates: Mask, moving: Mask, covered: Mask) -> Floats:
        solid = cv2.morphologyEx(candidates.astype(np.uint8), cv2.MORPH_OPEN, _KERNEL)
        count, regions, stats, _ = cv2.connectedComponentsWithStats(
            cv2.morphologyEx(solid, cv2.MORPH_CLOSE, _KERNEL)
        )
        boxes = []
        for index, (x, y, width, height, pixels) in enumerate(stats[1:count].tolist(), start=1):
            region = regions == index
            outline = cv2.morphologyEx(region.astype(np.uint8), cv2.MORPH_GRADIENT, _KERNEL) > 0
            if pixels < _MIN_PIXELS or moving[region].mean() > 0.2 or covered[outline].any():
                continue
            share = pixels / max(1.0, float(self._visitor[region].max())) ** 2
            is_new = _edges(now)[outline].mean() > _edges(self._background)[outline].mean()
            if is_new and _SHARE_OF_PERSON[0] <= share <= _SHARE_OF_PERSON[1]:
                boxes.append((x, y, x + width, y + height))
            else:
                self._visitor[region | outline] = 0  # so that it fades into the background
        return np.array(boxes, float).reshape(-1, 4)


def _differs(a: Floats, b: Floats) -> Mask:
    different: Mask = np.abs(a - b).max(axis=2) > _MIN_LEVELS
    return different


def _edges(image: Floats) -> Floats:
    return np.asarray(cv2.morphologyEx(image, cv2.MORPH_GRADIENT, _KERNEL), np.float32).max(axis=2)  # type: ignore[no-any-return]


def _window(box: Floats) -> tuple[slice, slice]:
    x1, y1, x2, y2 = np.maximum(box, 0).astype(int).tolist()
    return slice(y1, y2 + 1), slice(x1, x2 + 1)
