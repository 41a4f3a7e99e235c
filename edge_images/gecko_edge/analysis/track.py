"""One object, as far as its sightings show it: where it is, how it moves, and what it is."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gecko_core.vision.geometry import Box, Floats, Point, shifted
from gecko_core.vision.labels import has_lookalikes

SURE_SCORE = 0.7
"""An object this sure needs no second sighting."""
LOST_S = 4.0
STILL_LOST_S = 10.0
FORGET_SPEED_S = 30.0
"""After this long, as after a restart, whatever is where an object was heading is another one."""
STILL_AFTER_S = 3.0
EXITED_S = 0.7
UNCONFIRMED_S = 0.7
VELOCITY_S = 0.5
BELIEF_WEIGHT = 0.3
SIZE_WEIGHT = 0.5
CLASS_SIGHTINGS = 4
"""An object whose class is still in doubt after so many sightings takes the likeliest."""
EDGE = 0.01
"""A box this near to the picture's edge may be cut off by it."""
_MOVED_OFF = 0.5  # in its own sizes
_LEAST_SPEED = 0.3  # in its own sizes a second; anything slower may be a box's jitter


class Footprint(NamedTuple):
    """Where on the ground an object was seen."""

    time_s: float
    x_m: float
    y_m: float
    is_cut_off: bool


@dataclass
class Track:
    id: str
    label: str
    box: Box
    """Where it was last seen, in shares of the picture."""
    score: float
    born_s: float
    seen_s: float
    still_since_s: float
    anchor: Box
    """Where it has stood since `still_since_s`."""
    origin: Point
    """Where its foot was first seen, or where that came into the picture just before."""
    colours: list[float]
    velocity: Point = (0.0, 0.0)
    votes: dict[str, float] = field(default_factory=dict)
    best_score: float = 0.0
    best_height: float = 0.0
    hits: int = 0
    strong_hits: int = 0
    belief: float = 0.0
    """A running mean of its scores."""
    missed_s: float = 0.0
    size: Point | None = None
    """A running mean of its width and height, which one half-hidden sighting does not spoil."""
    classified: bool = False
    """Its label is final. Until then no query counts it, so it has one class in all of them."""
    absent_s: float | None = None
    """When the last frame before its first sighting was analysed."""
    exit: Point | None = None
    """While it is missed: where its foot has left the picture, if it was about to."""
    footprints: list[Footprint] = field(default_factory=list)
    speed_kmh: float | None = None
    awaits_speed: bool = False
    """It is too new to have one. Until then no query counts it, so that its events state one."""
    first_box: Box | None = None
    """Where it was first seen, until it has moved off from there."""
    is_false_alarm: bool = False
    """No query counts it, as it stands where someone has marked an alert wrong."""

    @property
    def confirmed(self) -> bool:
        return self.strong_hits >= 2 or self.best_score >= SURE_SCORE

    @property
    def visible(self) -> bool:
        return self.missed_s == 0

    @property
    def still(self) -> bool:
        return self.seen_s - self.still_since_s >= STILL_AFTER_S

    @property
    def foot(self) -> Point:
        return foot_of(self.box)

    @property
    def usual_size(self) -> Point:
        return self.size or _size(self.box)

    def predict(self, time_s: float) -> Box:
        if time_s - self.seen_s > FORGET_SPEED_S:
            return self.box
        elapsed_s = min(time_s - self.seen_s, LOST_S)
        return shifted(self.box, self.velocity[0] * elapsed_s, self.velocity[1] * elapsed_s)

    def patience_s(self, time_s: float) -> float:
        """How long it may go unseen."""
        if not self.confirmed:
            return UNCONFIRMED_S
        if self.still:
            return STILL_LOST_S
        return EXITED_S if self.is_out_by(time_s) else LOST_S

    def is_out_by(self, time_s: float) -> bool:
        """Whether its middle has left the picture by then, if it has gone on as it went."""
        x1, y1, x2, y2 = self.predict(time_s)
        return not (0 < x1 + x2 < 2 and 0 < y1 + y2 < 2)

    def see(self, time_s: float, box: Box, score: float, label: str, colours: Floats) -> None:
        if (elapsed_s := time_s - self.seen_s) > 0:
            self._learn_velocity(box, elapsed_s)
            if self.hits == 1 and self.absent_s is not None:
                unseen_s = min(self.born_s - self.absent_s, 2 * elapsed_s)
                self.origin = self._edge_within(-unseen_s) or self.origin
        if not self.hits:
            self.first_box = box
        elif self.first_box and not _stands_at(box, self.first_box, _MOVED_OFF):
            self.first_box = None
        if not _stands_at(box, self.anchor):
            self.anchor, self.still_since_s = box, time_s
        elif not (self.visible or self.still) and _is_cut_off(box):
            # Objects that leave by the same way look alike at the edge, so the gap proves no stay.
            self.still_since_s += elapsed_s
        (usual_width, usual_height), (width, height) = self.usual_size, _size(box)
        self.size = (
            usual_width + (width - usual_width) * SIZE_WEIGHT * score,
            usual_height + (height - usual_height) * SIZE_WEIGHT * score,
        )
        self.box, self.score, self.seen_s = box, score, time_s
        self.missed_s, self.exit = 0.0, None
        if self.still:
            self.velocity = 0.0, 0.0  # a box's jitter is no motion
        self.hits += 1
        self.belief += (score - self.belief) * max(1 / self.hits, BELIEF_WEIGHT)
        self.best_score = max(self.best_score, score)
        self.best_height = max(self.best_height, height)
        self.colours = (self.colours + (colours - self.colours) * 0.4 * score).round(1).tolist()
        if not self.classified:
            self.votes[label] = self.votes.get(label, 0) + score
            self.label = max(self.votes, key=self.votes.__getitem__)

    def classify(self, at_once: bool) -> None:
        """Makes its label final, unless that is in doubt and can wait for more sightings."""
        lead = 2 * self.votes[self.label] - sum(self.votes.values())
        in_doubt = has_lookalikes(self.label) and lead < SURE_SCORE and self.hits < CLASS_SIGHTINGS
        self.classified |= at_once or not in_doubt

    def miss(self, time_s: float, missed_s: float) -> None:
        if self.visible:
            self.exit = self._edge_within(min(time_s - self.seen_s, LOST_S))
        self.missed_s += missed_s

    def shift(self, dx: float, dy: float) -> None:
        """The camera has moved the picture under it."""
        self.box, self.anchor = shifted(self.box, dx, dy), shifted(self.anchor, dx, dy)
        self.first_box = self.first_box and shifted(self.first_box, dx, dy)
        self.origin = self.origin[0] + dx, self.origin[1] + dy

    def _learn_velocity(self, box: Box, elapsed_s: float) -> None:
        weight = max(1 / self.hits, 1 - math.exp(-elapsed_s / VELOCITY_S))
        vx, vy = (
            speed + weight * (_travel(self.box[axis::2], box[axis::2]) / elapsed_s - speed)
            for axis, speed in enumerate(self.velocity)
        )
        self.velocity = vx, vy

    def _edge_within(self, seconds: float) -> Point | None:
        """Where its foot meets the picture's edge, if that is at most so far ahead, or behind.

        A model loses an object that is half out of the picture, so half its size is added.
        """
        pace = max(
            abs(speed) / side for speed, side in zip(self.velocity, self.usual_size, strict=True)
        )
        if pace < _LEAST_SPEED:
            return None
        (x, y), (vx, vy) = self.foot, (math.copysign(1, seconds) * v for v in self.velocity)
        needed_s = max(0.0, min(((v > 0) - at) / v for at, v in ((x, vx), (y, vy)) if v))
        if needed_s > abs(seconds) + 0.5 / pace:
            return None
        return x + vx * needed_s, y + vy * needed_s


