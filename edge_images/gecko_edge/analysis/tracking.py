"""Follows objects across frames that may be seconds apart.

Boxes that far apart often do not overlap, so matching is by distance from where elapsed time puts
the object, by size and by colour. As in ByteTrack (Zhang et al., 2022), a weak box can extend a
track but not start one.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from gecko_core.vision.detections import Detections
from gecko_core.vision.detectors import Image
from gecko_core.vision.geometry import Box, Floats, areas, centres, intersections, sizes
from gecko_core.vision.labels import family

START_SCORE = 0.25
SURE_SCORE = 0.7
"""An object this sure needs no second sighting."""
LOST_S = 4.0
STILL_LOST_S = 10.0
STILL_AFTER_S = 3.0
EXITED_S = 0.7
UNCONFIRMED_S = 0.7
GLIMPSE_S = 0.2
BUSY_GLIMPSE_S = 0.4
"""Among moving objects newcomers never cease, so they share the frame that the others need next."""
MAX_COST = 6.0
WEAK_MAX_COST = 3.0
LAST_CHANCE_COST = 9.0
POSITION_SPREAD = 0.2
SPEED_SPREAD = 0.5
FIRST_SPEED_SPREAD = 1.5
SIZE_SPREAD = 0.25
COLOUR_SPREAD = 28.0
VELOCITY_S = 0.5
BELIEF_WEIGHT = 0.3
_LONGEST_MISS_S = 2.0  # time in which no frame was analysed says little about an object
_COLOUR_BANDS = 4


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
    origin: tuple[float, float]
    """Where its foot was first seen."""
    colours: list[float]
    velocity: tuple[float, float] = (0.0, 0.0)
    votes: dict[str, float] = field(default_factory=dict)
    best_score: float = 0.0
    best_height: float = 0.0
    hits: int = 0
    strong_hits: int = 0
    belief: float = 0.0
    """A running mean of its scores."""
    missed_s: float = 0.0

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
    def foot(self) -> tuple[float, float]:
        return _foot(self.box)

    def predict(self, time_s: float) -> Box:
        dx, dy = (speed * (time_s - self.seen_s) for speed in self.velocity)
        x1, y1, x2, y2 = self.box
        return x1 + dx, y1 + dy, x2 + dx, y2 + dy

    def patience_s(self, time_s: float) -> float:
        """How long it may go unseen."""
        if not self.confirmed:
            return UNCONFIRMED_S
        if self.still:
            return STILL_LOST_S
        x1, y1, x2, y2 = self.predict(time_s)
        return LOST_S if 0 < x1 + x2 < 2 and 0 < y1 + y2 < 2 else EXITED_S

    def see(self, time_s: float, box: Box, score: float, label: str, colours: Floats) -> None:
        if (elapsed_s := time_s - self.seen_s) > 0:
            weight = max(1 / self.hits, 1 - math.exp(-elapsed_s / VELOCITY_S))
            vx, vy = (
                speed
                + weight
                * ((box[i] + box[i + 2] - self.box[i] - self.box[i + 2]) / 2 / elapsed_s - speed)
                for i, speed in enumerate(self.velocity)
            )
            self.velocity = vx, vy
        if not _stands_at(box, self.anchor):
            self.anchor, self.still_since_s = box, time_s
        self.box, self.score, self.seen_s, self.missed_s = box, score, time_s, 0.0
        if self.still:
            self.velocity = 0.0, 0.0  # a box's jitter is no motion
        self.hits += 1
        self.belief += (score - self.belief) * max(1 / self.hits, BELIEF_WEIGHT)
        self.best_score = max(self.best_score, score)
        self.best_height = max(self.best_height, box[3] - box[1])
        self.votes[label] = self.votes.get(label, 0) + score
        self.label = max(self.votes, key=self.votes.__getitem__)
        self.colours = (self.colours + (colours - self.colours) * 0.4 * score).round(1).tolist()


class Tracker:
    def __init__(self, mint_id: Callable[[], str]) -> None:
        self.tracks: list[Track] = []
        self.time_s = -math.inf
        self._mint_id = mint_id

    def update(
        self, time_s: float, found: Detections, image: Image, start_score: float = START_SCORE
    ) -> list[Track]:
        """Takes one frame's detections, and returns the tracks that have ended."""
        colours = _colours(image, found.boxes)
        costs = self._costs(time_s, found, colours, aspect=image.shape[1] / image.shape[0])
        strong = found.scores >= start_score
        matches = _assign(np.where(strong, costs, np.inf), MAX_COST)
        costs[list(matches)] = np.inf
        matches |= _assign(np.where(strong, np.inf, costs), WEAK_MAX_COST)
        # An object that comes out from behind another can look quite unlike its last glimpse.
        costs[list(matches)] = costs[:, list(matches.values())] = np.inf
        matches |= _assign(np.where(strong, costs, np.inf), LAST_CHANCE_COST)

        for row, track in enumerate(self.tracks):
            if row not in matches:
                track.missed_s += min(time_s - self.time_s, _LONGEST_MISS_S)
        for column in _newcomers(found, strong, list(matches.values())):
            box = _box(found.boxes[column])
            matches[len(self.tracks)] = column
            self.tracks.append(
                Track(
                    self._mint_id(),
                    label="",
                    box=box,
                    score=0,
                    born_s=time_s,
                    seen_s=time_s,
                    still_since_s=time_s,
                    anchor=box,
                    origin=_foot(box),
                    colours=colours[column].tolist(),
                )
            )
        for row, column in matches.items():
            self.tracks[row].strong_hits += bool(strong[column])
            score, label = float(found.scores[column]), str(found.labels[column])
            self.tracks[row].see(time_s, _box(found.boxes[column]), score, label, colours[column])

        self.time_s = time_s
        ended = [
            track for track in self.tracks if track.missed_s >= track.patience_s(time_s) - 1e-3
        ]
        self.tracks = [track for track in self.tracks if not any(track is each for each in ended)]
        return ended

    def deadline_s(self) -> float:
        """When a frame is next needed, to confirm a newcomer or to give up on a lost object."""
        busy = any(track.confirmed and track.visible and not track.still for track in self.tracks)
        glimpse_s = BUSY_GLIMPSE_S if busy else GLIMPSE_S
        waits = (
            min(track.patience_s(self.time_s) - track.missed_s, _LONGEST_MISS_S)
            if track.missed_s
            else glimpse_s
            for track in self.tracks
            if track.missed_s or (track.hits == 1 and not track.confirmed)
        )
        return self.time_s + min(waits, default=math.inf)

    def _costs(self, time_s: float, found: Detections, colours: Floats, aspect: float) -> Floats:
        """How unlikely each detection is for each track, as a negative log-likelihood."""
        if not self.tracks or not len(found):
            return np.empty((len(self.tracks), len(found)))
        square = (aspect, 1, aspect, 1)
        expected = np.array([track.predict(time_s) for track in self.tracks]) * square
        boxes = found.boxes * square
        extent = np.sqrt(areas(expected))
        spread = np.array([_spread(track, time_s) for track in self.tracks])
        offsets = (centres(boxes) - centres(expected)[:, None]) / (extent * spread)[:, None, None]
        growth = np.log(sizes(boxes) / sizes(expected)[:, None]) / (
            SIZE_SPREAD + spread[:, None, None] / 8
        )
        tints = np.abs(colours - np.array([track.colours for track in self.tracks])[:, None]).mean(
            -1
        )
        costs: Floats = (
            np.square(offsets).sum(-1) / 2
            + np.log1p(np.square(growth).sum(-1) / 2)  # an occluder can halve a box
            + np.log1p(np.square(tints / COLOUR_SPREAD)) * 1.5
            + np.log(spread / POSITION_SPREAD)[:, None]
        )
        families = np.array([family(track.label) for track in self.tracks])
        costs[families[:, None] != found.families] = np.inf
        return costs


