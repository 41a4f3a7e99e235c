import io
from contextlib import closing
from datetime import datetime

import numpy as np
import pytest

from gecko_console import reports
from gecko_console.store import Store, archive
from gecko_console.store.retention import Retention
from gecko_core.errors import InvalidInputError
from gecko_core.protocol.measurements import Recording, Trace
from gecko_core.protocol.reports import COLUMNS, ReportFilter, ReportQuery, report_lines
from tests.harness.events import measured, transit

NOON = datetime.fromisoformat("2026-06-01T12:00Z").timestamp()


def table(store, columns, kind="counts", visible=None, **wanted):
    rows = reports.report(store.database, kind, ReportQuery(**wanted), visible)
    return [tuple(row[name] for name in columns.split()) for row in rows]


def test_a_quiet_period_is_a_zero_and_an_unwatched_one_is_a_gap(store):
    store.events.ingest(
        [measured(NOON, NOON + 1350, transit(NOON + 10), transit(NOON + 11, "Out"))]
    )
    store.events.ingest([measured(NOON + 2700, NOON + 3000, transit(NOON + 2701), occupants=2)])
    assert table(store, "count coverage", every="15m") == [(1, 1), (0, 0.5), (None, 0), (1, 0.333)]
    assert table(store, "mean peak", "occupancy", every="30m") == [(0, 0), (2, 2)]
    assert table(store, "start count coverage", since=NOON + 60, until=NOON + 3600) == [
        ("2026-06-01T12:00:00+00:00", 1, 0.442)
    ]


def test_a_repeated_shipment_and_an_object_that_two_owners_saw_count_once(store):
    shipment = [measured(NOON, NOON + 30, transit(NOON + 29, id="a"), occupants=1)]
    for batches in shipment, shipment, [measured(NOON + 20, NOON + 60, transit(NOON + 31, id="a"))]:
        store.events.ingest(batches)
    assert table(store, "count coverage", every="1m")[0] == (1, 1)
    assert table(store, "mean", "occupancy", every="1m")[0] == (0.5,)


def test_a_recording_counts_once_and_another_one_at_the_same_time_counts_too(store):
    for run, (name, start_s) in enumerate([("a", NOON), ("a", NOON + 7200), ("b", NOON + 5)]):
        recording, seen = Recording(name=name, start_s=start_s), transit(start_s + 9, id=str(run))
        store.events.ingest([measured(start_s, start_s + 20, seen, recording=recording)])
    assert table(store, "count") == [(2,)]


def test_the_parts_of_a_query_add_their_objects_and_share_their_time(store):
    for part, label in enumerate(["cone", "person"]):
        seen, recording = transit(NOON + 1, label=label), Recording(start_s=NOON)
        own = measured(NOON, NOON + 1800, seen, occupants=1, part=part, recording=recording)
        store.events.ingest([own])
    assert table(store, "label count coverage") == [("cone", 1, 0.5), ("person", 1, 0.5)]
    assert table(store, "mean", "occupancy") == [(2,)]
    assert [*store.events.live.by_place().values()] == [(NOON + 1800, 2, {"In": 2})]
    store.events.ingest([measured(NOON + 1800, NOON + 1900, occupants=3)])  # one model serves both
    assert [*store.events.live.by_place().values()] == [(NOON + 1900, 3, {"In": 2})]


@pytest.mark.parametrize(
    ("zone", "day", "hours"),
    [
        ("Europe/London", "2026-03-29", 23),
        ("Europe/London", "2026-10-25", 25),
        ("America/Santiago", "2026-09-06", 23),
        ("Asia/Kathmandu", "2026-10-25", 24),
    ],
)
def test_periods_follow_the_clock_and_hold_each_object_once(store, zone, day, hours):
    start_s = datetime.fromisoformat(f"{day}T00:00Z").timestamp() - 86400
    seen = [transit(start_s + 30 + 900 * quarter) for quarter in range(4 * 72)]
    store.events.ingest([measured(start_s, start_s + 72 * 3600, *seen)])

    def of_the_day(every):
        rows = table(store, "start count coverage", every=every, time_zone=zone)
        assert sum(count or 0 for _, count, _ in rows) == len(seen)
        return [(start[11:16], *figures) for start, *figures in rows if start.startswith(day)]

    assert [row[1:] for row in of_the_day("1d")] == [(4 * hours, 1)]
    assert [(start[3:], count) for start, count, _ in of_the_day("1h")] == [("00", 4)] * hours
    assert [row[0] for row in of_the_day("6h")][1:] == ["06:00", "12:00", "18:00"]
    for every, form, start in ("1w", "%a", "Mon"), ("1mo", "%d", "01"):
        starts = table(store, "start", every=every, time_zone=zone)
        assert {datetime.fromisoformat(each).strftime(form) for (each,) in starts} == {start}


