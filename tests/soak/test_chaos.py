"""Kills, partitions, restarts and a full disk, mixed at random.

GECKO_CHAOS_MINUTES sets the length, and GECKO_CHAOS_SEED repeats the faults of an earlier run.
"""

import os
import random
import time
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime

import numpy as np
import pytest

from tests.harness.cluster.faults import Link, SmallDisk
from tests.harness.cluster.kubelet import LOCAL_PATH
from tests.harness.cluster.outages import SAME_CROSSING_S, Gate, delivered
from tests.harness.processes import eventually
from tests.harness.servers.receivers import Receiver

MINUTES = float(os.environ.get("GECKO_CHAOS_MINUTES", 30))
pytestmark = [pytest.mark.soak, pytest.mark.timeout(60 * MINUTES + 900)]


class Chaos(ExitStack):
    def __init__(self, site, url):
        super().__init__()
        self.site, kubelet = site, site.kubelet
        self.disk = self.enter_context(SmallDisk(kubelet.volumes, 64))
        kubelet.prefix = self.disk.prefix
        site.apply(LOCAL_PATH)
        self.links = {}
        for node in "ab":
            self.links[node] = {
                name: self.enter_context(Link(getattr(site, name)))
                for name in ("operator_url", "console_url")
            }
            kubelet.settings[node] = {name: link.url for name, link in self.links[node].items()}
            site.add_node(node)
        self.gate = Gate(site, url, self.enter_context(Receiver()), self.enter_context(Receiver()))

    def episode(self, dice):
        """Some outages begin, the pod may end in the midst of them, and all is mended."""
        outages = dice.sample(OUTAGES, dice.randint(1, 3))
        end, waits_s = dice.choice(ENDS), [dice.uniform(3, 15) for _ in range(2)]
        fills_disk = dice.random() < 0.3 and Chaos.cut_from_operator not in outages
        print([each.__name__ for each in (*outages, end)], "and a full disk" * fills_disk)
        owner = self.gate.owner
        with ExitStack() as mend:
            for outage in sorted(outages, key=OUTAGES.index):
                mend.enter_context(outage(self, owner["node"]))
            if fills_disk:
                self.disk.fill()
            time.sleep(waits_s[0])
            if fills_disk:  # what is only in memory could not outlast a kill
                self.gate.await_crossings(1)
                self.disk.free()
                self.gate.await_crossings(1)
            end(self, owner, mend)
            time.sleep(waits_s[1])
        self.site.kubelet.restart_after_s = 1
        self.gate.await_crossings(2)

    @contextmanager
    def console_down(self, _):
        self.site.console.kill()
        yield
        self.site.console.start()
        self.site.console.wait_for_port(self.site.read_port)

    @contextmanager
    def operator_down(self, _):
        self.site.operator.kill()
        yield
        self.site.operator.start()
        self.site.operator.wait_for_port(self.site.sync_port)

    @contextmanager
    def cut_from_console(self, node):
        self.links[node]["console_url"].cut()
        yield
        self.links[node]["console_url"].mend()

    @contextmanager
    def cut_from_operator(self, node):
        self.links[node]["operator_url"].cut()
        yield
        self.links[node]["operator_url"].mend()

    @contextmanager
    def edge_sink_down(self, _):
        self.gate.edge.status = 503
        yield
        self.gate.edge.status = 204

    def spare(self, *_):
        pass

    def kill(self, owner, _):
        self.site.kubelet.processes[owner["pod"]].kill()

    def restart_slowly(self, owner, mend):
        self.site.kubelet.restart_after_s = 10
        self.kill(owner, mend)

    def delete(self, owner, _, *options):
        pod = "pod", "-ngecko", owner["pod"]
        self.site.kubectl("delete", *pod, "--ignore-not-found", "--wait=false", *options)

    def delete_by_force(self, owner, mend):
        self.delete(owner, mend, "--force")

    def drain(self, owner, mend):
        self.site.kubectl("cordon", owner["node"])
        mend.callback(self.site.kubectl, "uncordon", owner["node"])
        self.delete(owner, mend)

    def restart_api_server(self, *_):
        self.site.server.kill()
        self.site.server.start()
        self.site.wait_until_ready()


OUTAGES = (
    Chaos.console_down,
    Chaos.operator_down,
    Chaos.cut_from_console,
    Chaos.cut_from_operator,
    Chaos.edge_sink_down,
)
ENDS = (
    Chaos.spare,
    Chaos.kill,
    Chaos.restart_slowly,
    Chaos.delete,
    Chaos.delete_by_force,
    Chaos.drain,
    Chaos.restart_api_server,
)


def owed(published):
    """Each batch, and when the next owner took over. What a pod watches after that need not count."""
    claims_s = {each["epoch"]: each["claimed_s"] for each in published}
    for each in published:
        later = (time_s for epoch, time_s in claims_s.items() if epoch > each["epoch"])
        yield each, min(later, default=np.inf)


def is_stored(time_s, stored):
    """A crossing that two owners saw may be stored under either's id."""
    return any(abs(each - time_s) <= SAME_CROSSING_S for each in stored.values())


def seconds_in(stretches, until_s):
    total_s, reached_s = 0, 0
    for start_s, end_s in sorted(stretches):
        total_s += max(0, min(end_s, until_s) - max(start_s, reached_s))
        reached_s = max(reached_s, end_s)
    return total_s


def require_each_watched_second_once(site, published, until_s):
    spans = [(s, e, own_s) for batch, own_s in owed(published) for _, s, e in batch["spans"]]
    at_least_s = seconds_in([(s, min(e, own_s)) for s, e, own_s in spans], until_s)
    at_most_s = seconds_in([(s, e) for s, e, _ in spans], until_s)
    until = datetime.fromtimestamp(until_s, UTC).isoformat()
    rows = site.read("/v1/reports/counts", camera="gate", every="1m", until=until).json()
    coverage = {row["start"]: row["coverage"] for row in rows}
    rounding_s = 0.1 * len(coverage)
    assert 0 < at_least_s - rounding_s <= 60 * sum(coverage.values()) <= at_most_s + rounding_s


def test_no_mix_of_faults_loses_or_repeats_anything(site, parade_url):
    seed = int(os.environ.get("GECKO_CHAOS_SEED", random.randrange(10**6)))
    print(f"\nGECKO_CHAOS_SEED={seed}")
    dice, episodes = random.Random(seed), 0
    with Chaos(site, parade_url) as chaos:
        gate, until_s = chaos.gate, time.time() + 60 * MINUTES
        while time.time() < until_s:
            chaos.episode(dice)
            episodes += 1
        whole_minutes_s = -(-time.time() // 60) * 60
        time.sleep(whole_minutes_s - time.time())
        eventually(lambda: len(site.model_pods()) == 1, 240, 1)
        gate.await_crossings(1)
        published, raised = gate.published(), gate.raised()
        gate.await_crossings(1)

        stored = gate.stored()
        print(f"{episodes} episodes, {len(raised)} crossings raised, {len(stored)} stored")
        assert {id_: at_s for id_, at_s in raised.items() if not is_stored(at_s, stored)} == {}
        assert np.diff(sorted(stored.values())).min() > SAME_CROSSING_S
        eventually(lambda: gate.counted() == len(gate.stored()))
        require_each_watched_second_once(site, published, whole_minutes_s)
        eventually(lambda: raised.keys() <= delivered(gate.edge).keys(), 120, 1)
        eventually(lambda: stored.keys() <= delivered(gate.central).keys(), 120, 1)
        assert gate.losses() == []
        assert "Traceback" not in site.kubelet.logs()
