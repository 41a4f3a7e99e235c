"""Keeps each stream's history single when its owner changes.

A claim fences earlier epochs off from its time on. An earlier owner's late results still count if
they come from before that time, unless their object stayed in view across it without the new
owner inheriting its track: then the new owner has announced it afresh. Crossings count for a little
longer: see `overlaps`.
"""

import math
import re
from collections.abc import Callable, Iterable, Sequence

import sqlalchemy as sa

from gecko_console.store import late_claims, overlaps
from gecko_console.store.database import get_state, set_state
from gecko_console.store.tables import checkpoints, claims
from gecko_core.names import digest
from gecko_core.protocol.events import Batch, Claim, Event
from gecko_core.protocol.measurements import Measurement
from gecko_core.protocol.sync import Checkpoint

_LAST_EPOCH = "last_epoch"
_ANNOUNCED_AFRESH = "appeared", "entered", "dwelled", "unattended", "speed.above"
_EPOCH_IN_TRACK = re.compile(r"\w+-([0-9]{1,9})-[0-9]+")


def record_claim(db: sa.Connection, claim: Claim, offered: Checkpoint | None) -> Checkpoint | None:
    """Gives the latest checkpoint, which is what the new owner starts from."""
    stored = db.scalar(sa.select(checkpoints.c.body).filter_by(binding_uid=claim.binding_uid))
    latest = Checkpoint.model_validate_json(stored) if stored else None
    if offered and (latest is None or _is_later(offered, latest, claim)):
        latest = offered
        db.execute(checkpoints.delete().filter_by(binding_uid=claim.binding_uid))
        db.execute(
            checkpoints.insert().values(
                binding_uid=claim.binding_uid, body=offered.model_dump_json()
            )
        )
    if (
        db.scalar(
            sa.select(claims.c.epoch).filter_by(binding_uid=claim.binding_uid, epoch=claim.epoch)
        )
        is None
    ):
        db.execute(
            claims.insert().values(
                **claim.model_dump(exclude={"grant"}),
                inherited_tracks=list(latest.tracks) if latest else [],
            )
        )
    return latest


def _is_later(offered: Checkpoint, stored: Checkpoint, claim: Claim) -> bool:
    """An owner ships its own checkpoints in order, even if its clock has been set back."""
    if offered.epoch == stored.epoch == claim.epoch:
        return True
    return (offered.epoch, offered.time_s) > (stored.epoch, stored.time_s)


def admit(db: sa.Connection, batches: Sequence[Batch]) -> tuple[list[Event], list[Measurement]]:
    """What counts, out of one owner's batches."""
    claim, batches = late_claims.settled(db, batches)
    camera = batches[0].camera
    events = [event for batch in batches for event in batch.events]
    measured = [each for batch in batches for each in batch.measurements]
    later = (
        claims.select().filter_by(binding_uid=claim.binding_uid).where(claims.c.epoch > claim.epoch)
    )
    if not (successors := db.execute(later.order_by(claims.c.epoch)).all()):
        record_claim(
            db, claim, next(filter(None, (each.checkpoint for each in reversed(batches))), None)
        )
        return overlaps.without_repeats(db, claim, camera, events, measured)
    fence = successors[0]
    fence_s = fence.time_s + 1e-6  # an event's time is rounded to the microsecond
    settled_s = (each.settled_s for each in successors if each.settled_s is not None)
    overlap_s = max(fence_s, min(settled_s, default=math.inf))
    after = [batch for batch in batches if batch.checkpoint and batch.checkpoint.time_s > fence_s]
    straddling = {track for batch in after if batch.checkpoint for track in batch.checkpoint.tracks}
    straddling |= {event.data.track or "" for batch in after for event in batch.events}
    straddling -= set(fence.inherited_tracks)
    events = [
        event
        for event in events
        if event.time.timestamp() <= (overlap_s if overlaps.is_crossing(event) else fence_s)
        and not (event.data.track in straddling and event.transition in _ANNOUNCED_AFRESH)
    ]
    measured = [
        _before(overlap_s if overlaps.counts_crossings(each) else fence_s, straddling, each)
        for each in measured
    ]
    return overlaps.without_repeats(db, claim, camera, events, measured, fence_s)


def _before(fence_s: float, straddling: set[str], measured: Measurement) -> Measurement:
    spans = tuple(each.until(fence_s) for each in measured.spans if each.start_s <= fence_s)
    transits = tuple(
        each
        for each in measured.transits
        if each.time_s <= fence_s and not (each.track in straddling and each.direction == "In")
    )
    return measured.model_copy(update={"spans": spans, "transits": transits})


def last_epoch(db: sa.Connection) -> int:
    """The highest of any stream, ever. A later one repeats no track id of this store."""
    claimed: int = db.scalar(sa.select(sa.func.max(claims.c.epoch))) or 0
    return max(claimed, int(get_state(db, _LAST_EPOCH) or 0))


def note_epochs(db: sa.Connection, restored: Iterable[Event]) -> None:
    """A backup holds no claims, but its track ids are taken all the same."""
    matches = (_EPOCH_IN_TRACK.fullmatch(each.data.track or "") for each in restored)
    set_state(db, _LAST_EPOCH, max([last_epoch(db), *(int(each[1]) for each in matches if each)]))


def erase_checkpoints(
    db: sa.Connection, tracks: Iterable[str], holds: Callable[[float], bool]
) -> None:
    """Those of these tracks' streams, if they were taken at a time that is erased."""
    streams = {track.partition("-")[0] for track in tracks}
    for row in db.execute(sa.select(checkpoints)).all():
        if digest(row.binding_uid, length=8) in streams and holds(
            Checkpoint.model_validate_json(row.body).time_s
        ):
            db.execute(checkpoints.delete().filter_by(binding_uid=row.binding_uid))


def expire(db: sa.Connection, before_s: float) -> None:
    """Checkpoints hold positions and a small picture, so they are kept no longer than events."""
    stale = [
        row.binding_uid
        for row in db.execute(sa.select(checkpoints))
        if Checkpoint.model_validate_json(row.body).time_s < before_s
    ]
    for binding_uid in stale:
        db.execute(checkpoints.delete().filter_by(binding_uid=binding_uid))
    overlaps.expire(db, before_s)
    set_state(db, _LAST_EPOCH, last_epoch(db))
    # The present owner of a stream that goes on keeps its fence, however long ago it took over.
    later = claims.alias()
    replaced = sa.exists().where(
        later.c.binding_uid == claims.c.binding_uid, later.c.epoch > claims.c.epoch
    )
    ended = claims.c.binding_uid.not_in(sa.select(checkpoints.c.binding_uid))
    db.execute(claims.delete().where(claims.c.time_s < before_s, replaced | ended))
