"""The stretches of time in which each place was watched. They give a report its coverage.

They also keep a second from counting twice, as when a shipment is repeated, or a recording is run again.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

import sqlalchemy as sa

from gecko_console.store.tables import watches
from gecko_core.protocol.measurements import Measurement, Span, Transit

_SEAM_S = 1e-3
"""Stretches that are this close are one. Two pods round the time of a cut differently."""

T = TypeVar("T", Span, Transit)


class Fresh(NamedTuple):
    spans: list[Span]
    transits: list[Transit]


class Watch(NamedTuple):
    place_id: int
    part: int
    recording: str
    """Undated recordings may overlap in time, so each has stretches of its own."""
    start_s: float
    end_s: float
    dated_s: float
    """The time that an undated recording's start was given when it was first run."""


def add(db: sa.Connection, place_id: int, measured: Measurement) -> Fresh:
    """Gives the parts that were not watched before."""
    spans, transits, name, dated_s = list(measured.spans), list(measured.transits), "", 0.0
    if measured.recording and (name := measured.recording.name):
        first = sa.select(watches.c.dated_s).filter_by(place_id=place_id, recording=name)
        dated_s = db.scalar(first.limit(1)) or measured.recording.start_s
        shift_s = dated_s - measured.recording.start_s
        spans = [_shifted(each, shift_s, "start_s", "end_s") for each in spans]
        transits = [_shifted(each, shift_s, "time_s") for each in transits]
    earlier = [
        each
        for start_s, end_s in _joined([(each.start_s, each.end_s) for each in spans])
        for each in merge(db, Watch(place_id, measured.part, name, start_s, end_s, dated_s))
    ]
    if measured.recording:  # a live object is known by its id, which a clock's jump does not upset
        transits = [each for each in transits if not _covers(earlier, each.time_s)]
    return Fresh([part for span in spans for part in _outside(earlier, span)], transits)


def merge(db: sa.Connection, new: Watch) -> list[Watch]:
    """Joins it with the stretches that it touches, and gives those."""
    touching = watches.delete().where(
        watches.c.place_id == new.place_id,
        watches.c.part == new.part,
        watches.c.recording == new.recording,
        watches.c.end_s >= new.start_s - _SEAM_S,
        watches.c.start_s <= new.end_s + _SEAM_S,
    )
    earlier = [Watch(*row) for row in db.execute(touching.returning(watches))]
    whole = new._replace(
        start_s=min(each.start_s for each in (new, *earlier)),
        end_s=max(each.end_s for each in (new, *earlier)),
    )
    db.execute(watches.insert(), whole._asdict())
    return earlier


def expire(db: sa.Connection, before_s: float) -> None:
    """What is deleted must read as a gap, and not as a zero."""
    db.execute(watches.delete().where(watches.c.end_s < before_s))
    db.execute(watches.update().where(watches.c.start_s < before_s).values(start_s=before_s))


def _shifted(item: T, shift_s: float, *fields: str) -> T:
    return item.model_copy(update={name: getattr(item, name) + shift_s for name in fields})


def _joined(stretches: list[tuple[float, float]]) -> list[tuple[float, float]]:
    joined: list[tuple[float, float]] = []
    for start_s, end_s in sorted(stretches):
        if joined and start_s <= joined[-1][1] + _SEAM_S:
            joined[-1] = joined[-1][0], max(end_s, joined[-1][1])
        else:
            joined.append((start_s, end_s))
    return joined


def _covers(earlier: Sequence[Watch], time_s: float) -> bool:
    return any(each.start_s - _SEAM_S <= time_s <= each.end_s + _SEAM_S for each in earlier)


def _outside(earlier: Sequence[Watch], span: Span) -> Iterator[Span]:
    """Its occupants are taken to have been spread evenly over it."""
    if span.end_s - span.start_s <= _SEAM_S:
        yield from () if _covers(earlier, span.start_s) else [span]
        return
    start_s, rate = span.start_s, span.occupant_s / (span.end_s - span.start_s)
    stretches = sorted((each.start_s, each.end_s) for each in earlier)
    for from_s, until_s in (*stretches, (span.end_s, span.end_s)):
        if (end_s := min(from_s, span.end_s)) > start_s + _SEAM_S:
            occupant_s = rate * (end_s - start_s)
            yield Span(start_s=start_s, end_s=end_s, occupant_s=occupant_s, peak=span.peak)
        start_s = max(start_s, until_s)
