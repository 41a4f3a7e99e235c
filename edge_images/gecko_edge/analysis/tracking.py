"""Follows objects across frames that may be seconds apart.

Boxes that far apart often do not overlap, so matching is by distance from where the object may be
by now, by size and by colour. As in ByteTrack (Zhang et al., 2022), a weak box can extend a track
but not start one.
"""

import math
from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

from gecko_core.vision.detections import Detections
from gecko_core.vision.detectors import Image
from gecko_core.vision.geometry import Box, Floats, areas, centres, intersections, sizes
from gecko_core.vision.labels import family
from gecko_core.vision.matching import assign
from gecko_edge.analysis.track import LOST_S, SURE_SCORE, Track, foot_of

START_SCORE = 0.25
CLASS_SCORE = 0.35
"""An object's class stays open until it has scored this, unless a query asks for less."""
GLIMPSE_S = 0.2
BUSY_GLIMPSE_S = 0.4
"""Among moving objects newcomers never cease, so they share the frame that the others need next."""
MAX_COST = 6.0
WEAK_MAX_COST = 3.0
LAST_CHANCE_COST = 9.0
POSITION_SPREAD = 0.25
SPEED_SPREAD = 0.5
FIRST_SPEED_SPREAD = 1.5
SIZE_SPREAD = 0.25
COLOUR_SPREAD = 28.0
STOP_COST = 3.0
MAX_DETOUR = 2.0
"""How far a lost object may turn up from where it stopped or was heading, in its own sizes."""
LEAVING_DETOUR = 1.0
"""The same for one that was leaving the picture, where others come in."""
UNWATCHED_DETOUR = 0.25
"""The same for one that had long had the time to leave, as during a takeover."""
MAX_GROWTH = 2.3
"""How many times larger or smaller a box may be, if it is weak or its object was lost."""
_LONGEST_MISS_S = 2.0  # time in which no frame was analysed says little about an object
_COLOUR_BANDS = 4


