"""Gives tracks their speed over the ground, on a camera whose ground is known."""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from gecko_core.api.camera import CameraSpec
from gecko_core.vision.geometry import Point
from gecko_core.vision.ground import Ground
from gecko_edge.analysis.track import EDGE, Footprint, Track

FIRST_SPEED_S = 0.39
"""Over a shorter time, a box's jitter would pass for speed."""
_WINDOW_S = 2.0


class Speedometer:
    def __init__(self, camera: CameraSpec) -> None:
        self._ground: Ground | None = None
        with suppress(ValueError):  # the Camera's status gives the cause
            self._ground = camera.ground_plane() if camera.ground else None

    def deadline_s(self, tracks: Sequence[Track]) -> float:
        """When a new track can be given its first speed."""
        new = (each for each in tracks if self._ground and each.awaits_speed)
        return min((each.born_s + FIRST_SPEED_S for each in new), default=math.inf)

    def update(self, tracks: Sequence[Track], sway: Point) -> None:
        for track in tracks:
            is_new = track.visible and track.seen_s < track.born_s + FIRST_SPEED_S
            track.awaits_speed = bool(self._ground) and is_new
            if not self._ground:
                track.footprints, track.speed_kmh = [], None
            elif track.visible:
                x, y = track.foot
                if metres := self._ground.metres((x - sway[0], y - sway[1])):
                    _follow(track, Footprint(track.seen_s, *metres, _is_cut_off(track)))


def _is_cut_off(track: Track) -> bool:
    x1, _, x2, y2 = track.box
    return x1 < EDGE or max(x2, y2) > 1 - EDGE


def _follow(track: Track, latest: Footprint) -> None:
    """The picture's edge holds back a box that it cuts, so such sightings are a last resort."""
    earlier = track.footprints
    recent = sum(each.time_s >= latest.time_s - _WINDOW_S for each in earlier)
    track.footprints = [*earlier[-max(recent, 1) :], latest]
    whole = [each for each in track.footprints if not each.is_cut_off]
    if len(whole) > 1 and whole[-1].time_s - whole[0].time_s >= FIRST_SPEED_S:
        track.speed_kmh = _speed_kmh(whole)
    elif earlier and (track.speed_kmh is None or not whole):
        track.speed_kmh = _speed_kmh(track.footprints)


def _speed_kmh(footprints: Sequence[Footprint]) -> float:
    """The slope of the straight line that fits them best."""
    offsets = np.array([each[:3] for each in footprints])
    offsets -= offsets.mean(0)
    seconds, metres = offsets[:, 0], offsets[:, 1:]
    return round(3.6 * math.hypot(*(seconds @ metres)) / float(seconds @ seconds), 1)
