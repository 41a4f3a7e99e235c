"""How many seconds of each period each place was watched for."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import sqlalchemy as sa

from gecko_console.store.tables import watches
from gecko_core.vision.geometry import Floats

_LEAST_S = 0.01


def watched_s(
    db: sa.Connection, places: sa.Subquery, cuts_s: Sequence[int]
) -> dict[int, list[float]]:
    """By place, between each two cuts. A query that several models serve has the mean of its parts."""
    query = sa.select(watches.c.place_id, watches.c.part, watches.c.start_s, watches.c.end_s).where(
        watches.c.place_id == places.c.id,
        watches.c.end_s > cuts_s[0],
        watches.c.start_s < cuts_s[-1],
    )
    stretches: defaultdict[int, dict[int, list[list[float]]]] = defaultdict(dict)
    for id_, part, *stretch in db.execute(query):
        stretches[id_].setdefault(part, []).append(stretch)
    cuts = np.array(cuts_s, float) - cuts_s[0]
    watched: dict[int, list[float]] = defaultdict(lambda: [0.0] * (len(cuts) - 1))
    for id_, parts in stretches.items():
        seconds = np.mean(
            [_between(np.array(each) - cuts_s[0], cuts) for each in parts.values()], 0
        )
        watched[id_] = np.where(seconds < _LEAST_S, 0, seconds).tolist()
    return watched


def _between(stretches: Floats, cuts: Floats) -> Floats:
    return np.diff(_seconds_since(stretches[:, 0], cuts) - _seconds_since(stretches[:, 1], cuts))


def _seconds_since(times: Floats, cuts: Floats) -> Floats:
    """For each cut, the sum of how long ago the times before it were."""
    times = np.sort(times)
    before = np.searchsorted(times, cuts)
    sums: Floats = np.concatenate([[0], np.cumsum(times)])
    return np.subtract(before * cuts, sums[before], dtype=float)
