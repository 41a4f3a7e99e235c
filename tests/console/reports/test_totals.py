"""Real owners, outboxes and stores, on scripted detections: a report must equal the events."""

from collections import Counter

import numpy as np
import pytest
from pydantic import TypeAdapter

from gecko_console import reports
from gecko_core.protocol.events import Batch, Claim, EventFilter, Takeover
from gecko_core.protocol.reports import ReportQuery
from gecko_edge.media.shots import Shots
from gecko_edge.pod.outbox import Outbox
from gecko_edge.pod.shipper import BaseShipper
from gecko_edge.runtime.clock import SteadyClock
from gecko_edge.runtime.ownership import Ownership
from tests.harness.builders import assigned, query, thing
from tests.harness.scenes import CAMERA, GREY, observation

QUERIES = (
    query("line", rule={"type": "Crosses", "line": "middle"}),
    query("zone", rule={"type": "Enters", "zone": "right"}),
)


class Pod(BaseShipper):
    """It ships only when it is told to, so until then the console is as good as absent."""

    def __init__(self, store, epoch):
        super().__init__(Outbox(store.folder / f"outbox-{epoch}.db", 2**26))
        self.store, self.epoch = store, epoch
        self.owner = Ownership(assigned(CAMERA, *QUERIES, epoch=None), "test", self, SteadyClock())

    def take_over(self, time_s, offered=None):
        claim = Claim(binding_uid="gate", epoch=self.epoch, time_s=time_s)
        self.owner.take_over(claim, self._take_over(Takeover(claim=claim, checkpoint=offered)))
        return self

    def watch(self, start_s, end_s):
        for t in np.arange(start_s, end_s, 0.25):
            walker = [thing(0.05 + 0.12 * (t % 10))] if t % 10 < 7.75 else []
            self.owner.observe(observation(t, walker), Shots.of_snapshot(GREY.copy))

    def ship(self):
        while self.ship_once():
            pass

    def _send(self, body):
        self.store.events.ingest(TypeAdapter(list[Batch]).validate_json(body))

    def _take_over(self, takeover):
        return self.store.events.claim(takeover.claim, takeover.checkpoint)


def totals(store):
    """By query, after a check against the events; and the seconds that were not watched."""
    rows = reports.report(store.database, "counts", ReportQuery(every="1m"), None)
    counted = Counter(row["query"] for row in rows for _ in range(row["count"] or 0))
    assert counted == Counter(
        row.event.data.query for row in store.events.every(EventFilter(), None)
    )
    return counted, round(sum(60 * (1 - row["coverage"]) for row in rows if row["query"] == "zone"))


@pytest.mark.slow
def test_through_100_handovers_nothing_is_lost_or_repeated_or_unwatched(store):
    pods, now_s = [Pod(store, 1).take_over(0)], 0
    for epoch in range(2, 102):
        source, destination, cut_s = pods[-1], Pod(store, epoch), now_s + 0.75
        source.watch(now_s, cut_s)
        source.owner.configure(assigned(CAMERA, *QUERIES, cut="h"))
        source.watch(cut_s, now_s := cut_s + 1)
        destination.watch(cut_s - 0.5, now_s)
        checkpoint = source.owner.cut[1]
        pods.append(destination.take_over(checkpoint.time_s, checkpoint))
    pods[-1].watch(now_s, 180)
    pods[-1].owner.ship_measurements()
    for index in np.random.default_rng(0).permutation(len(pods)):
        pods[index].ship()
    assert totals(store) == ({"line": 18, "zone": 18}, 0)


@pytest.mark.parametrize("sees_until_s", [15, 33.75, 40], ids=["blind", "to a crossing", "on"])
def test_a_replaced_pod_that_ships_before_its_successor_doubles_nothing(store, sees_until_s):
    replaced, successor = Pod(store, 1).take_over(0), Pod(store, 2)
    successor.owner.take_over(Claim(binding_uid="gate", epoch=2, time_s=19), None)
    replaced.watch(0, sees_until_s + 0.5)
    replaced.owner.ship_measurements()
    successor.watch(19.1, 60)
    successor.owner.ship_measurements()
    replaced.ship()
    successor.ship()
    assert totals(store)[0] == {"line": 6, "zone": 6}


@pytest.mark.parametrize("order", ["replaced first", "successor first", "both as they go"])
@pytest.mark.parametrize("heard_until_s", [5, 12], ids=["another track", "the same track"])
@pytest.mark.parametrize(
    ("claim_s", "looks_s"), [(12.5, 12.6), (13.4, 13.85), (13.9, 14.1), (13, 26)]
)
def test_a_crossing_during_a_takeover_counts_once(store, claim_s, looks_s, heard_until_s, order):
    """The second walker passes the line at 13.75 s."""
    replaced = Pod(store, 1).take_over(0)
    replaced.watch(0, heard_until_s)
    replaced.ship()
    successor = Pod(store, 2).take_over(claim_s)
    pods = [successor, replaced] if order == "successor first" else [replaced, successor]
    for second in range(heard_until_s, 60):
        replaced.watch(second, second + 1)
        successor.watch(max(second + 0.1, looks_s), second + 1)
        if order == "both as they go" or second == 59:
            for pod in pods:
                pod.owner.ship_measurements()
                pod.ship()
    assert totals(store)[0]["line"] == 6


def test_after_a_kill_an_object_that_both_pods_counted_is_one_and_the_outage_shows(store):
    killed = Pod(store, 1).take_over(0)
    killed.watch(0, 12)
    killed.ship()
    killed.watch(12, 14.5)  # the second walker crosses, and the console does not hear of it
    successor = Pod(store, 2).take_over(16)
    successor.watch(16, 60)
    successor.owner.ship_measurements()
    successor.ship()
    killed.ship()
    assert totals(store) == ({"line": 6, "zone": 6}, 2)
