"""Counts each crossing once while two owners watch a stream.

A new owner announces afresh whatever is in view, but it cannot know of a line that an object crossed
before it looked. So a replaced owner's crossings count past the fence, until a later owner has settled.
Both may then tell of one crossing under different ids. The first to arrive is stored, and the other is
known by its line, its direction, its class and its time.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from gecko_console.store.database import insert_for
from gecko_console.store.tables import claims, overlap_crossings
from gecko_core.api.base import Key
from gecko_core.names import digest
from gecko_core.protocol.events import Claim, Event
from gecko_core.protocol.measurements import Measurement
from gecko_core.protocol.review import CameraRange
from gecko_core.vision.labels import family

_SETTLING_S = 3.0
"""For this long after its first frame, an owner may miss an object that was at the line already."""
_SAME_CROSSING_S = 2.0
"""Two pods sample different frames, and the new one must first be sure of the object."""
_SAME_ID_S = 60.0
"""An owner that inherits a track tells of its crossing under the same id, but only once it has a frame."""


class _Crossing(NamedTuple):
    epoch: int
    id: str
    kind: str
    time_s: float
    is_fenced: bool
    """It comes after the next owner's claim."""
    repeats: str | None = None
    """The id under which it was stored, if another owner told of it first."""


def is_crossing(event: Event) -> bool:
    """A recording's crossings need no overlap, as the next owner plays them again."""
    return event.transition == "crossed" and event.data.seconds is None


def counts_crossings(measured: Measurement) -> bool:
    return measured.shape == "line" and not measured.recording


def without_repeats(
    db: sa.Connection,
    claim: Claim,
    camera: Key | None,
    events: Sequence[Event],
    measured: Sequence[Measurement],
    fence_s: float = math.inf,
) -> tuple[list[Event], list[Measurement]]:
    """One owner's results, less the crossings that another owner has told of."""
    offered = [
        _Crossing(claim.epoch, id_, digest(*kind, length=16), time_s, time_s > fence_s)
        for id_, time_s, kind in _crossings(events, measured)
    ]
    seen_s = [each.time_s for each in offered]
    seen_s += [each.spans[0].start_s for each in measured if each.spans]
    if not seen_s:
        return list(events), list(measured)
    settled_s = _settled_s(db, claim, min(seen_s))
    if not offered or not (repeats := _repeats(db, claim, camera, offered, settled_s)):
        return list(events), list(measured)
    return [each for each in events if each.id not in repeats], [
        each.model_copy(update={"transits": tuple(t for t in each.transits if t.id not in repeats)})
        for each in measured
    ]


def erase(db: sa.Connection, range_: CameraRange) -> None:
    own = overlap_crossings.delete().filter_by(namespace=range_.namespace, camera=range_.camera)
    time_s = overlap_crossings.c.time_s
    db.execute(own.where(time_s >= range_.since_s, time_s < range_.until_s))


def expire(db: sa.Connection, before_s: float) -> None:
    db.execute(overlap_crossings.delete().where(overlap_crossings.c.time_s < before_s))


def _crossings(
    events: Sequence[Event], measured: Sequence[Measurement]
) -> Iterator[tuple[str, float, tuple[object, ...]]]:
    """Events and transits are paired apart, as a query may alert on fewer crossings than it counts."""
    for event in filter(is_crossing, events):
        data = event.data
        kind = "event", data.query, data.line, data.direction, family(data.label or "")
        yield event.id, event.time.timestamp(), kind
    for line in filter(counts_crossings, measured):
        for each in line.transits:
            kind = "transit", line.query, line.place, each.direction, family(each.label)
            yield each.id, each.time_s, kind


def _settled_s(db: sa.Connection, claim: Claim, watched_s: float) -> float:
    """The time from which this owner misses no crossing. Its first results fix that."""
    own = {"binding_uid": claim.binding_uid, "epoch": claim.epoch}
    settled_s: float | None = db.scalar(sa.select(claims.c.settled_s).filter_by(**own))
    if settled_s is None:
        settled_s = max(claim.time_s, watched_s) + _SETTLING_S
        db.execute(claims.update().filter_by(**own).values(settled_s=settled_s))
    return settled_s


def _repeats(
    db: sa.Connection,
    claim: Claim,
    camera: Key | None,
    offered: Sequence[_Crossing],
    settled_s: float,
) -> set[str]:
    """Each answer is kept, so that a repeated shipment gets the same."""
    table, times_s = overlap_crossings, [each.time_s for each in offered]
    near = sa.select(*(table.c[name] for name in _Crossing._fields)).where(
        table.c.binding_uid == claim.binding_uid,
        table.c.time_s.between(min(times_s) - _SAME_ID_S, max(times_s) + _SAME_ID_S),
    )
    known = [_Crossing(*row) for row in db.execute(near)]
    own = {each.id: each for each in known if each.epoch == claim.epoch}
    others = [each for each in known if each.epoch != claim.epoch and not each.repeats]
    new = {each.id: each for each in offered if each.id not in own}
    twins = _paired(new.values(), others, (each.repeats for each in own.values() if each.repeats))
    rows = [
        each._replace(repeats=twins.get(each.id))._asdict()
        for each in new.values()
        if each.id in twins
        or each.is_fenced
        or claim.time_s <= each.time_s <= settled_s + _SAME_CROSSING_S
    ]
    if rows:
        namespace, name = camera or (None, None)
        stream = {"binding_uid": claim.binding_uid, "namespace": namespace, "camera": name}
        db.execute(insert_for(db, table).on_conflict_do_nothing(), [stream | each for each in rows])
    return {*twins, *(each.id for each in own.values() if each.repeats)}


def _paired(
    new: Iterable[_Crossing], stored: Sequence[_Crossing], paired_before: Iterable[str]
) -> dict[str, str]:
    """By a new crossing's id, the stored one that it repeats. The nearest in time are paired first."""
    pairs = sorted(
        (one.id != other.id, abs(one.time_s - other.time_s), one.id, other.id)
        for one in new
        for other in stored
        if one.id == other.id or _may_be_one(one, other)
    )
    twins: dict[str, str] = {}
    taken = set(paired_before)
    for *_, id_, stored_id in pairs:
        if id_ not in twins and stored_id not in taken:
            twins[id_] = stored_id
            taken.add(stored_id)
    return twins


def _may_be_one(one: _Crossing, other: _Crossing) -> bool:
    earlier_owners = one if one.epoch < other.epoch else other
    return (
        earlier_owners.is_fenced
        and one.kind == other.kind
        and abs(one.time_s - other.time_s) <= _SAME_CROSSING_S
    )
