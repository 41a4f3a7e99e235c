import sqlite3
import time
from contextlib import closing

import numpy as np
import psutil
import pytest

from benchmarks.fleet import clips
from tests.harness import parade
from tests.harness.builders import camera, query

pytestmark = pytest.mark.soak


def newest_stored_s(site):
    """From the database, as the console answers nobody whose rights it cannot check."""
    with closing(sqlite3.connect(site.folder / "data/events.db")) as db:
        return db.execute("SELECT max(time_s) FROM events").fetchone()[0]


def test_events_flow_through_outages_of_the_operator_the_api_server_and_the_console(
    site, parade_url
):
    site.add_node("a")
    site.add_node("b")
    site.apply(camera("gate", parade_url, lines=[parade.LINE]), *parade.queries())
    site.reaches("Streaming", "parade")
    before = site.binding("gate")

    site.operator.kill()
    time.sleep(300)
    assert site.events()[-1].time.timestamp() > time.time() - 10
    site.operator.start()
    time.sleep(20)

    site.server.kill()
    time.sleep(70)
    assert newest_stored_s(site) > time.time() - 10
    assert site.read("/v1/events").status_code == 503
    site.server.start()
    site.wait_until_ready()

    site.console.kill()
    time.sleep(40)
    site.console.start()
    site.apply(query("watches-work-again"))
    site.reaches("Streaming", "watches-work-again")
    time.sleep(15)

    after, events = (
        site.binding("gate"),
        [e for e in site.events() if e.data.query.startswith("parade")],
    )
    assert (after["owner"], after["epoch"]) == (before["owner"], before["epoch"])
    assert len(parade.require_every_visit_once(events, time.time() - 12)) >= 70


def test_a_pods_memory_is_flat_for_half_an_hour(site, cameras):
    site.add_node("a")
    for name, clip in clips().items():
        site.apply(
            camera(name, cameras.play(clip.path), {"id": name}),
            query(name, clip.find, {"id": name}),
        )
    site.kubectl("wait", "--for=condition=Ready", "vq", "--all", "--timeout=90s")
    (pod,) = site.kubelet.processes.values()
    process, samples_mb = psutil.Process(pod.popen.pid), []
    for _ in range(180):
        time.sleep(10)
        samples_mb.append(process.memory_info().rss / 1e6)
    means_mb = np.reshape(samples_mb, (6, -1)).mean(axis=1)
    print(f"\nMB in each five minutes: {means_mb.round(1)}; {len(site.events())} events or more")
    assert means_mb[-1] - means_mb[1] < 0.03 * means_mb[1]
