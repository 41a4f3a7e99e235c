"""Measurements in a backup: pages of JSON, each about one place. They hold no row's number."""

from collections import defaultdict
from collections.abc import Iterator

import sqlalchemy as sa

from gecko_console.store import tables
from gecko_console.store.database import Database, insert_for
from gecko_console.store.measurements import watches
from gecko_console.store.measurements.buckets import KINDS, Sum, Sums
from gecko_console.store.measurements.places import Place, Series, SeriesOf, numbered
from gecko_core.messages import Message
from gecko_core.protocol.measurements import BUCKET_S, Trace

_ROWS_AT_ONCE = 50_000

_Minute = tuple[Series, int, int, Sum]
"""A series, the minute's start, a bin, and its sum. The wider buckets follow from these."""


class Page(Message):
    place: tuple[str, str, str, str, str, str]
    watched: list[tuple[int, str, float, float, float]] = []
    minutes: list[_Minute] = []
    traces: dict[int, Trace] = {}


def pages(database: Database) -> Iterator[Page]:
    buckets, traces = tables.buckets, tables.traces
    with database.read() as db:
        if db.dialect.name == "postgresql":  # as in SQLite, all pages are of one moment
            db.execution_options(isolation_level="REPEATABLE READ", stream_results=True)
        places = {row.id: tuple(row[1:]) for row in db.execute(tables.places.select())}
        series = {
            row.id: (row.place_id, Series(row.kind, row.direction, row.label))
            for row in db.execute(tables.series.select())
        }
        for id_, place in places.items():
            own = db.execute(tables.watches.select().filter_by(place_id=id_))
            yield Page(place=place, watched=[tuple(row[1:]) for row in own])
            hours = db.execute(traces.select().filter_by(place_id=id_))
            for some in hours.partitions(_ROWS_AT_ONCE // 100):
                bodies = {row.start_s: Trace.model_validate_json(row.body) for row in some}
                yield Page(place=place, traces=bodies)
        for rows in db.execute(buckets.select().filter_by(width_s=BUCKET_S)).partitions(
            _ROWS_AT_ONCE
        ):
            minutes = defaultdict(list)
            for row in rows:
                id_, key = series[row.series_id]
                minutes[id_].append((key, row.start_s, row.bin, Sum(*row[-3:])))
            yield from (Page(place=places[id_], minutes=own) for id_, own in minutes.items())


def restore(database: Database, page: Page) -> None:
    """A minute that the store has already is left as it is, so a restore can be repeated."""
    with database.write() as db:
        id_ = numbered(db, Place(0, *page.place)).id
        for watch in page.watched:
            watches.merge(db, watches.Watch(id_, *watch))
        for start_s, trace in page.traces.items():
            row = {"place_id": id_, "start_s": start_s, "body": trace.model_dump_json()}
            db.execute(insert_for(db, tables.traces).on_conflict_do_nothing(), row)
        if page.minutes:
            _restore_minutes(db, SeriesOf(db, id_), page.minutes)


def _restore_minutes(db: sa.Connection, series: SeriesOf, minutes: list[_Minute]) -> None:
    stored, sums = tables.buckets.c, Sums()
    present = sa.select(stored.series_id, stored.start_s, stored.bin).where(
        stored.kind.in_({KINDS.index(each[0].kind) for each in minutes}),
        stored.width_s == BUCKET_S,
        stored.start_s.between(min(each[1] for each in minutes), max(each[1] for each in minutes)),
        stored.series_id.in_({series.id_of(each[0]) for each in minutes}),
    )
    known = set(map(tuple, db.execute(present)))
    for key, start_s, bin_, sum_ in minutes:
        if (series.id_of(key), start_s, bin_) not in known:
            sums.add(series, key, start_s, bin_, sum_)
    sums.save(db)
    series.save_totals()
