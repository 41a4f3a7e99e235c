"""Real processes and real RTSP. Several Cameras watch one stream, and only one of them moves."""

import re
import time
from itertools import pairwise

import cv2
import numpy as np
import pytest

from gecko_core.kube import Kube
from tests.harness import parade
from tests.harness.builders import camera
from tests.harness.processes import eventually

pytestmark = pytest.mark.soak
API = "/apis/gecko.video/v1alpha1/namespaces/default"


class Mover:
    def __init__(self, site, url, skew_s=0):
        self.site, self.url, self.kube = site, url, Kube(str(site.kubeconfig))
        site.kubelet.skews_s["b"] = skew_s
        for node in "ab":  # each keeps a stream, so that both pods stay warm
            site.add_node(node)
            self.pin(f"on-{node}", node)
        self.pin("moving", "a")
        site.apply(*parade.queries())
        site.reaches("Streaming", "parade")

    def pin(self, name, node):
        body = camera(name, self.url, lines=[parade.LINE], nodeSelector={"name": node})
        self.kube.call("PATCH", f"{API}/cameras/{name}", body, {"fieldManager": "test"})

    def status(self):
        return self.kube.call("GET", f"{API}/streambindings/moving-0")["status"]

    def wait_for(self, node):
        return eventually(
            lambda: (
                (s := self.status()).get("owner", {}).get("node") == node
                and "takeoverGapSeconds" in s
                and "handover" not in s
                and s
            ),
            90,
        )

    def frames(self, name):
        """The epoch and the number of each frame that an owner analysed, in order of time."""
        found = re.findall(
            rf"^frame {name} (\d+) (\d+) (\S+)$", self.site.kubelet.logs(), re.MULTILINE
        )
        return [
            (int(epoch), int(number))
            for epoch, number, _ in sorted(found, key=lambda each: float(each[2]))
        ]

    def crossings(self, name, ending_s):
        """The number of the frame in each crossing's snapshot."""
        numbers = []
        for _, crossed, _ in parade.require_every_visit_once(
            self.site.events(camera=name), ending_s
        ):
            jpeg = self.site.read(f"/v1/snapshots/{crossed.data.snapshot}").content
            numbers.append(
                parade.frame_number(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR))
            )
        return np.array(numbers)


def require_equal_totals(site):
    def difference():
        rows = site.read("/v1/reports/counts", camera="moving", query="parade-line").json()
        events = site.events(camera="moving", query="parade-line")
        return sum(row["count"] or 0 for row in rows) - len(events)

    assert difference() == 0 or difference() == 0  # one may be stored between the two requests


def gaps_s(numbers):
    """Between frames in display order. A source and its destination may overlap by a few."""
    unwrapped = np.unwrap(numbers, period=parade.LAP)
    return np.diff(np.unique(unwrapped)) / parade.FPS


@pytest.mark.parametrize(("skew_s", "handovers"), [(0, 100), (5, 100), (-5, 100)])
def test_handovers_lose_and_repeat_nothing(site, parade_url, skew_s, handovers):
    mover, reported_s = Mover(site, parade_url, skew_s), []
    time.sleep(8)
    for count in range(handovers):
        mover.pin("moving", node := "ba"[count % 2])
        reported_s.append(mover.wait_for(node)["takeoverGapSeconds"])
    # Between two visits, so that both cameras count the same ones.
    ending_s = site.events(camera="on-a", query="parade-line")[-1].time.timestamp() + 7.5
    time.sleep(16)

    moved, stayed = mover.crossings("moving", ending_s), mover.crossings("on-a", ending_s)
    count = min(len(moved), len(stayed))
    assert abs(len(moved) - len(stayed)) <= 1  # one may have connected a visit earlier
    assert np.abs(moved[-count:] - stayed[-count:]).max() <= 6
    require_equal_totals(site)
    frames = mover.frames("moving")
    firsts = dict(reversed(frames))
    assert sorted(firsts) == list(range(1, handovers + 2))
    # From each owner's last frame before its successor's first, to that first.
    seams_s = [
        min((firsts[new] - number) % parade.LAP for epoch, number in frames if epoch == old)
        / parade.FPS
        for old, new in pairwise(sorted(firsts))
    ]
    print(
        f"\n{count} visits; longest seam {max(seams_s)} s by frame numbers, {max(reported_s)} s as reported"
    )
    shortest_interval_s = 0.2
    assert max(seams_s) <= shortest_interval_s + 0.2
    assert max(reported_s) <= shortest_interval_s + 0.2
    assert (
        gaps_s([number for _, number in frames]).max()
        <= gaps_s([number for _, number in mover.frames("on-a")]).max() + 0.2
    )


def test_a_kill_at_each_step_of_a_handover_ends_with_one_owner(site, parade_url):
    mover, here = Mover(site, parade_url), "a"
    steps = {
        "Warming": lambda status, _: status.get("handover", {}).get("step") == "Warming",
        "Cutting": lambda status, _: status.get("handover", {}).get("step") == "Cutting",
        "committed": lambda status, node: status["owner"]["node"] == node,
    }
    for victim in ("source", "destination", "operator"):
        for step, reached in steps.items():
            there, pods = (
                "b" if here == "a" else "a",
                {pod["spec"]["nodeName"]: pod["metadata"]["name"] for pod in site.model_pods()},
            )
            processes = {
                "source": site.kubelet.processes[pods[here]],
                "destination": site.kubelet.processes[pods[there]],
                "operator": site.operator,
            }
            mover.pin("moving", there)
            eventually(lambda: reached(mover.status(), there), 30, 0.002)  # noqa: B023
            processes[victim].kill()
            if victim == "operator":
                site.operator.start()
            time.sleep(8)
            site.reaches("Streaming", "parade")
            status, seen = mover.wait_for(there), len(mover.frames("moving"))
            time.sleep(3)
            assert {epoch for epoch, _ in mover.frames("moving")[seen:]} == {status["epoch"]}, (
                victim,
                step,
            )
            here = there
    crossings_s = [
        event.time.timestamp() for event in site.events(camera="moving", query="parade-line")
    ]
    assert np.diff(crossings_s).min() > 4
    require_equal_totals(site)
