"""Two owners of one stream, of which the second has claimed it at 100 s and looks from 101 s on."""

from datetime import datetime, timezone

import pytest
import sqlalchemy as sa

from gecko_console.store import overlaps
from gecko_console.store.retention import Retention
from gecko_console.store.tables import overlap_crossings
from gecko_core.protocol.events import Claim, EventFilter
from gecko_core.protocol.review import CameraRange
from tests.harness.events import batch, event, measured

OLD, NEW = (Claim(binding_uid="gate", epoch=n, time_s=at_s) for n, at_s in ((1, 0), (2, 100)))
ORDERS = pytest.mark.parametrize("step", [1, -1], ids=["old first", "new first"])


@pytest.fixture(autouse=True)
def claimed(store):
    store.events.claim(NEW, None)


def crossings(claim, *times_s, **fields):
    fields = {"line": "middle", "direction": "LeftToRight"} | fields
    events = [
        event(claim.epoch * 10**6 + round(at_s * 100), at_s, "crossed", **fields)
        for at_s in times_s
    ]
    batches = [batch(*events)] if claim is OLD else [measured(101, 102), batch(*events)]
    return [each.model_copy(update={"claim": claim}) for each in batches]


def stored_s(store, *shipments):
    for each in shipments * 2:
        store.events.ingest(each)
    return [row.time_s for row in store.events.every(EventFilter(), None)]


@ORDERS
def test_each_crossing_has_one_twin_at_most(store, step):
    old, new = crossings(OLD, 100.5, 101.5, 102, 103), crossings(NEW, 101.7, 102.2, 103.2)
    times_s = stored_s(store, *[old, new][::step])
    assert (len(times_s), times_s[0]) == (4, 100.5)


@ORDERS
@pytest.mark.parametrize(
    ("other", "count"),
    [
        ({"label": "truck"}, 1),
        ({"label": "person"}, 2),
        ({"direction": "RightToLeft"}, 2),
        ({"line": "far"}, 2),
        ({"query": "cars"}, 2),
    ],
)
def test_twins_agree_in_query_line_direction_and_kind_of_object(store, step, other, count):
    old, new = crossings(OLD, 102, label="car"), crossings(NEW, 102.2, **{"label": "car"} | other)
    assert len(stored_s(store, *[old, new][::step])) == count


@ORDERS
def test_a_crossing_before_the_claim_has_no_twin(store, step):
    store.events.claim(first := OLD.model_copy(update={"time_s": 98}), None)
    old = [each.model_copy(update={"claim": first}) for each in crossings(OLD, 99.9)]
    assert stored_s(store, *[old, crossings(NEW, 101.5)][::step]) == [99.9, 101.5]


def test_the_old_owner_counts_until_the_new_one_has_settled(store):
    assert stored_s(store, crossings(NEW, 120), crossings(OLD, 103.9, 104.1, 110)) == [103.9, 120]


def test_the_old_owner_counts_while_the_new_one_cannot_see_the_camera(store):
    assert stored_s(store, crossings(OLD, 110, 500)) == [110, 500]


def test_what_is_noted_of_crossings_is_erased_and_expires_with_them(store):
    def noted_s():
        with store.database.read() as db:
            return sorted(db.scalars(sa.select(overlap_crossings.c.time_s)))

    stored_s(store, crossings(OLD, 110, 500))
    since, until = (datetime.fromtimestamp(at_s, timezone.utc) for at_s in (100, 200))
    for camera, left_s in ("yard", [110, 500]), ("gate", [500]):
        with store.database.write() as db:
            overlaps.erase(
                db, CameraRange(namespace="default", camera=camera, since=since, until=until)
            )
        assert noted_s() == left_s
    Retention(days=1).apply(store, 2 * 86400)
    assert noted_s() == []