def foot_of(box: Box) -> Point:
    return (box[0] + box[2]) / 2, box[3]


def cut_sides(boxes: Floats) -> NDArray[np.bool_]:
    """Whether the picture's edge may cut each side of each box, as `(n, 4)`."""
    return np.hstack([boxes[:, :2] < EDGE, boxes[:, 2:] > 1 - EDGE])


def _size(box: Box) -> Point:
    return box[2] - box[0], box[3] - box[1]


def _is_cut_off(box: Box) -> bool:
    return min(box) < EDGE or max(box) > 1 - EDGE


def _travel(before: tuple[float, ...], now: tuple[float, ...]) -> float:
    """How far an object moved along one axis, from where its box's two sides were and are."""
    moves = [b - a for a, b in zip(before, now, strict=True)]
    free = [
        move
        for move, a, b in zip(moves, before, now, strict=True)
        if min(a, b) > EDGE and max(a, b) < 1 - EDGE
    ]
    # The picture's edge holds one side of a box that it cuts.
    return free[0] if len(free) == 1 else sum(moves) / 2


def _stands_at(box: Box, anchor: Box, share: float = 0.3) -> bool:
    return all(
        abs(box[i] + box[i + 2] - anchor[i] - anchor[i + 2]) / 2
        <= share * (anchor[i + 2] - anchor[i])
        for i in (0, 1)
    )
