"""Erases a camera's time range from the store and the zoo.

An erasure is recorded first, which keeps late arrivals out. Each sweep can be repeated, and a second
one follows for what was on its way meanwhile, or in case the console died during the first.
"""

import re
import time
import uuid
from collections import Counter
from datetime import datetime, timedelta, timezone

import sqlalchemy as sa

from gecko_console.store import Store, fencing, overlaps, verdicts, visits
from gecko_console.store.erasures import LONGEST_TAIL_S, clips_showing
from gecko_console.store.events import matching
from gecko_console.store.measurements import erasure as measurements
from gecko_console.store.retention import delete_events
from gecko_console.store.tables import views
from gecko_core.protocol.events import EventFilter
from gecko_core.protocol.review import CameraRange, Erasure
from gecko_core.storage.zoo import Zoo
from gecko_core.storage.zoo import erasure as examples

SECOND_SWEEP_S = 120.0
_LONGEST_LEAD = timedelta(minutes=10)  # of a clip before its event, after a distant keyframe
_IN_FLIGHT_S = 5.0  # a picture is stored just before the event that names it
_MEDIA_NAME = re.compile(r"[0-9a-f]{32}\.(?:jpg|mp4)")


def erase(store: Store, zoo: Zoo | None, range_: CameraRange, user: str) -> Erasure:
    now = datetime.now(timezone.utc)
    erasure = Erasure(**dict(range_), id=uuid.uuid4().hex, user=user, time=now)
    due_s = now.timestamp() + SECOND_SWEEP_S
    store.erasures.save(erasure, due_s)
    done = erasure.model_copy(update={"removed": _remove(store, zoo, range_)})
    store.erasures.save(done, due_s)
    return done


def sweep_due(store: Store, zoo: Zoo | None, now_s: float) -> None:
    for erasure in store.erasures.due(now_s):
        removed = Counter(erasure.removed)
        removed.update(_remove(store, zoo, erasure.past) if erasure.past else {})
        store.erasures.save(erasure.model_copy(update={"removed": dict(removed)}), None)


def _remove(store: Store, zoo: Zoo | None, range_: CameraRange) -> dict[str, int]:
    own = EventFilter(**range_.model_dump(include={"namespace", "camera", "since", "until"}))
    around = {
        "since": range_.since - timedelta(seconds=LONGEST_TAIL_S),
        "until": range_.until + _LONGEST_LEAD,
    }
    clips, snapshots, tracks = set[str](), set[str](), set[str]()
    for row in store.events.every(own.model_copy(update=around), None):
        event = row.event
        clips |= clips_showing(range_, [event])
        if range_.holds(row.time_s):
            snapshots |= {event.data.snapshot or ""}
            tracks |= {event.data.track or ""}
    held = store.media.names(range_.namespace)
    store.erasures.refuse_clips(range_.namespace, clips - held.keys())
    removed = {"clips": store.media.delete(clips, range_.namespace)}
    removed["events"] = delete_events(store, sa.and_(*matching(own, None)))
    with store.database.write() as db:
        removed["verdicts"] = verdicts.erase(db, range_)
        removed["measurements"] = measurements.erase(db, range_)
        visits.forget_gone(db)
        fencing.erase_checkpoints(db, tracks, range_.holds)
        overlaps.erase(db, range_)
    removed["views"] = store.views.erase(range_.key, range_.since_s, range_.until_s)
    unnamed = _unnamed(store, range_.namespace, snapshots, held)
    pictures = {name for name in unnamed if name.endswith(".jpg")}
    removed["snapshots"] = store.media.delete(pictures, range_.namespace)
    removed["clips"] += store.media.delete(unnamed - pictures, range_.namespace)
    removed["examples"] = examples.erase(zoo, range_.key, range_.holds) if zoo else 0
    store.database.release_log()
    return removed


def _unnamed(store: Store, namespace: str, erased: set[str], held: dict[str, float]) -> set[str]:
    """The media that no event or view names any more, which may be of any time.

    A still scene gives one picture for many events, and it stays while another of them does.
    """
    settled_s = time.time() - _IN_FLIGHT_S
    names = {name for name, time_s in held.items() if name in erased or time_s < settled_s}
    for row in store.events.every(EventFilter(namespace=namespace), None):
        names.difference_update(_MEDIA_NAME.findall(row.body))
    with store.database.read() as db:
        return names.difference(
            db.scalars(sa.select(views.c.picture).filter_by(namespace=namespace))
        )
