"""Sums by the minute, the quarter of an hour and the hour. A report reads the widest that fit.

Every time zone is a whole number of quarters from UTC, so these suit them all. Stays and speeds
are summed in bins by size, from which a median follows.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple, get_args

import sqlalchemy as sa

from gecko_console.store.database import insert_for
from gecko_console.store.measurements.places import Series, SeriesOf
from gecko_console.store.tables import buckets
from gecko_core.protocol.measurements import BUCKET_S, Span, Transit
from gecko_core.protocol.reports import Kind

WIDTHS_S = 3600, 900, BUCKET_S
KINDS: tuple[Kind, ...] = get_args(Kind)
"""A kind is stored as its place in this list."""
_BIN_RATIO = 1.05
_SELECTS_AT_ONCE = 50


class Sum(NamedTuple):
    count: int  # type: ignore[assignment]
    total: float
    peak: float


class Sums:
    """Additions that are saved together."""

    def __init__(self) -> None:
        self._sums: dict[tuple[int, ...], Sum] = {}

    def add_transit(self, series: SeriesOf, transit: Transit, shape: str) -> None:
        values = {Series("counts", transit.direction, transit.label): 0.0}
        if transit.stay_s is not None:
            values[Series("stays", "", transit.label)] = transit.stay_s
        if transit.speed_kmh is not None:
            direction = transit.direction if shape == "line" else ""
            values[Series("speeds", direction, transit.label)] = transit.speed_kmh
        if transit.origin:
            values[Series("movements", transit.origin, transit.label)] = 0
        for key, value in values.items():
            bin_ = round(math.log1p(value) / math.log(_BIN_RATIO))
            self.add(series, key, transit.time_s, bin_, Sum(1, value, value))

    def add_span(self, series: SeriesOf, span: Span) -> None:
        if span.peak:
            self.add(
                series, Series("occupancy"), span.start_s, 0, Sum(0, span.occupant_s, span.peak)
            )

    def add(self, series: SeriesOf, key: Series, time_s: float, bin_: int, more: Sum) -> None:
        series_id = series.id_of(key, more.count)
        for width_s in WIDTHS_S:
            at = KINDS.index(key.kind), width_s, int(time_s // width_s) * width_s, series_id, bin_
            count, total, peak = self._sums.get(at, (0, 0, 0))
            self._sums[at] = Sum(count + more.count, total + more.total, max(peak, more.peak))

    def save(self, db: sa.Connection) -> None:
        if not self._sums:
            return
        adding, old = insert_for(db, buckets), buckets.c
        new = adding.excluded
        changes = {
            "count": old["count"] + new["count"],
            "total": old.total + new.total,
            "peak": sa.case((new.peak > old.peak, new.peak), else_=old.peak),
        }
        db.execute(
            adding.on_conflict_do_update(index_elements=buckets.primary_key, set_=changes),
            [dict(zip(old.keys(), (*at, *sum_), strict=True)) for at, sum_ in self._sums.items()],
        )


def read(
    db: sa.Connection, kind: Kind, series_ids: Sequence[int], periods: Sequence[tuple[int, int]]
) -> Iterator[Any]:
    """Rows of a period's index, a series, a bin, and a `Sum` of a part of that period."""
    # Each stretch has a SELECT of its own. Joined to a list of them, PostgreSQL reads the whole table.
    ids = ", ".join(f"{each:d}" for each in series_ids)
    selects = (
        f"SELECT {index:d}, series_id, bin, sum(count), sum(total), max(peak) FROM buckets "
        f"WHERE kind = {KINDS.index(kind):d} AND width_s = {width_s:d} "
        f"AND start_s >= {start_s:d} AND start_s < {end_s:d} AND series_id IN ({ids}) "
        "GROUP BY series_id, bin"
        for index, period in enumerate(periods)
        for width_s, start_s, end_s in _widest(*period, WIDTHS_S)
    )
    if db.dialect.name == "postgresql":  # compiling so many takes far longer than running them
        db.exec_driver_sql("SET LOCAL jit = off")
    while ids and (some := list(islice(selects, _SELECTS_AT_ONCE))):
        yield from db.exec_driver_sql(" UNION ALL ".join(some))


def expire(db: sa.Connection, before_s: float) -> None:
    db.execute(
        buckets.delete().where(
            buckets.c.kind.in_(range(len(KINDS))),
            buckets.c.width_s.in_(WIDTHS_S),
            buckets.c.start_s < int(before_s),
        )
    )


def _widest(start_s: int, end_s: int, widths_s: Sequence[int]) -> Iterator[tuple[int, int, int]]:
    """Tiles a stretch with as few buckets as can be."""
    if start_s >= end_s or not widths_s:
        return
    width_s, *narrower = widths_s
    first_s, last_s = -(-start_s // width_s) * width_s, end_s // width_s * width_s
    if first_s >= last_s:
        yield from _widest(start_s, end_s, narrower)
    else:
        yield from _widest(start_s, first_s, narrower)
        yield width_s, first_s, last_s
        yield from _widest(last_s, end_s, narrower)
