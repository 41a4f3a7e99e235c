"""Handovers and failures between real processes. A still person must stay one event."""

import pytest

from tests.harness import media
from tests.harness.builders import camera, query
from tests.harness.processes import eventually

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def standing(tmp_path_factory):
    return media.write(
        tmp_path_factory.mktemp("standing") / "a.mp4",
        media.read("intel-room", 1, (384, 216), start=90) * 20,
        gop=5,
    )


def pin(site, name, url, node):
    site.apply(camera(name, url, nodeSelector={"name": node}))


def taken_over(site, name, epoch):
    """The binding's status, once that epoch's owner has analysed a frame on top of its predecessor's."""
    return eventually(
        lambda: (s := site.binding(name))["epoch"] >= epoch and "takeoverGapSeconds" in s and s,
        60,
        0.2,
    )


def test_one_event_across_a_move_an_eviction_a_crash_and_outages(site, cameras, standing):
    url = cameras.play(standing)
    site.add_node("a")
    site.add_node("b")
    pin(site, "still", url, "a")
    site.apply(query("stays"))
    (first,) = eventually(lambda: site.events(query="stays"), 60)

    pin(site, "still", url, "b")
    status = taken_over(site, "still", 2)
    assert (status["owner"]["node"], site.notices("HandedOver")) == (
        "b",
        ["Drain: from a to b, with 1 tracks"],
    )

    site.kubectl("delete", "pod", "-n", "gecko", status["owner"]["pod"], "--wait=false")
    status = taken_over(site, "still", 3)
    assert len(site.notices("HandedOver")) == 2

    site.kubelet.processes[status["owner"]["pod"]].kill()
    status = taken_over(site, "still", 4)

    site.operator.kill()
    site.server.kill()
    site.server.start()
    site.operator.start()
    site.wait_until_ready()
    site.console.kill()
    site.apply(query("late"))
    site.reaches("Streaming", "late")
    site.console.start()
    site.console.wait_for_port(site.read_port)
    (late,) = eventually(lambda: site.events(query="late"))

    assert site.binding("still")["epoch"] == status["epoch"]
    assert site.events(query="stays") == [first]
    assert late.data.track == first.data.track


def test_a_camera_that_allows_one_client_is_detached_first_and_the_gap_is_reported(
    site, cameras, standing
):
    url = cameras.play(standing, cameras.url("single"))
    site.add_node("a")
    site.add_node("b")
    pin(site, "single", url, "a")
    site.apply(query("alone"))
    eventually(lambda: site.events(query="alone"), 60)
    pin(site, "single", url, "b")
    status = taken_over(site, "single", 2)
    assert (status["owner"]["node"], len(site.notices("DetachThenAttach"))) == ("b", 1)
    assert status["takeoverGapSeconds"] > 0
    assert len(site.events(query="alone")) == 1
