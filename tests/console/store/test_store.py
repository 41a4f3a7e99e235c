import sqlite3
import time
from contextlib import closing
from itertools import takewhile

import pytest
import sqlalchemy as sa

from gecko_console.store import Store
from gecko_console.store.retention import Retention
from gecko_console.store.schema import migrate
from gecko_console.store.tables import checkpoints, claims
from gecko_core.errors import GeckoError
from gecko_core.protocol.events import Batch, Claim, EventFilter
from gecko_core.protocol.sync import Checkpoint
from gecko_edge.media.shots import Shots
from gecko_edge.runtime.clock import SteadyClock
from gecko_edge.runtime.ownership import Ownership
from tests.harness.builders import assigned, thing
from tests.harness.engines import Collector
from tests.harness.events import batch, event
from tests.harness.scenes import CAMERA, GREY, observation


def batches_of(store, epoch, start_s, end_s, stays):
    """What a pod makes of objects that each stand at x from one time to another."""
    claim = Claim(binding_uid="gate", epoch=epoch, time_s=start_s)
    pod = Ownership(assigned(CAMERA), "test", published := Collector(), SteadyClock())
    pod.take_over(claim, store.events.claim(claim, None))
    for t in range(start_s, end_s):
        pod.observe(
            observation(t, [thing(x) for x, since, until in stays if since <= t < until]),
            Shots.of_snapshot(GREY.copy),
        )
    return [each for each in published.batches if not each.preview]


def found(store, limit=100, **wanted):
    return [row.event for row in store.events.page(EventFilter(**wanted), None, limit)]


def story(store, limit=100, **wanted):
    return [
        (e.transition, round(e.data.box[0] / 1600, 1), e.time.timestamp())
        for e in found(store, limit, **wanted)
    ]


def test_a_repeated_shipment_is_stored_once_with_its_snapshots(store):
    batches = batches_of(store, 1, 0, 20, [(0.2, 1, 3)])
    store.events.ingest(batches[:1])
    store.events.ingest(batches + batches)
    assert story(store) == [("appeared", 0.2, 1), ("disappeared", 0.2, 6)]
    assert all(
        store.media.load(e.data.snapshot, None).startswith(b"\xff\xd8") for e in found(store)
    )


def test_filters_take_text_as_text_and_the_limit_keeps_the_newest(store):
    store.events.ingest(batches_of(store, 1, 0, 6, [(0.2, 1, 9), (0.5, 2, 9), (0.8, 3, 9)]))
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
    store.events.ingest(
        list(takewhile(lambda each: not each.checkpoint or each.checkpoint.time_s < 10, old))
    )
    store.events.ingest(batches_of(store, 2, 30, 70, stays))
    store.events.ingest(old)
    appearances = [(x, at) for what, x, at in story(store) if what == "appeared"]
    assert appearances == [(parked[0], 1), (passer[0], 12), (straddler[0], 30), (later[0], 50)]
    assert len(story(store)) == 7


def test_a_newer_or_a_damaged_database_is_refused_and_left_alone(tmp_path):
    Store(tmp_path).close()
    with sqlite3.connect(tmp_path / "events.db") as db:
        db.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(GeckoError, match="newer Gecko"):
        Store(tmp_path)
    (other := tmp_path / "other").mkdir()
    (other / "events.db").write_bytes(b"not a database" * 100)
    with pytest.raises(GeckoError, match="not a database"):
        Store(other)
    assert (other / "events.db").read_bytes() == b"not a database" * 100


