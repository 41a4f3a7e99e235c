"""A stream's occupancy and running totals, as far as this pod has published them."""

from collections import Counter
from collections.abc import Iterable

from gecko_core.protocol.measurements import Measurement


class LiveFigures:
    def __init__(self) -> None:
        self.occupants: dict[tuple[str, str], int] = {}
        """By query and zone, while they are watched."""
        self.totals: Counter[tuple[str, str, str, str]] = Counter()
        """By query, place, direction and class."""

    def add(self, measurements: Iterable[Measurement]) -> None:
        occupants = {}
        for each in measurements:
            if each.shape == "zone":
                occupants[each.query, each.place] = each.occupants
            self.totals.update(
                (each.query, each.place, transit.direction, transit.label)
                for transit in each.transits
                if transit.direction in each.directions
            )
            self.occupants = occupants
