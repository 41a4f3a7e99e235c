"""Numbers the places that are measured, and the series of figures that each of them has."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sa

from gecko_console.store.tables import places, series, watches
from gecko_core.api.base import Key
from gecko_core.protocol.measurements import Measurement
from gecko_core.protocol.reports import Kind, ReportFilter


class Place(NamedTuple):
    """One query's zone or line on one camera."""

    id: int
    namespace: str
    camera: str
    query: str
    place: str
    shape: str
    directions: str
    """Those that the query last asked for, with spaces between. The store counts all."""


class Series(NamedTuple):
    kind: Kind
    direction: str = ""
    """For a movement, the place that it came from."""
    label: str = ""


def place_for(db: sa.Connection, camera: Key, measured: Measurement) -> Place:
    names = camera.namespace, camera.name, measured.query, measured.place, measured.shape
    wanted = Place(0, *names, " ".join(measured.directions))
    if (found := numbered(db, wanted)).directions != wanted.directions:
        db.execute(places.update().filter_by(id=found.id).values(directions=wanted.directions))
    return wanted._replace(id=found.id)


def numbered(db: sa.Connection, place: Place) -> Place:
    """The stored place of the same names, which is added if there is none."""
    names = dict(zip(Place._fields[1:-1], place[1:-1], strict=True))
    adding = places.insert().values(**names, directions=place.directions).returning(places)
    return Place(
        *(db.execute(places.select().filter_by(**names)).first() or db.execute(adding).one())
    )


def matching(wanted: ReportFilter, visible: Collection[str] | None) -> sa.Subquery:
    names = wanted.model_dump(include={"namespace", "camera", "query", "place"})
    query = places.select().filter_by(**{name: value for name, value in names.items() if value})
    seen = sa.true() if visible is None else places.c.namespace.in_(visible)
    return query.where(seen).subquery()


def forget_unwatched(db: sa.Connection) -> None:
    """Those whose figures have all expired."""
    watched = sa.select(watches.c.place_id)
    db.execute(series.delete().where(series.c.place_id.not_in(watched)))
    db.execute(places.delete().where(places.c.id.not_in(watched)))


class SeriesOf:
    """Those of one place, within one transaction."""

    def __init__(self, db: sa.Connection, place_id: int) -> None:
        self._db, self._place_id = db, place_id
        rows = db.execute(series.select().filter_by(place_id=place_id)).all()
        self._ids = {Series(row.kind, row.direction, row.label): row.id for row in rows}
        self._totals = Counter({row.id: row.total for row in rows})
        self._counted: set[int] = set()

    def id_of(self, key: Series, count: int = 0) -> int:
        """Also adds `count` to the running total of a series of counts."""
        if key not in self._ids:
            adding = series.insert().values(place_id=self._place_id, total=0, **key._asdict())
            self._ids[key] = self._db.scalar(adding.returning(series.c.id))
        if count and key.kind == "counts":
            self._totals[self._ids[key]] += count
            self._counted.add(self._ids[key])
        return int(self._ids[key])

    def save_totals(self) -> Counter[str]:
        """Gives them by direction."""
        for id_ in self._counted:
            self._db.execute(series.update().filter_by(id=id_).values(total=self._totals[id_]))
        totals = Counter[str]()
        for key, id_ in self._ids.items():
            totals[key.direction] += self._totals[id_]
        return totals
