"""How far each sink has come through the stored events, and what it has missed."""

import sqlalchemy as sa

from gecko_console.store.database import get_state, set_state
from gecko_console.store.tables import cursors, state
from gecko_core.messages import Message


class Cursor(Message):
    seq: int
    lost_s: float | None = None
    """When its backlog last overflowed."""
    set_aside: int = 0
    """How many events the receiver has refused for good."""
    set_aside_s: float | None = None
    absent_after: int | None = None
    """The last event before a run that lacks this sink, until the sink is back."""
    absences: tuple[tuple[int, int], ...] = ()
    """Events after the first `seq` and up to the second are of such runs, and are not for it."""

    def wants(self, seq: int) -> bool:
        return not any(after < seq <= last for after, last in self.absences)

    def changed(self, **fields: object) -> "Cursor":
        return self.model_copy(update=fields)

    def leaving(self, seq: int) -> "Cursor":
        return self.changed(absent_after=seq) if self.absent_after is None else self

    def returning(self, seq: int) -> "Cursor":
        if self.absent_after is None:
            return self
        ahead = [each for each in (*self.absences, (self.absent_after, seq)) if each[1] > self.seq]
        return self.changed(absent_after=None, absences=tuple(ahead))


def load_cursors(db: sa.Connection) -> dict[str, Cursor]:
    found = {}
    for row in db.execute(sa.select(cursors)).all():
        rest = get_state(db, _key(row.sink))
        cursor = Cursor.model_validate_json(rest) if rest else Cursor(seq=row.seq)
        found[row.sink] = cursor.changed(seq=row.seq, lost_s=row.lost_s)
    return found


def add_cursor(db: sa.Connection, sink: str, cursor: Cursor) -> None:
    delete_cursor(db, sink)
    db.execute(cursors.insert().values(sink=sink, seq=cursor.seq))
    update_cursor(db, sink, cursor)


def update_cursor(db: sa.Connection, sink: str, cursor: Cursor) -> None:
    """What the table has no column for is kept as state, so that the last release still opens the store."""
    columns = {"seq": cursor.seq, "lost_s": cursor.lost_s}
    if db.execute(cursors.update().filter_by(sink=sink).values(columns)).rowcount:
        set_state(db, _key(sink), cursor.model_dump_json(exclude_defaults=True))


def delete_cursor(db: sa.Connection, sink: str) -> None:
    db.execute(cursors.delete().filter_by(sink=sink))
    db.execute(state.delete().filter_by(key=_key(sink)))


def _key(sink: str) -> str:
    return f"cursor/{sink}"
