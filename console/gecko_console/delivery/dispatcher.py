"""Keeps a courier, and a stored cursor, for each sink that the briefing names."""

from collections.abc import Callable, Sequence

import sqlalchemy as sa

from gecko_console.delivery.sink_worker import Courier, Terms
from gecko_console.store import Store
from gecko_console.store.database import get_state, set_state
from gecko_console.store.tables import cursors
from gecko_core.protocol.console_sync import SinkHealth, SinkOrder
from gecko_core.protocol.events import Event

_BRIEFED_SEQ = "briefed_seq"


class Dispatcher:
    def __init__(
        self,
        store: Store,
        terms: Terms,
        with_links: Callable[[Event], Event],
        *,
        resumes: bool = True,
    ) -> None:
        """Unless it `resumes`, new sinks start with the events that are yet to come."""
        self._store, self._terms, self._with_links = store, terms, with_links
        self._couriers: dict[str, Courier] = {}
        with store.database.write() as db:
            self._known = {
                row.sink: (row.seq, row.lost_s) for row in db.execute(sa.select(cursors))
            }
            stored = get_state(db, _BRIEFED_SEQ)
            self._briefed_seq = int(stored) if stored and resumes else store.events.last_seq
            set_state(db, _BRIEFED_SEQ, self._briefed_seq)

    @property
    def health(self) -> dict[str, SinkHealth]:
        return {id_: courier.health for id_, courier in self._couriers.items()}

    @property
    def behind(self) -> dict[str, int]:
        """The cursor of each sink that has not reached the last event."""
        return {
            id_: each.seq
            for id_, each in self._couriers.items()
            if each.seq < self._store.events.last_seq
        }

    def follow(self, orders: Sequence[SinkOrder], asked_at_seq: int) -> None:
        """A new sink starts where the last briefing was asked for, as it may be that old."""
        wanted = {order.id: order for order in orders}
        new, gone = wanted.keys() - self._known.keys(), self._known.keys() - wanted.keys()
        if new or gone or asked_at_seq != self._briefed_seq:
            self._store_cursors(new, gone, asked_at_seq)
        for id_ in self._couriers.keys() - wanted.keys():
            self._couriers[id_].stop()
        self._couriers = {
            id_: self._couriers.get(id_)
            or Courier(order, *self._known[id_], self._store, self._terms, self._with_links)
            for id_, order in wanted.items()
        }
        for id_, order in wanted.items():
            self._couriers[id_].follow(order)

    def close(self) -> None:
        for courier in self._couriers.values():
            courier.stop(wait_s=2)

    def _store_cursors(self, new: set[str], gone: set[str], asked_at_seq: int) -> None:
        with self._store.database.write() as db:
            db.execute(cursors.delete().where(cursors.c.sink.in_(gone)))
            for id_ in new:
                db.execute(cursors.insert().values(sink=id_, seq=self._briefed_seq))
            set_state(db, _BRIEFED_SEQ, asked_at_seq)
        kept = {id_: place for id_, place in self._known.items() if id_ not in gone}
        self._known, self._briefed_seq = (
            kept | dict.fromkeys(new, (self._briefed_seq, None)),
            asked_at_seq,
        )
