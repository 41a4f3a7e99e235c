"""Keeps a worker, and a stored cursor, for each sink that the operator names."""

from collections.abc import Callable, Sequence

import sqlalchemy as sa

from gecko_console.delivery.sink_worker import DeliverySettings, SinkWorker
from gecko_console.store import Store
from gecko_console.store.database import get_state, set_state
from gecko_console.store.tables import cursors
from gecko_core.protocol.console_sync import SinkAssignment, SinkHealth
from gecko_core.protocol.events import Event

_SYNCED_SEQ = "briefed_seq"


class Dispatcher:
    def __init__(
        self,
        store: Store,
        settings: DeliverySettings,
        with_links: Callable[[Event], Event],
        *,
        resumes: bool = True,
    ) -> None:
        """Unless it `resumes`, new sinks start with the events that are yet to come."""
        self._store, self._settings, self._with_links = store, settings, with_links
        self._workers: dict[str, SinkWorker] = {}
        with store.database.write() as db:
            self._known = {
                row.sink: (row.seq, row.lost_s) for row in db.execute(sa.select(cursors))
            }
            stored = get_state(db, _SYNCED_SEQ)
            self._synced_seq = int(stored) if stored and resumes else store.events.last_seq
            set_state(db, _SYNCED_SEQ, self._synced_seq)

    @property
    def health(self) -> dict[str, SinkHealth]:
        return {id_: worker.health for id_, worker in self._workers.items()}

    @property
    def behind(self) -> dict[str, int]:
        """The cursor of each sink that has not reached the last event."""
        return {
            id_: each.seq
            for id_, each in self._workers.items()
            if each.seq < self._store.events.last_seq
        }

    def follow(self, assignments: Sequence[SinkAssignment], asked_at_seq: int) -> None:
        """A new sink starts at the previous sync with the operator, as it may be that old."""
        wanted = {assignment.id: assignment for assignment in assignments}
        new, gone = wanted.keys() - self._known.keys(), self._known.keys() - wanted.keys()
        if new or gone or asked_at_seq != self._synced_seq:
            self._store_cursors(new, gone, asked_at_seq)
        for id_ in self._workers.keys() - wanted.keys():
            self._workers[id_].stop()
        self._workers = {
            id_: self._workers.get(id_)
            or SinkWorker(
                assignment, *self._known[id_], self._store, self._settings, self._with_links
            )
            for id_, assignment in wanted.items()
        }
        for id_, assignment in wanted.items():
            self._workers[id_].follow(assignment)

    def close(self) -> None:
        for worker in self._workers.values():
            worker.stop(wait_s=2)

    def _store_cursors(self, new: set[str], gone: set[str], asked_at_seq: int) -> None:
        with self._store.database.write() as db:
            db.execute(cursors.delete().where(cursors.c.sink.in_(gone)))
            for id_ in new:
                db.execute(cursors.insert().values(sink=id_, seq=self._synced_seq))
            set_state(db, _SYNCED_SEQ, asked_at_seq)
        kept = {id_: place for id_, place in self._known.items() if id_ not in gone}
        self._known, self._synced_seq = (
            kept | dict.fromkeys(new, (self._synced_seq, None)),
            asked_at_seq,
        )
