import time

import httpx
import pytest

from tests.harness.builders import query
from tests.harness.cluster.shipper import Shipper
from tests.harness.events import batch, event
from tests.harness.processes import eventually

pytestmark = pytest.mark.soak


def test_10000_events_outlast_five_minutes_of_a_dead_sink_and_a_killed_console(site, receiver):
    site.apply(query("people", sinks=[{"name": "hook", "webhook": {"url": receiver.url}}]))
    receiver.status, began_s = 503, time.monotonic()
    shipper = Shipper(site)

    def ship(first):
        """As a pod does: until it is acknowledged."""
        body = shipper.pack(
            batch(*(event(n, camera=f"c{first // 100 % 4}") for n in range(first, first + 100)))
        )
        try:
            return shipper.post(body).is_success
        except httpx.HTTPError:
            return False

    for first in range(0, 10_000, 100):
        eventually(lambda: ship(first), 60, 0.5)  # noqa: B023
        if first == 5000:
            site.console.kill()
            site.console.start()
            eventually(lambda: ship(5000), 60, 0.5)  # as if its answer had been lost
        time.sleep(max(0, began_s + (first + 100) * 0.03 - time.monotonic()))
    assert (
        site.get("vq", "people")["status"]["sinks"][0]["healthy"] == "False"
        and not receiver.requests
    )
    receiver.status = 204
    eventually(lambda: len(receiver.requests) > 3050, 120)
    site.console.kill()
    site.console.start()
    eventually(lambda: 9999 in receiver.numbers(), 240, 2)

    print(f"\n{len(receiver.requests)} deliveries, after {receiver.refused} refused tries")
    assert list(dict.fromkeys(receiver.numbers())) == list(range(10_000))
    assert site.read("/v1/events.csv").text.count("\n") == 10_001
    assert len({each.id for each in site.events()}) == 10_000
