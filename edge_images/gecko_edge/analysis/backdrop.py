"""The fixed detail of a camera's picture, and how far another picture is shifted from it.

Only fine detail is compared, cell by cell, so a change of light leaves a backdrop the same.
Objects, masks and the bands where cameras print their name and the time are left out.
"""

import base64
from typing import NamedTuple

import cv2
import numpy as np

from gecko_core.vision.detectors import Image
from gecko_core.vision.geometry import Floats, Point, grown

_WIDTH, _HEIGHT = 160, 80
_BAND = 10  # rows left out at the top, and at the bottom
_FULL_HEIGHT = _HEIGHT + 2 * _BAND
_CELLS = 8, 4
_LEAST_DETAIL = 1.5**2  # a cell's variance, in levels
_LEAST_CELLS = 6
_BLACK = 2
_STEADY_FIT = 0.6
_MOVED_FIT = 0.3  # a crowd on a bare floor fits by chance here and there
_FAR = 0.06
_FAR_FIT = 0.6  # road markings and tiles fit each other fairly well at a distance
_BETTER = 1.2
_NEGLIGIBLE_PX = 0.3
_AROUND_BLACK = np.ones((7, 7), np.uint8)
_WINDOW = cv2.createHanningWindow((_WIDTH, _HEIGHT), cv2.CV_32F) ** 0.5

SAME_FIT = 0.15
"""Pictures that fit this well show the same place."""
OTHER_FIT = 0.06
"""Pictures that fit worse than this have nothing in common."""


class Match(NamedTuple):
    shift: Point
    """In shares of the picture."""
    fit: float | None
    """From 0 to 1. None if the pictures have too little detail to tell."""

    @property
    def is_same(self) -> bool:
        return self.fit is not None and self.fit >= SAME_FIT


class Backdrop:
    def __init__(self, detail: Floats) -> None:
        self._detail = detail
        self._dumped = ""

    @classmethod
    def of(cls, image: Image, objects: Floats) -> "Backdrop":
        # As for the motion check, four samples a pixel cost far less than a true average.
        sampled = cv2.resize(
            cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), (2 * _WIDTH, 2 * _FULL_HEIGHT)
        )
        small = cv2.resize(sampled, (_WIDTH, _FULL_HEIGHT), interpolation=cv2.INTER_AREA)
        levels = small.astype(np.float32)
        detail = cv2.GaussianBlur(levels, (3, 3), 0) - cv2.blur(levels, (7, 7))
        detail[cv2.erode(small, _AROUND_BLACK) <= _BLACK] = 0
        corners = grown(objects, 0.15).clip(0, 1) * ((_WIDTH, _FULL_HEIGHT) * 2)
        for x1, y1, x2, y2 in corners.astype(int).tolist():
            detail[y1 : y2 + 1, x1 : x2 + 1] = 0
        return cls(detail[_BAND:-_BAND].clip(-24, 24))

    @property
    def is_blank(self) -> bool:
        return int(np.count_nonzero(_by_cell(self._detail**2) > _LEAST_DETAIL)) < _LEAST_CELLS

    def locate(self, now: "Backdrop", last: Point = (0.0, 0.0)) -> Match:
        """Where `now` lies. It is searched for only if it is not where it last was."""
        stayed = self._match(now, last)
        if stayed.fit is None or stayed.fit >= _STEADY_FIT:
            return stayed
        (dx, dy), _ = cv2.phaseCorrelate(self._detail * _WINDOW, now._detail * _WINDOW)
        if max(abs(dx), abs(dy)) < _NEGLIGIBLE_PX:
            dx = dy = 0
        moved = self._match(now, (dx / _WIDTH, dy / _FULL_HEIGHT))
        needed = _FAR_FIT if max(map(abs, moved.shift)) > _FAR else _MOVED_FIT
        return moved if (moved.fit or 0) > max(needed, _BETTER * stayed.fit) else stayed

    def blended(self, now: "Backdrop", shift: Point, weight: float) -> "Backdrop":
        seen = now._moved_back(shift)
        return Backdrop(np.where(seen == 0, 0, seen - self._detail) * weight + self._detail)

    def dump(self) -> str:
        if not self._dumped:
            levels = (self._detail * 4 + 128).round().astype(np.uint8)
            jpeg = cv2.imencode(".jpg", levels, (cv2.IMWRITE_JPEG_QUALITY, 50))[1]
            self._dumped = base64.b64encode(jpeg.tobytes()).decode()
        return self._dumped

    @classmethod
    def load(cls, dumped: str) -> "Backdrop":
        jpeg = np.frombuffer(base64.b64decode(dumped), np.uint8)
        levels = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE), np.float32)
        backdrop = cls(((levels - 128) / 4).clip(-24, 24))
        backdrop._dumped = dumped
        return backdrop

    def _moved_back(self, shift: Point) -> Floats:
        if not any(shift):
            return self._detail
        matrix = np.array([[1, 0, -shift[0] * _WIDTH], [0, 1, -shift[1] * _FULL_HEIGHT]])
        return np.asarray(cv2.warpAffine(self._detail, matrix, (_WIDTH, _HEIGHT)), np.float32)

    def _match(self, now: "Backdrop", shift: Point) -> Match:
        seen = now._moved_back(shift)
        known = self._detail * (seen != 0)
        ours, theirs = _by_cell(known**2), _by_cell(seen**2)
        usable = np.minimum(ours, theirs) > _LEAST_DETAIL
        if np.count_nonzero(usable) < _LEAST_CELLS:
            return Match(shift, None)
        correlations = _by_cell(known * seen)[usable] / np.sqrt(ours * theirs)[usable]
        return Match(shift, float(np.square(correlations.clip(0)).mean()))


def _by_cell(values: Floats) -> Floats:
    return np.asarray(cv2.resize(values, _CELLS, interpolation=cv2.INTER_AREA))
