"""Collects where objects walk and stand, for the heat map and the paths of a report."""

import math
from collections import Counter
from collections.abc import Iterable

from gecko_core.protocol.measurements import HEAT_COLUMNS, HEAT_ROWS, Trace
from gecko_core.vision.geometry import Point
from gecko_edge.analysis.rules.base import View
from gecko_edge.analysis.track import Track

_STRIDE = 0.04
_MAX_POINTS = 24


class Tracer:
    def __init__(self, paths: dict[str, list[Point]]) -> None:
        """`paths` are those of the tracks in view, by id."""
        self._paths = paths
        self._heat: Counter[int] = Counter()
        self._finished: list[tuple[Point, ...]] = []

    def observe(self, view: View, tracks: Iterable[Track], watched_s: float) -> None:
        for track in tracks:
            x, y = view.on_ground(track.foot)
            cell = int(y * HEAT_ROWS) * HEAT_COLUMNS + int(x * HEAT_COLUMNS)
            self._heat[cell] += round(1000 * watched_s)
            path = self._paths.setdefault(track.id, [])
            if not path or math.dist(path[-1], (x, y)) >= _STRIDE:
                path.append((round(x, 3), round(y, 3)))
            if len(path) > _MAX_POINTS:
                del path[1::2]

    def finish(self, track: Track, *, keep: bool) -> None:
        if len(path := self._paths.pop(track.id, [])) > 2 and keep:
            self._finished.append(tuple(path))

    def drain(self) -> Trace | None:
        heat = {cell: ms / 1000 for cell, ms in self._heat.items() if ms}
        trace = Trace(heat=heat, paths=tuple(self._finished)) if heat or self._finished else None
        self._heat, self._finished = Counter(), []
        return trace
