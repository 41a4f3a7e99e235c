"""Follows where a camera points: its sway from frame to frame, and a turn that lasts.

Sway is measured against a backdrop that slowly learns the scene, and not from frame to frame, so
errors do not add up. After a turn, the new view becomes that backdrop.
"""

import math
from dataclasses import dataclass
from typing import Literal

from gecko_core.vision.detectors import Image
from gecko_core.vision.geometry import Floats, Point
from gecko_edge.analysis.backdrop import OTHER_FIT, Backdrop, Match

TURNED_BY = 0.05
"""A shift of more than this, in heights of the picture, is no sway if it lasts."""
TURNED_AFTER_S = 10.0
_LEARN_EVERY_S = 5.0
_LEARN_WEIGHT = 0.2
_EARLY_S = 0.005  # containers round timestamps

Turn = Literal["camera.turned", "camera.returned"]


@dataclass
class AimState:
    """Plain data, so that it fits in a checkpoint."""

    setup: str = ""
    """A digest of the camera's address and shapes. Whoever edits those accepts the present view."""
    sway: Point = (0.0, 0.0)
    backdrop: str = ""
    home: str = ""
    """While the camera is turned: the backdrop that its shapes were drawn on."""
    away_s: float | None = None
    """Since when it has shown one other view."""
    learned_s: float | None = None


class Aim:
    def __init__(self, state: AimState) -> None:
        self.state = state
        self._backdrop = Backdrop.load(state.backdrop) if state.backdrop else None
        self._other: Backdrop | None = None

    @property
    def is_turned(self) -> bool:
        return bool(self.state.home)

    @property
    def deadline_s(self) -> float:
        return math.inf if self.state.away_s is None else self.state.away_s + TURNED_AFTER_S

    def dump(self) -> AimState:
        self.state.backdrop = self._backdrop.dump() if self._backdrop else ""
        return self.state

    def observe(self, time_s: float, image: Image, objects: Floats) -> Turn | None:
        state, now = self.state, Backdrop.of(image, objects)
        aspect = image.shape[1] / image.shape[0]
        if now.is_blank:  # darkness or fog says nothing either way
            state.away_s = None
            return None
        if self._backdrop is None:
            self._backdrop, state.learned_s = now, time_s
            return None
        match = self._backdrop.locate(now, state.sway)
        state.sway = match.shift
        if not _is_away(match, aspect):
            state.away_s = None
            if time_s >= (state.learned_s or 0) + _LEARN_EVERY_S:
                self._backdrop = self._backdrop.blended(now, state.sway, _LEARN_WEIGHT)
                state.learned_s = time_s
            return None
        # Rain, a camera on the move and a lorry that fills the picture show no one lasting view.
        if state.away_s is None or (self._other and not _is_near(self._other.locate(now), aspect)):
            state.away_s, self._other = time_s, now
        self._other = self._other or now
        return self._settle(now, aspect) if time_s >= self.deadline_s - _EARLY_S else None

    def _settle(self, now: Backdrop, aspect: float) -> Turn:
        assert self._backdrop
        state = self.state
        state.away_s = self._other = None
        if state.home and _is_near(
            match := (home := Backdrop.load(state.home)).locate(now), aspect
        ):
            self._backdrop, state.sway, state.home = home, match.shift, ""
            return "camera.returned"
        state.home = state.home or self._backdrop.dump()
        self._backdrop, state.sway = now, (0.0, 0.0)
        return "camera.turned"


def _is_near(match: Match, aspect: float) -> bool:
    return match.is_same and math.hypot(match.shift[0] * aspect, match.shift[1]) <= TURNED_BY


def _is_away(match: Match, aspect: float) -> bool:
    if match.is_same:
        return not _is_near(match, aspect)
    return match.fit is not None and match.fit < OTHER_FIT
