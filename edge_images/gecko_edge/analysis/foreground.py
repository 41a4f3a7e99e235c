"""Finds things that people have put down, for models that cannot see a bag from above.

A left object is a region that differs from the learned background, has stopped changing, lies where
a person stood, is smaller than that person, and does not blend into its surroundings. The last tells
it from the bare patch that shows when something is taken away.
What remains of a person whom the model has lost is no object.
"""

import base64
import math

import cv2
import numpy as np
from numpy.typing import NDArray

from gecko_core.vision.detections import Detections
from gecko_core.vision.detectors import Image
from gecko_core.vision.geometry import Box, Floats, Point, areas, grown

LEFT_OBJECT = "object"

_WIDTH_PX = 192
_MIN_LEVELS = 32
_MIN_PIXELS = 16
_MIN_FILL = 0.25  # of its box: thinner shapes are edges that have shifted
_SHARE_OF_PERSON = (0.03, 0.7)
_REACH = 0.3  # an arm's length beyond a person's box, as a share of its size
_BARE_PATCH = 0.6  # a patch that has lost more of its contrast than this has been uncovered
_LIKE_A_PERSON = 0.7  # of a person's height
_LEARN_S = 10.0
_SCORE = 0.5
_KERNEL = np.ones((3, 3), np.uint8)

Mask = NDArray[np.bool_]


class Foreground:
    def __init__(self) -> None:
        self._background: Floats = np.empty((0, 0, 3), np.float32)
        self._visitor: Image = np.empty((0, 0), np.uint8)
        """For each pixel that has differed since a person covered it: the root of that person's area."""
        self._unseen: Mask = np.zeros((0, 0), dtype=bool)
        self._previous: Floats | None = None
        self._time_s = -math.inf

    def left_objects(self, time_s: float, image: Image, people: Floats, sway: Point) -> Detections:
        height, known = _WIDTH_PX * image.shape[0] / image.shape[1], len(self._background)
        # Another model's picture is rounded to a slightly different shape, but shows the same ground.
        size = _WIDTH_PX, known if known and abs(height - known) < 2 else max(2, round(height))
        now = cv2.resize(image, size, interpolation=cv2.INTER_AREA).astype(np.float32)
        if now.shape != self._background.shape:
            self._background, self._visitor, self._previous = (
                now.copy(),
                np.zeros(now.shape[:2], np.uint8),
                None,
            )
            self._unseen = np.ones(now.shape[:2], dtype=bool)
        if any(sway):  # the strip that has swayed out of view is taken to be unchanged
            back = np.array([[1, 0, -sway[0] * size[0]], [0, 1, -sway[1] * size[1]]])
            swayed, now = now, self._background.copy()
            cv2.warpAffine(swayed, back, size, now, borderMode=cv2.BORDER_TRANSPARENT)
            people = people - sway * 2
        # Undo auto-exposure, which moves every pixel at once.
        now *= np.median((self._background[::4, ::4] + 8) / (now[::4, ::4] + 8))
        if self._unseen.any():  # someone has stood here since the first frame
            self._background[self._unseen] = now[self._unseen]
            self._unseen &= _cover(grown(people * (size * 2), _REACH), self._unseen.shape)
        differs = _differs(now, self._background)
        moving = _differs(now, now if self._previous is None else self._previous)
        covered = _cover(people * (size * 2), differs.shape)
        self._mark_visits(people * (size * 2), differs)
        boxes, refuted = self._regions(
            now, differs & ~covered & (self._visitor > 0), moving, covered
        )

        learning = ~covered & (refuted | (self._visitor == 0))
        weight = 1 - math.exp(-(time_s - self._time_s) / _LEARN_S)
        self._background[learning] += (now - self._background)[learning] * weight
        self._previous, self._time_s = now, time_s
        boxes = (boxes / (size * 2) + sway * 2).clip(0, 1)
        boxes = boxes[areas(boxes) > 0]
        return Detections(boxes, np.full(len(boxes), _SCORE), np.full(len(boxes), LEFT_OBJECT))

    def lose_person(self, box: Box, others: Floats, sway: Point) -> None:
        """Takes the last box of a person whom the model has lost, and the boxes that are not theirs.

        What still differs there is the person, if it is as tall as they were or leaves the picture.
        """
        height, width = shape = self._visitor.shape
        person, others = (
            (each - sway * 2) * (width, height, width, height) for each in (np.array([box]), others)
        )
        remains = (
            _cover(grown(person, _REACH), shape) & ~_cover(others, shape) & (self._visitor > 0)
        )
        rows = np.flatnonzero(remains.any(axis=1))
        if not len(rows):
            return
        is_cut = remains[[0, -1]].any() or remains[:, [0, -1]].any()
        if is_cut or np.ptp(rows) >= _LIKE_A_PERSON * (person[0, 3] - person[0, 1]):
            self._visitor[remains] = 0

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

    def _mark_visits(self, people_px: Floats, differs: Mask) -> None:
        for box, area in zip(grown(people_px, _REACH), areas(people_px), strict=True):
            visited = self._visitor[_window(box)]
            np.maximum(visited, min(255, math.ceil(math.sqrt(area))), out=visited)
        self._visitor[~differs] = 0

    def _regions(
        self, now: Floats, candidates: Mask, moving: Mask, covered: Mask
    ) -> tuple[Floats, Mask]:
        """The boxes of left objects, and the pixels that turned out to be none."""
        solid = cv2.morphologyEx(candidates.astype(np.uint8), cv2.MORPH_CLOSE, _KERNEL)
        _, regions, stats, _ = cv2.connectedComponentsWithStats(solid)
        boxes, refuted = [], candidates.copy()
        for index, (x, y, width, height, pixels) in enumerate(stats[1:].tolist(), start=1):
            if pixels < max(_MIN_PIXELS, _MIN_FILL * width * height) or min(width, height) < 4:
                continue
            region = regions == index
            around = (cv2.dilate(region.astype(np.uint8), _KERNEL, iterations=2) > 0) & ~region
            if not around.any() or moving[region].mean() > 0.2 or covered[around].any():
                refuted[region] = False  # too early to tell
                continue
            share = width * height / max(1.0, float(self._visitor[region].max())) ** 2
            contrast, contrast_before = (
                _contrast(each, region, around) for each in (now, self._background)
            )
            is_new = contrast > _BARE_PATCH * contrast_before
            if is_new and _SHARE_OF_PERSON[0] <= share <= _SHARE_OF_PERSON[1]:
                boxes.append((x, y, x + width, y + height))
                refuted[region | around] = False
        return np.array(boxes, float).reshape(-1, 4), refuted


def _differs(a: Floats, b: Floats) -> Mask:
    # A dark bag on dark ground differs by few levels, but by a large share of them.
    different: Mask = (np.abs(a - b) > np.minimum(6 + 0.2 * b, _MIN_LEVELS)).any(axis=2)  # type: ignore[assignment]
    return different


def _contrast(image: Floats, region: Mask, around: Mask) -> float:
    return float(np.abs(image[region] - np.median(image[around], axis=0)).mean())


def _window(box: Floats) -> tuple[slice, slice]:
    x1, y1, x2, y2 = np.maximum(box, 0).astype(int).tolist()
    return slice(y1, y2 + 1), slice(x1, x2 + 1)


def _cover(boxes_px: Floats, shape: tuple[int, ...]) -> Mask:
    covered = np.zeros(shape, dtype=bool)
    for box in boxes_px:
        covered[_window(box)] = True
    return covered