def test_pages_counts_and_exports_agree_when_times_tie(store):
    events = [
        event(n, time_s=1000 + n // 3 * 0.6, zone="door" if n % 2 else None) for n in range(30)
    ]
    store.events.ingest([batch(*events)])
    pages, before = [], None
    while rows := store.events.page(EventFilter(), None, 4, before):
        pages[:0], before = rows, rows[0][:2]
    assert (
        [row.event for row in pages]
        == [row.event for row in store.events.every(EventFilter(), None)]
        == events
    )
    assert store.events.counts(EventFilter(), None, 2) == {500: 12, 501: 9, 502: 9}
    assert found(store, zone="door", until="1970-01-01T00:16:40.600Z") == [events[1]]
    assert store.events.page(EventFilter(), [], 9) == []


def test_retention_is_by_age_and_by_size_and_the_count_goes_on(store):
    now_s = time.time()
    events = [event(n, time_s=now_s - (10 - n) * 86400, snapshot=True) for n in range(10)]
    for each in events:
        store.events.ingest([batch(each, jpeg=bytes(2**18))])
    Retention(days=7.5, media_mib=1, events=6).apply(store, now_s)
    assert found(store) == events[4:]
    assert [bool(store.media.load(each.data.snapshot, None)) for each in events] == [False] * 6 + [
        True
    ] * 4
    Retention(days=1).apply(store, now_s + 2 * 86400)
    assert (found(store), store.media.total_bytes()) == ([], 0)
    store.events.ingest([batch(event(99))])
    assert store.events.after(10, EventFilter(), None, 5)[0][0].seq == 11


def test_checkpoints_and_claims_expire_but_not_the_fence_of_a_stream_that_goes_on(store):
    def left():
        with store.database.read() as db:
            return (
                db.scalars(sa.select(checkpoints.c.binding_uid)).all(),
                db.execute(sa.select(claims.c.binding_uid, claims.c.epoch)).all(),
            )

    for uid, epoch, seen_s in ("gone", 7, 100), ("live", 1, 100), ("live", 2, 9 * 86400):
        store.events.claim(
            Claim(binding_uid=uid, epoch=epoch, time_s=50),
            Checkpoint(epoch=epoch, time_s=seen_s, tracks=(), state={}),
        )
    Retention(days=2).apply(store, 10 * 86400)
    assert left() == (["live"], [("live", 2)])
    Retention(days=2).apply(store, 20 * 86400)
    assert (left(), store.events.last_epoch()) == (([], []), 7)


def test_the_epochs_of_restored_events_are_taken(store):
    store.events.restore([event(1, track="d9e85db4-12-3"), event(2, track=None)])
    assert store.events.last_epoch() == 12


def test_media_can_lie_in_s3(tmp_path, s3, monkeypatch):
    for name, value in s3.env.items():
        monkeypatch.setenv(name, value)
    store, one = Store(tmp_path, media_uri="s3://models/media"), event(1, snapshot=True)
    store.events.ingest([batch(one, jpeg=b"picture")])
    assert (store.media.load(one.data.snapshot, ["default"]), list(tmp_path.rglob("*.jpg"))) == (
        b"picture",
        [],
    )


def test_a_database_of_the_first_format_opens_whole(tmp_path):
    old = event(1, zone="door", snapshot=True)
    with sa.create_engine(f"sqlite:///{tmp_path}/events.db").begin() as db:
        migrate(db, "0001")
        db.exec_driver_sql(
            "INSERT INTO events VALUES (7, ?, 1, 'default', 'people', 'gate', 'person', ?)",
            (old.id, old.to_line()),
        )
    (picture := tmp_path / "snapshots" / old.data.snapshot[:2] / old.data.snapshot).parent.mkdir(
        parents=True
    )
    picture.write_bytes(b"picture")
    store = Store(tmp_path)
    assert (found(store, zone="door", type="appeared"), store.events.last_seq) == ([old], 7)
    assert store.media.load(old.data.snapshot, ["default"]) == b"picture"


def test_a_rotated_database_url_is_used_for_the_next_connection(postgres, tmp_path):
    urls = [postgres.new_database()]
    with closing(Store(tmp_path, lambda: urls[-1])) as store:
        with store.database.write() as db:
            db.exec_driver_sql("CREATE ROLE rotated LOGIN")
        urls.append(urls[0].replace("gecko@", "rotated:new@") + "\n")
        store.close()
        with store.database.read() as db:
            assert db.exec_driver_sql("SELECT current_user").scalar() == "rotated"


def test_an_owners_last_checkpoint_counts_though_its_clock_was_set_back(store):
    claim = Claim(binding_uid="gate", epoch=1, time_s=0)
    for time_s in 1000, 400:
        saved = Checkpoint(epoch=1, time_s=time_s, tracks=(), state={})
        store.events.ingest([Batch(claim=claim, checkpoint=saved)])
    assert store.events.claim(Claim(binding_uid="gate", epoch=2, time_s=401), None) == saved
