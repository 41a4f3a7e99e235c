"""The console's own process: how fast it takes events, and how fast it answers with millions stored."""

import random
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import httpx
import numpy as np

from benchmarks.report import table
from gecko_console.store import Store
from gecko_console.store.database import set_state
from gecko_console.store.events import row_of
from gecko_console.store.tables import events
from tests.harness.cluster.shipper import Shipper
from tests.harness.cluster.site import Site
from tests.harness.events import batch, event
from tests.harness.servers.postgres import Postgres

CAMERAS, SPAN_S = 200, 30 * 86400
LABELS = {"person": 600, "car": 350, "truck": 40, "bicycle": 9, "dog": 1}
SEED_ROWS, REQUESTS, INGEST_S = 100_000, 100, 8


def sqlite(folder: Path) -> str:
    with closing(Store(folder / "data")) as store:
        _fill(store, 1_000_000)
        store.database.analyse()
    megabytes = (folder / "data/events.db").stat().st_size / 1e6
    return f"{_measure(folder, 1_000_000, {})}\n\nThe database took {megabytes:.0f} MB."


def postgresql(folder: Path) -> str:
    with Postgres(
        "shared_buffers=1GB",
        "maintenance_work_mem=512MB",
        "max_wal_size=8GB",
        "wal_level=minimal",
        "max_wal_senders=0",
    ) as server:
        url = server.new_database()
        with closing(Store(folder / "data", url)) as store:
            _fill(store, 10_000_000)
            with store.database.write() as db:
                db.exec_driver_sql("ANALYZE")
        return _measure(folder, 10_000_000, {"GECKO_DATABASE_URL": url})


def _fields(draw: random.Random) -> dict[str, str | None]:
    camera = draw.randrange(CAMERAS)
    return {
        "namespace": f"site-{camera % 4}",
        "camera": f"c{camera}",
        "query": f"q{camera % 20}",
        "label": draw.choices(list(LABELS), LABELS.values())[0],
        "zone": f"z{camera % 10}-{draw.randrange(3)}",
    }


def _fill(store: Store, count: int) -> None:
    """The first rows are made as the console makes them, and the database copies those to earlier times."""
    draw, step_s, now_s = random.Random(0), SPAN_S / count, time.time()
    kinds = "appeared", "disappeared", "crossed"
    rows = [
        row_of(
            event(
                n, now_s - SPAN_S + n * step_s, draw.choice(kinds), snapshot=True, **_fields(draw)
            ),
            n + 1,
        )
        for n in range(SEED_ROWS)
    ]
    copied = "namespace, query, camera, label, zone, type, body"
    with store.database.write() as db:
        for index in events.indexes:
            index.drop(db)
        db.execute(events.insert(), rows)
        for first in range(SEED_ROWS, count, SEED_ROWS):
            db.exec_driver_sql(
                f"INSERT INTO events (seq, id, time_s, {copied}) SELECT seq + {first}, '{first:08}' || id, "
                f"time_s + {first * step_s}, {copied} FROM events WHERE seq <= {SEED_ROWS}"
            )
        for index in events.indexes:
            index.create(db)
        set_state(db, "last_seq", count)


def _measure(folder: Path, count: int, env: dict[str, str]) -> str:
    values = {"console": {"retention": {"days": 0, "events": 0}}}
    with Site(
        folder, "https://models.example/unused.onnx", values=values, kubelet=False, console_env=env
    ) as site:
        rows = [[f"A page of 100 of {count:,}, by {name}", figure] for name, figure in _pages(site)]
        shipper = Shipper(site)
        for name, share in ("with no snapshots", 0), ("with a 40 kB snapshot for each", 1):
            rows.append(
                [
                    f"Events taken a second, {name}",
                    f"{_ingest(shipper, 10**9 * (share + 1), share):,.0f}",
                ]
            )
    return table(["What", "Figure"], rows)


def _pages(site: Site) -> Iterator[tuple[str, str]]:
    draw = random.Random(1)
    searches = (
        ["camera"],
        ["label"],
        ["query", "zone"],
        ["camera", "label", "until"],
        ["namespace", "label", "zone", "until"],
    )
    with httpx.Client(
        base_url=site.url, headers={"Authorization": "Bearer admin"}, timeout=60
    ) as client:
        for names in searches:
            times_ms = []
            for _ in range(REQUESTS):
                # Each is drawn by itself, so that rare matches, and searches with none, are among them.
                values = {name: _fields(draw)[name] for name in names if name != "until"}
                values |= {"label": draw.choice(list(LABELS))} if "label" in names else {}
                values |= (
                    {"until": time.time() - draw.uniform(0, SPAN_S)} if "until" in names else {}
                )
                began_s = time.perf_counter()
                client.get("/v1/events", params=values).raise_for_status()
                times_ms.append(1000 * (time.perf_counter() - began_s))
            yield (
                ", ".join(names).replace("until", "time"),
                f"{np.percentile(times_ms, 95):.0f} ms at p95",
            )


def _ingest(shipper: Shipper, first: int, with_snapshots: int) -> float:
    """Shipments of 30 batches of one event, one after another. Making them is not timed."""
    draw, busy_s, number = random.Random(2), 0.0, first
    while busy_s < INGEST_S:
        fields = [_fields(draw) for _ in range(3)]
        made = [
            event(n, snapshot=bool(with_snapshots), **fields[n % 3])
            for n in range(number, number + 30)
        ]
        body = shipper.pack(
            *(batch(each, jpeg=draw.randbytes(40_000 * with_snapshots)) for each in made)
        )
        began_s = time.perf_counter()
        shipper.post(body).raise_for_status()
        busy_s, number = busy_s + time.perf_counter() - began_s, number + 30
    return (number - first) / busy_s
