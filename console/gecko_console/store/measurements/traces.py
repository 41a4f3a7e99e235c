"""Where objects were in each hour: a heat map, and a few of their paths."""

from collections import Counter
from collections.abc import Iterable

import sqlalchemy as sa

from gecko_console.store.database import insert_for
from gecko_console.store.tables import traces
from gecko_core.protocol.measurements import Trace

HOUR_S = 3600
_PATHS_AN_HOUR = 30


def add(db: sa.Connection, place_id: int, time_s: float, trace: Trace) -> None:
    at = {"place_id": place_id, "start_s": int(time_s // HOUR_S) * HOUR_S}
    stored = db.scalars(sa.select(traces.c.body).filter_by(**at))
    body = joined(
        [*map(Trace.model_validate_json, stored), trace], _PATHS_AN_HOUR
    ).model_dump_json()
    adding = insert_for(db, traces).values(**at, body=body)
    db.execute(adding.on_conflict_do_update(index_elements=traces.primary_key, set_={"body": body}))


def expire(db: sa.Connection, before_s: int) -> None:
    db.execute(traces.delete().where(traces.c.start_s < before_s))


def joined(parts: Iterable[Trace], max_paths: int) -> Trace:
    """The paths that are kept are those of the lowest hashes, which is a fair sample of all."""
    heat = Counter[int]()
    paths: list[tuple[tuple[float, float], ...]] = []
    for part in parts:
        heat.update(part.heat)
        paths = sorted([*paths, *part.paths], key=hash)[:max_paths]
    return Trace(heat={cell: round(each, 1) for cell, each in heat.items()}, paths=tuple(paths))
