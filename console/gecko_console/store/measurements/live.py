"""Each place's present occupancy and running totals, for sensors."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from gecko_console.store.measurements.places import Place

_STALE_S = 60.0
"""A part that is this far behind the others no longer serves the query."""


class LiveFigures(NamedTuple):
    time_s: float
    occupants: int | None
    """A line has none."""
    totals: dict[str, int]
    """By direction, all that has ever been counted."""


class Reading(NamedTuple):
    place: Place
    part: int
    figures: LiveFigures


class LatestFigures:
    """One thread may add while others read."""

    def __init__(self) -> None:
        self._parts: dict[Place, dict[int, LiveFigures]] = {}
        self._figures: dict[Place, LiveFigures] = {}

    def add(self, readings: Iterable[Reading]) -> None:
        for place, part, new in readings:
            parts = self._parts.setdefault(place, {})
            if new.time_s >= parts.get(part, new).time_s:
                parts[part] = new
                self._figures[place] = _joined(parts.values())

    def by_place(self) -> dict[Place, LiveFigures]:
        return self._figures.copy()


def _joined(parts: Collection[LiveFigures]) -> LiveFigures:
    """Each part has occupants of its own, but the totals of them all."""
    latest = max(parts, key=lambda each: each.time_s)
    recent = [each for each in parts if each.time_s > latest.time_s - _STALE_S]
    return LiveFigures(
        latest.time_s,
        None if latest.occupants is None else sum(each.occupants or 0 for each in recent),
        {way: max(each.totals.get(way, 0) for each in recent) for way in latest.totals},
    )