def test_stays_and_speeds_give_their_spread_within_a_few_percent(store):
    values = np.random.default_rng(0).lognormal(3, 0.7, 400)
    seen = [transit(NOON + n, "Out", stay_s=v, speed_kmh=v) for n, v in enumerate(values)]
    store.events.ingest([measured(NOON, NOON + 600, *seen)])
    exact = 400, values.mean(), *np.percentile(values, [50, 85]), values.max()
    for kind in "stays", "speeds":
        assert table(store, " ".join(COLUMNS[kind][-6:-1]), kind) == [
            pytest.approx(exact, rel=0.03)
        ]


def test_namespaces_stay_apart_and_a_class_stays_text(store):
    for namespace in "a", "b":
        seen = transit(NOON + 1, label="=1+1", id=namespace, origin="gate")
        trace = Trace(heat={ord(namespace): 1})
        store.events.ingest([measured(NOON, NOON + 9, seen, namespace=namespace, trace=trace)])
    assert table(store, "namespace origin place count", "movements", ["b"]) == [
        ("b", "gate", "door", 1)
    ]
    assert (
        table(store, "count", visible=["b"], namespace="a")
        == table(store, "count", visible=[])
        == []
    )
    assert reports.trace(store.database, ReportFilter(), ["b"]).heat == {ord("b"): 1}
    for wanted, count in ({}, 1), ({"since": NOON + 60}, 0), ({"until": NOON - 60}, 0):
        assert len(reports.measured_places(store.database, ReportFilter(**wanted), ["b"])) == count
    rows = reports.report(store.database, "counts", ReportQuery(), None)
    assert ",'=1+1,1," in list(report_lines("counts", rows))[1]


def test_too_long_a_report_is_refused(store):
    store.events.ingest([measured(NOON, NOON + 9)])
    with pytest.raises(InvalidInputError, match="limit of 500,000 rows"):
        table(store, "count", every="1m", since="1990-01-01T00:00Z")


def test_measurements_outlast_events_and_what_expires_becomes_a_gap(store):
    store.events.ingest([measured(NOON, NOON + 7200, transit(NOON + 1), transit(NOON + 3601))])
    hours = {"since": NOON, "until": NOON + 7200}
    Retention(days=1).apply(store, NOON + 500 * 86400)
    assert table(store, "count", **hours) == [(1,), (1,)]
    Retention(measurement_days=400).apply(store, NOON + 400 * 86400 + 4000)
    assert table(store, "count", **hours) == [(None,), (1,)]
    Retention(measurement_days=400).apply(store, NOON + 500 * 86400)
    assert table(store, "count", **hours) == []


def test_a_backup_restores_every_report_however_often_it_is_restored(store, tmp_path):
    seen = [transit(NOON + 50 * n, stay_s=n, speed_kmh=n, origin="gate") for n in range(99)]
    trace = Trace(heat={3: 2.5}, paths=[[(0, 0), (1, 1)]])
    store.events.ingest([measured(NOON, NOON + 5000, *seen, occupants=2, trace=trace)])
    archive.save(store, None, file := io.BytesIO())

    def everything(own):
        asked = ((kind, ReportQuery(every=every)) for kind in COLUMNS for every in ("5m", "1d"))
        rows = [reports.report(own.database, *each, None) for each in asked]
        return rows, reports.trace(own.database, ReportFilter(), None)

    before = everything(store)
    with closing(Store(tmp_path / "new")) as new:
        for target in new, new, store:
            archive.restore(target, None, io.BytesIO(file.getvalue()))
            assert everything(target) == before and all(before[0])