def _spread(track: Track, time_s: float) -> float:
    """How far from its prediction an object may be, in its own sizes."""
    if track.still and not track.visible:
        return POSITION_SPREAD
    elapsed_s = min(time_s - track.seen_s, LOST_S)
    return POSITION_SPREAD + (SPEED_SPREAD if track.hits > 1 else FIRST_SPEED_SPREAD) * elapsed_s


def _assign(costs: Floats, limit: float) -> dict[int, int]:
    rows, columns = linear_sum_assignment(np.minimum(costs, limit))
    return {
        int(row): int(column)
        for row, column in zip(rows, columns, strict=True)
        if costs[row, column] < limit
    }


def _newcomers(found: Detections, strong: NDArray[np.bool_], taken: list[int]) -> list[int]:
    """Unmatched detections, less those that are only a part of a matched object."""
    fresh = strong.copy()
    fresh[taken] = False
    if taken and fresh.any():
        covered = intersections(found.boxes, found.boxes[taken]) / areas(found.boxes)[:, None]
        same_family = found.families[:, None] == found.families[taken]
        fresh &= ~((covered > 0.8) & same_family).any(axis=1) | (found.scores >= SURE_SCORE)
    return np.flatnonzero(fresh).tolist()


def _colours(image: Image, boxes: Floats) -> Floats:
    """Mean colours of bands across the middle of each box."""
    height, width = image.shape[:2]
    bands = np.empty((len(boxes), _COLOUR_BANDS * 3))
    for row, (x1, y1, x2, y2) in enumerate(
        (boxes.clip(0, 1) * (width - 1, height - 1, width - 1, height - 1)).tolist()
    ):
        inset = (x2 - x1) / 4
        patch = image[int(y1) : int(y2) + 1, int(x1 + inset) : int(x2 - inset) + 1]
        bands[row] = cv2.resize(patch, (1, _COLOUR_BANDS), interpolation=cv2.INTER_AREA).ravel()
    return bands


def _foot(box: Box) -> tuple[float, float]:
    return (box[0] + box[2]) / 2, min(box[3], 0.999)  # inside a zone that reaches the bottom edge


def _stands_at(box: Box, anchor: Box) -> bool:
    return all(
        abs(box[i] + box[i + 2] - anchor[i] - anchor[i + 2]) / 2
        <= 0.3 * (anchor[i + 2] - anchor[i])
        for i in (0, 1)
    )


def _box(corners: Floats) -> Box:
    x1, y1, x2, y2 = corners.tolist()
    return x1, y1, x2, y2
