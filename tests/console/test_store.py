import sqlite3

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from gecko_console.store import EventStore
from gecko_console.tables import metadata
from gecko_core.errors import GeckoError
from gecko_core.events import Claim, EventFilter
from gecko_edge.ownership import Ownership
from tests.edge.scenes import CAMERA, GREY, observation
from tests.harness.builders import assigned, thing
from tests.harness.engines import Collector


@pytest.fixture
def store(tmp_path):
    store = EventStore(tmp_path)
    yield store
    store.close()


def batches_of(store, epoch, start_s, end_s, stays):
    """What a pod makes of objects that each stand at x from one time to another."""
    claim = Claim(binding_uid="gate", epoch=epoch, time_s=start_s)
    pod = Ownership(assigned(CAMERA), "test", published := Collector())
    pod.take_over(claim, store.claim(claim, None))
    for t in range(start_s, end_s):
        pod.observe(
            observation(t, [thing(x) for x, since, until in stays if since <= t < until]),
            lambda: GREY,
        )
    return published.batches


def story(store, **wanted):
    return [
        (e.transition, round(e.data.box[0] / 1600, 1), e.time.timestamp())
        for e in store.find(EventFilter(**wanted))
    ]


def test_a_repeated_shipment_is_stored_once_with_its_snapshots(store):
    batches = batches_of(store, 1, 0, 20, [(0.2, 1, 3)])
    store.ingest(batches[:1])
    store.ingest(batches + batches)
    assert story(store) == [("appeared", 0.2, 1), ("disappeared", 0.2, 6)]
    assert all(
        store.snapshot_path(e.data.snapshot).read_bytes().startswith(b"\xff\xd8")
        for e in store.find(EventFilter())
    )


def test_filters_take_text_as_text_and_the_limit_keeps_the_newest(store):
    store.ingest(batches_of(store, 1, 0, 6, [(0.2, 1, 9), (0.5, 2, 9), (0.8, 3, 9)]))
    assert [at for *_, at in story(store, limit=2, label="person", camera="gate")] == [2, 3]
    assert len(story(store, since="1970-01-01T00:00:03Z")) == 1
    assert story(store, query="' OR 1=1 --") == story(store, namespace="other") == []


def test_a_partitioned_owner_that_returns_adds_what_only_it_saw_and_no_repeats(store):
    stays = parked, passer, straddler, later = (
        (0.1, 1, 99),
        (0.4, 12, 14),
        (0.7, 28, 40),
        (0.9, 50, 52),
    )
    old = batches_of(store, 1, 0, 70, stays)
    store.ingest([batch for batch in old if batch.checkpoint.time_s < 10])
    store.ingest(batches_of(store, 2, 30, 70, stays))
    store.ingest(old)
    appearances = [(x, at) for what, x, at in story(store) if what == "appeared"]
    assert appearances == [(parked[0], 1), (passer[0], 12), (straddler[0], 30), (later[0], 50)]
    assert len(story(store)) == 7


def test_the_migrations_build_exactly_todays_tables(store, tmp_path):
    with sa.create_engine(f"sqlite:///{tmp_path}/events.db").connect() as db:
        assert compare_metadata(MigrationContext.configure(db), metadata) == []


def test_a_newer_or_a_damaged_database_is_refused_and_left_alone(store, tmp_path):
    store.close()
    with sqlite3.connect(tmp_path / "events.db") as db:
        db.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(GeckoError, match="newer Gecko"):
        EventStore(tmp_path)
    (other := tmp_path / "other").mkdir()
    (other / "events.db").write_bytes(b"not a database" * 100)
    with pytest.raises(GeckoError, match="not a database"):
        EventStore(other)
    assert (other / "events.db").read_bytes() == b"not a database" * 100
