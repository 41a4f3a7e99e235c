"""Sums what pods measure, so that each object and each second counts once."""

import time
from collections.abc import Iterable, Sequence

import sqlalchemy as sa

from gecko_console.store.database import insert_for
from gecko_console.store.measurements import buckets, traces, watches
from gecko_console.store.measurements.live import LiveFigures, Reading
from gecko_console.store.measurements.places import SeriesOf, forget_unwatched, place_for
from gecko_console.store.tables import transits
from gecko_core.api.base import Key
from gecko_core.protocol.measurements import Measurement, Transit

REMEMBERED_S = 7 * 86400
"""How long a transit's id is kept. Two owners' transits of one object must arrive within this time."""


def record(db: sa.Connection, camera: Key, measurements: Iterable[Measurement]) -> list[Reading]:
    """Adds what is new. Gives the figures of each place that had news."""
    sums, readings = buckets.Sums(), []
    for measured in (each for each in measurements if each.spans):
        place = place_for(db, camera, measured)
        fresh = watches.add(db, place.id, measured)
        if not (counted := _unknown(db, fresh.transits)) and not fresh.spans:
            continue
        series = SeriesOf(db, place.id)
        for transit in counted:
            sums.add_transit(series, transit, measured.shape)
        for span in fresh.spans:
            sums.add_span(series, span)
        if measured.trace and fresh.spans:
            traces.add(db, place.id, fresh.spans[0].start_s, measured.trace)
        totals = series.save_totals()
        figures = LiveFigures(
            measured.spans[-1].end_s,
            measured.occupants if measured.shape == "zone" else None,
            {direction: totals[direction] for direction in measured.directions},
        )
        readings.append(Reading(place, measured.part, figures))
    sums.save(db)
    return readings


def expire(db: sa.Connection, before_s: float) -> None:
    """By whole hours, so that buckets of every width agree."""
    hour_s = int(before_s // traces.HOUR_S) * traces.HOUR_S
    for part in buckets, traces, watches:
        part.expire(db, hour_s)
    forget_unwatched(db)


def forget_transits(db: sa.Connection, now_s: float) -> None:
    db.execute(transits.delete().where(transits.c.stored_s < now_s - REMEMBERED_S))


def _unknown(db: sa.Connection, offered: Sequence[Transit]) -> list[Transit]:
    if not offered:
        return []
    by_id = {each.id: each for each in offered}
    adding = insert_for(db, transits).on_conflict_do_nothing().returning(transits.c.id)
    added = db.scalars(adding, [{"id": id_, "stored_s": time.time()} for id_ in by_id])
    return [by_id[id_] for id_ in added]