class Tracker:
    def __init__(self, mint_id: Callable[[], str]) -> None:
        self.tracks: list[Track] = []
        self.time_s = -math.inf
        self._mint_id = mint_id
        self._class_score = CLASS_SCORE

    def update(
        self, time_s: float, found: Detections, image: Image, min_score: float = CLASS_SCORE
    ) -> list[Track]:
        """Takes one frame's detections, and returns the tracks that have ended.

        `min_score` is the least that any query asks of an object.
        """
        self._class_score = min(CLASS_SCORE, min_score)
        colours = _colours(image, found.boxes)
        costs = self._costs(time_s, found, colours, aspect=image.shape[1] / image.shape[0])
        strong = found.scores >= min(START_SCORE, min_score)
        matches = assign(np.where(strong, costs, np.inf), MAX_COST)
        costs[list(matches)] = np.inf
        matches |= assign(np.where(strong, np.inf, costs), WEAK_MAX_COST)
        # An object that comes out from behind another can look quite unlike its last glimpse.
        costs[list(matches)] = costs[:, list(matches.values())] = np.inf
        matches |= assign(np.where(strong, costs, np.inf), LAST_CHANCE_COST)

        for row, track in enumerate(self.tracks):
            if row not in matches:
                track.miss(time_s, min(time_s - self.time_s, _LONGEST_MISS_S))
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
                    origin=foot_of(box),
                    colours=colours[column].tolist(),
                    absent_s=self.time_s if math.isfinite(self.time_s) else None,
                )
            )
        for row, column in matches.items():
            self.tracks[row].strong_hits += bool(strong[column])
            score, label = float(found.scores[column]), str(found.labels[column])
            self.tracks[row].see(time_s, _box(found.boxes[column]), score, label, colours[column])

        for track in filter(self._awaits_class, self.tracks):
            track.classify(at_once=not track.visible)

        self.time_s = time_s
        return self._end(lambda track: track.missed_s >= track.patience_s(time_s) - 1e-3)

    def close(self) -> list[Track]:
        """No more frames will come. Returns the tracks that had already left the picture."""
        for track in filter(self._awaits_class, self.tracks):
            track.classify(at_once=True)
        return self._end(lambda track: track.exit is not None)

    def _awaits_class(self, track: Track) -> bool:
        return not track.classified and track.confirmed and track.best_score >= self._class_score

    def _end(self, is_over: Callable[[Track], bool]) -> list[Track]:
        ended = [track for track in self.tracks if is_over(track)]
        self.tracks = [track for track in self.tracks if not is_over(track)]
        return ended

    @property
    def deadline_s(self) -> float:
        """When a frame is next needed, however still the picture is."""
        busy = any(track.confirmed and track.visible and not track.still for track in self.tracks)
        glimpse_s = BUSY_GLIMPSE_S if busy else GLIMPSE_S
        waits = (self._wait_s(track, glimpse_s) for track in self.tracks)
        return self.time_s + min(waits, default=math.inf)

    def _wait_s(self, track: Track, glimpse_s: float) -> float:
        if track.missed_s:  # to give up on it
            return min(track.patience_s(self.time_s) - track.missed_s, _LONGEST_MISS_S)
        if self._awaits_class(track) or (track.hits == 1 and not track.confirmed):
            return glimpse_s
        # An object that stops makes the scene idle, and would keep its speed until the next change.
        return _LONGEST_MISS_S if any(track.velocity) and not track.still else math.inf

    def _costs(self, time_s: float, found: Detections, colours: Floats, aspect: float) -> Floats:
        """How unlikely each detection is for each track, as a negative log-likelihood."""
        if not self.tracks or not len(found):
            return np.empty((len(self.tracks), len(found)))
        square = (aspect, 1, aspect, 1)
        last = np.array([track.box for track in self.tracks]) * square
        ahead = np.array([track.predict(time_s) for track in self.tracks]) * square
        usual = np.array([track.usual_size for track in self.tracks]) * square[:2]
        boxes = found.boxes * square
        spread = np.array([[_spread(track, time_s)] for track in self.tracks])
        lost = np.array([[_is_lost(track, time_s)] for track in self.tracks])
        went_on, stopped = (
            np.linalg.norm(centres(boxes) - centres(each)[:, None], axis=-1)
            / np.sqrt(usual.prod(-1, keepdims=True))
            for each in (ahead, last)
        )
        from_usual, from_last = (
            np.linalg.norm(np.log(sizes(boxes) / each[:, None]), axis=-1)
            for each in (usual, sizes(last))
        )
        # The last glimpse of an object that was then lost often shows only a part of it.
        growth = np.where(lost, from_usual, np.minimum(from_usual, from_last))
        tints = np.abs(colours - np.array([track.colours for track in self.tracks])[:, None]).mean(
            -1
        )
        costs: Floats = (
            np.minimum(np.square(went_on / spread) / 2, np.square(stopped / spread) / 2 + STOP_COST)
            + np.log1p(np.square(growth / (SIZE_SPREAD + spread / 8)) / 2)  # occluders halve boxes
            + np.log1p(np.square(tints / COLOUR_SPREAD)) * 1.5
            + np.log(spread / POSITION_SPREAD)
        )
        families = np.array([[family(track.label)] for track in self.tracks])
        detour = np.array([[_detour(track, time_s)] for track in self.tracks])
        strangers = (
            (families != found.families)
            | (lost & (np.minimum(went_on, stopped) > detour))
            | ((lost | (found.scores < START_SCORE)) & (growth > math.log(MAX_GROWTH)))
        )
        costs[strangers] = np.inf
        return costs


def _is_lost(track: Track, time_s: float) -> bool:
    """Whether it was missed, or not looked for in a long time, as while the camera was away."""
    # A short outage is enough for one that has had the time to leave.
    longest_s = _LONGEST_MISS_S if track.is_out_by(time_s) else 2 * LOST_S
    return not track.visible or time_s - track.seen_s > longest_s


def _detour(track: Track, time_s: float) -> float:
    if track.is_out_by(time_s):
        return UNWATCHED_DETOUR if time_s - track.seen_s > LOST_S else LEAVING_DETOUR
    return LEAVING_DETOUR if track.exit else MAX_DETOUR


def _spread(track: Track, time_s: float) -> float:
    """How far from its prediction an object may be, in its own sizes."""
    if track.still and not track.visible:
        return POSITION_SPREAD
    elapsed_s = min(time_s - track.seen_s, LOST_S)
    return POSITION_SPREAD + (SPEED_SPREAD if track.hits > 1 else FIRST_SPEED_SPREAD) * elapsed_s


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


def _box(corners: Floats) -> Box:
    x1, y1, x2, y2 = corners.tolist()
    return x1, y1, x2, y2
