"""Builds reports from the store's measurements: a row for each period and each series of figures."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from gecko_console.reports import coverage
from gecko_console.reports.figures import figures
from gecko_console.reports.periods import boundaries_s
from gecko_console.store import tables
from gecko_console.store.database import Database
from gecko_console.store.measurements import buckets, traces
from gecko_console.store.measurements.buckets import Sum
from gecko_console.store.measurements.places import Place, matching
from gecko_core.errors import InvalidInputError
from gecko_core.protocol.measurements import BUCKET_S, Trace
from gecko_core.protocol.reports import COLUMNS, Kind, ReportFilter, ReportQuery, Row

MAX_ROWS = 500_000
_MAX_PATHS = 150
_LEAST_COVERAGE = 0.001

Namespaces = Collection[str] | None


class _Series(NamedTuple):
    place: Place
    direction: str
    label: str
    id: int | None
    """None while nothing has been counted."""


def report(database: Database, kind: Kind, wanted: ReportQuery, visible: Namespaces) -> list[Row]:
    with database.read() as db:
        chosen = matching(wanted, visible)
        series = list(_series(db, kind, chosen, wanted.label))
        if not (series and (extent := _extent_s(db, wanted, chosen))):
            return []
        edges_s = _edges_s(wanted, *extent, MAX_ROWS // len(series))
        cuts_s = [extent[0], *edges_s[1:-1], extent[1]]
        watched = coverage.watched_s(db, chosen, cuts_s)
        sums: defaultdict[tuple[int, int | None], dict[int, Sum]] = defaultdict(dict)
        ids = [each.id for each in series if each.id]
        for period, id_, bin_, count, total, peak in buckets.read(
            db, kind, ids, [*pairwise(cuts_s)]
        ):
            before = sums[period, id_].get(bin_, (0, 0, 0))
            sums[period, id_][bin_] = Sum(
                before[0] + count, before[1] + total, max(before[2], peak)
            )
    zone, columns, rows = ZoneInfo(wanted.time_zone), COLUMNS[kind], []
    names = [(*each.place[1:5], *_own_names(kind, each)) for each in series]
    for period, (start_s, end_s) in enumerate(pairwise(edges_s)):
        times = [datetime.fromtimestamp(each, zone).isoformat() for each in (start_s, end_s)]
        for each, own in zip(series, names, strict=True):
            watched_s = watched[each.place.id][period]
            values = figures(kind, sums.get((period, each.id), {}), watched_s)
            share = watched_s and min(
                1.0, round(watched_s / (end_s - start_s), 3) or _LEAST_COVERAGE
            )
            rows.append(dict(zip(columns, (*times, *own, *values, share), strict=True)))
    return rows


def measured_places(database: Database, wanted: ReportFilter, visible: Namespaces) -> list[Row]:
    """Each with the first and the last time that it was watched."""
    chosen, watches = matching(wanted, visible), tables.watches.c
    names = [chosen.c[name] for name in Place._fields[1:-1]]
    times = sa.func.min(watches.start_s).label("firstS"), sa.func.max(watches.end_s).label("lastS")
    query = sa.select(*names, *times).where(watches.place_id == chosen.c.id).group_by(*names)
    if wanted.since:
        query = query.where(watches.end_s > wanted.since.timestamp())
    if wanted.until:
        query = query.where(watches.start_s < wanted.until.timestamp())
    with database.read() as db:
        return [dict(row) for row in db.execute(query.order_by(*names)).mappings()]


def trace(database: Database, wanted: ReportFilter, visible: Namespaces) -> Trace:
    """Of the whole hours that the filter touches."""
    hours = tables.traces.c
    query = sa.select(hours.body).where(hours.place_id == matching(wanted, visible).c.id)
    if wanted.since:
        query = query.where(hours.start_s > int(wanted.since.timestamp()) - traces.HOUR_S)
    if wanted.until:
        query = query.where(hours.start_s < math.ceil(wanted.until.timestamp()))
    with database.read() as db:
        return traces.joined(map(Trace.model_validate_json, db.scalars(query)), _MAX_PATHS)


def _series(
    db: sa.Connection, kind: Kind, chosen: sa.Subquery, label: str | None
) -> Iterator[_Series]:
    """A place that is watched has rows of counts and of occupancy, even before its first object."""
    stored = tables.series.c
    ids: defaultdict[int, dict[tuple[str, str], int]] = defaultdict(dict)
    for row in db.execute(
        tables.series.select().filter_by(kind=kind).where(stored.place_id == chosen.c.id)
    ):
        ids[row.place_id][row.direction, row.label] = row.id
    for place in sorted(map(Place._make, db.execute(chosen.select())), key=lambda each: each[1:]):
        own = ids[place.id]
        labels = [label] if label else sorted({each for _, each in own}) or [""]
        if kind == "counts":
            keys = [(way, each) for way in place.directions.split() for each in labels]
        elif kind == "occupancy":
            keys = [("", "")] if place.shape == "zone" else []
        else:
            keys = sorted(key for key in own if key[1] in labels)
        yield from (_Series(place, *key, own.get(key)) for key in keys)


def _own_names(kind: Kind, series: _Series) -> tuple[str, ...]:
    return {"occupancy": (), "stays": (series.label,)}.get(kind, (series.direction, series.label))


def _extent_s(
    db: sa.Connection, wanted: ReportFilter, chosen: sa.Subquery
) -> tuple[int, int] | None:
    """In whole buckets."""
    watches = tables.watches.c
    ends = sa.select(sa.func.min(watches.start_s), sa.func.max(watches.end_s))
    first_s, last_s = db.execute(ends.where(watches.place_id == chosen.c.id)).one()
    if first_s is None:
        return None
    since_s = wanted.since.timestamp() if wanted.since else first_s
    until_s = wanted.until.timestamp() if wanted.until else math.nextafter(last_s, math.inf)
    extent = int(since_s // BUCKET_S) * BUCKET_S, math.ceil(until_s / BUCKET_S) * BUCKET_S
    return extent if since_s < until_s else None


def _edges_s(wanted: ReportQuery, since_s: int, until_s: int, most: int) -> list[int]:
    longest_s = 60 * (wanted.minutes or 31 * 1440)
    if (until_s - since_s) / longest_s > most:
        raise InvalidInputError(
            f"the report would pass the limit of {MAX_ROWS:,} rows; "
            "give a longer period, a shorter time, or one camera"
        )
    edges_s = []
    for each_s in boundaries_s(since_s, wanted.minutes, ZoneInfo(wanted.time_zone)):
        edges_s.append(each_s)
        if each_s >= until_s:
            break
    return edges_s
