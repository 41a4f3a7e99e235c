"""The one geometry of all rules: what a straight step of a path does at a zone or a line.

A box's foot strays even while its object stands. So an object is out of a zone, or across a line,
only once it is clearly beyond the edge, and `Step.tolerance` says how far that is for both.
Distances are in heights of the picture, so they are the same in every direction.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from gecko_core.vision.geometry import Point
from gecko_edge.analysis.track import EDGE

WOBBLE = 0.1
"""How far a box's foot strays while the object stands still, as a share of the box's height."""
_FINEST = 0.002  # how closely an exit is located along a step

Corners = Sequence[Sequence[float]]


@dataclass(frozen=True)
class Step:
    """A foot's way from one sighting to the next."""

    start: Point
    end: Point
    start_s: float
    end_s: float
    tolerance: float
    aspect: float

    def square(self, point: Sequence[float]) -> complex:
        return complex(point[0] * self.aspect, point[1])

    def point_at(self, share: float) -> complex:
        return self.square(self.start) * (1 - share) + self.square(self.end) * share

    def time_at(self, share: float) -> float:
        return self.end_s - (self.end_s - self.start_s) * (1 - share)

    def seen_from(self, edge: Corners, point: complex) -> complex:
        """Real part: along the edge, from 0 to 1. Imaginary part: the distance to its right."""
        first, second = map(self.square, edge)
        place = (point - first) / (second - first)
        return complex(place.real, place.imag * abs(second - first))

    def meets(self, edge: Corners) -> tuple[float, bool] | None:
        """If it passes the edge's endless line: at what share of it, and whether between the ends."""
        before, now = (self.seen_from(edge, self.point_at(share)) for share in (0, 1))
        if (before.imag > 0) == (now.imag > 0):
            return None
        share = before.imag / (before.imag - now.imag)
        return share, 0 <= before.real + (now.real - before.real) * share <= 1


class Passage(NamedTuple):
    time_s: float
    inward: bool


class Zone:
    """A polygon, or with no corners the whole picture."""

    def __init__(self, corners: Corners | None) -> None:
        self._corners = corners or ()
        self._edges = [
            edge for edge in pairwise([*self._corners, *self._corners[:1]]) if edge[0] != edge[1]
        ]

    def passages(self, step: Step, inside: bool) -> Iterator[Passage]:
        if not self._corners:
            yield from () if inside else [Passage(step.start_s, inward=True)]
            return
        outline = (np.array(self._corners) * (step.aspect, 1)).astype(np.float32)

        def depth(share: float) -> float:
            point = step.point_at(share)
            return cv2.pointPolygonTest(outline, (point.real, point.imag), measureDist=True)

        length = abs(step.point_at(1) - step.point_at(0))
        cuts = sorted(met[0] for edge in self._edges if (met := step.meets(edge)) and met[1])
        # Each piece between two cuts lies wholly inside the zone, or wholly outside.
        for begin, end in pairwise([0.0, *cuts, 1.0]):
            if depth((begin + end) / 2) >= 0:
                if not inside:
                    inside = True
                    yield Passage(step.time_at(begin), inward=True)
            elif inside:
                shares = np.linspace(begin, end, math.ceil(length * (end - begin) / _FINEST) + 2)
                clear = next((at for at in shares.tolist() if depth(at) < -step.tolerance), None)
                if clear is not None:
                    inside = False
                    yield Passage(step.time_at(clear), inward=False)


def side_of(line: Corners, step: Step, point: Point) -> int:
    """1 if the point is clearly to the line's right, -1 to its left, and 0 if it is too near."""
    distance = step.seen_from(line, step.square(point)).imag
    # What is at the picture's edge goes on beyond it, where no box can follow.
    outward = complex(*((at > 1 - EDGE) - (at < EDGE) for at in point))
    beyond = step.seen_from(line, step.square(point) + outward * step.tolerance).imag
    if max(abs(distance), abs(beyond) if beyond * distance > 0 else 0) <= step.tolerance:
        return 0
    return 1 if distance > 0 else -1
