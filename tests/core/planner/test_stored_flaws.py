"""Resources that an earlier version let into the cluster, although they cannot work."""

import pytest

from tests.harness.builders import camera, query
from tests.harness.worlds import World, key

FLAT = [{"name": "flat", "points": [[0, 0], [0.5, 0.5], [1, 1]]}]


@pytest.mark.parametrize(
    ("camera_spec", "query_spec", "says"),
    [
        ({"url": "rtsp://a:99999/"}, {}, "spec.url"),
        ({"zones": FLAT}, {"rule": {"zone": "flat"}}, "spec.zones.0"),
        ({}, {"rule": {"type": "CountBelow", "count": 0}}, "spec.rule"),
    ],
)
def test_a_query_that_depends_on_a_flaw_stalls_and_names_it(camera_spec, query_spec, says):
    world = World(a="orin")
    world.apply(camera("one", **camera_spec), query("q", **query_spec))
    world.run(5)
    ready, stalled = world.state.queries[key("q")].status.conditions
    assert (ready.reason, stalled.type) == ("InvalidSpec", "Stalled")
    assert says in ready.message


def test_the_rest_of_a_flawed_camera_or_query_goes_on_working():
    world = World(a="orin")
    sinks = [{"name": "a", "webhook": {"url": "http://a:99999/"}}]
    world.apply(camera("one", zones=FLAT), query("q", sinks=sinks))
    world.run(20)
    status = world.state.queries[key("q")].status
    assert status.streaming == 1
    assert (status.sinks[0].healthy, status.sinks[0].reason) == ("False", "InvalidSpec")
    ready = world.state.cameras[key("one")].status.ready
    assert (ready.status, ready.reason) == ("True", "InvalidSpec")
