"""How fast the console answers a report over 200 cameras, with a month or a year of measurements."""

from contextlib import closing
from pathlib import Path
from statistics import median

import httpx

from benchmarks.report import table
from gecko_cli.serving import LOOPBACK, listen, serving
from gecko_console.access import LocalAccess
from gecko_console.api import reading_app
from gecko_console.service import Console, Options
from gecko_console.store import Store
from tests.harness.events import measured, transit
from tests.harness.servers.postgres import Postgres

CAMERAS, DAYS, DAY_S = 200, 365, 86400
START_S = 1_767_225_600  # 2026-01-01
_ASKED = {
    "A month by the day": {"every": "1d", "until": START_S + 30 * DAY_S},
    "A year by the month": {"every": "1mo"},
    "A year by the day": {"every": "1d"},
    "A month by the quarter of an hour, on one camera": {
        "every": "15m",
        "until": START_S + 30 * DAY_S,
        "camera": "c7",
    },
}


def measure(folder: Path) -> str:
    with Postgres("shared_buffers=1GB", "max_wal_size=8GB", "fsync=off") as server:
        sqlite, postgresql = (_times(Store(folder, url)) for url in (None, server.new_database()))
    rows = [[name, f"{count:,}", ms, postgresql[name][1]] for name, (count, ms) in sqlite.items()]
    return table(["Counts of 200 cameras", "Rows", "SQLite, ms", "PostgreSQL, ms"], rows)


def _times(store: Store) -> dict[str, tuple[int, int]]:
    _fill(store)
    listener, url = listen(LOOPBACK, 0)
    with (
        closing(Console(store, Options(url))) as console,
        serving(reading_app(console, LocalAccess()), listener),
        httpx.Client(base_url=url, timeout=600) as client,
    ):
        return {name: _time(client, asked) for name, asked in _ASKED.items()}


def _time(client: httpx.Client, asked: dict) -> tuple[int, int]:
    parameters = asked | {"since": START_S, "timeZone": "Europe/London"}
    answers = [
        client.get("/v1/reports/counts", params=parameters).raise_for_status() for _ in range(3)
    ]
    return len(answers[0].json()), round(
        median(each.elapsed.total_seconds() for each in answers) * 1000
    )


def _fill(store: Store) -> None:
    """The console stores the first hour, and the database copies that to later hours.

    To save time, only the first month gets buckets of a quarter, and none those of a minute.
    """
    ways = "LeftToRight", "RightToLeft"
    for camera in range(CAMERAS):
        seen = [
            transit(START_S + 900 * quarter, way, id=f"{camera} {quarter} {way}")
            for quarter in range(4)
            for way in ways
        ]
        line = {"camera": f"c{camera}", "shape": "line", "directions": ways}
        store.events.ingest([measured(START_S, START_S + 3599, *seen, **line)])
    with store.database.write() as db:
        db.exec_driver_sql(f"UPDATE watches SET end_s = {START_S + DAYS * DAY_S - 1}")
        for width_s, hours in (900, 31 * 24), (3600, DAYS * 24):
            db.exec_driver_sql(
                "WITH RECURSIVE hours (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM hours "
                f"WHERE n < {hours - 1}), "
                f"seed AS MATERIALIZED (SELECT * FROM buckets WHERE width_s = {width_s}) "
                "INSERT INTO buckets SELECT kind, width_s, start_s + 3600 * n, series_id, bin, "
                "count, total, peak FROM hours CROSS JOIN seed ORDER BY 3, 4"
            )
        db.exec_driver_sql("ANALYZE")
