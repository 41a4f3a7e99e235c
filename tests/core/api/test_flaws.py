import pytest

from gecko_core.api import KINDS
from gecko_core.api.flaws import flaws, spec_fault
from gecko_core.api.manifests import load_manifests
from gecko_core.errors import InvalidInputError
from tests.harness.builders import camera, model, query, write_manifests


def shape(*points):
    return [{"name": "a", "points": list(points)}]


def sink(kind, url):
    return query("a", sinks=[{"name": "a", kind: {"url": url}}])


CANNOT_WORK = [
    (camera("a", zones=shape([0.1, 0.1], [0.2, 0.2], [0.7, 0.7])), "spec.zones.0", "no area"),
    (camera("a", masks=shape([0, 1], [0, 1], [1, 0], [0, 1])), "spec.masks.0", "no area"),
    (camera("a", lines=shape([0.5, 0.5], [0.5, 0.5001])), "spec.lines.0", "two different points"),
    (camera("a", "rtsp://:554/a"), "spec.url", "needs a host"),
    (camera("a", "rtsp://a:99999/a"), "spec.url", "1 to 65535"),
    (camera("a", clips={"url": "rtsp://[::1]:0"}), "spec.clips.url", "1 to 65535"),
    (query("a", rule={"type": "CountBelow", "count": 0}), "spec.rule", "count of 1"),
    (sink("webhook", "http://a:65536/a"), "spec.sinks.0.webhook.url", "1 to 65535"),
    (sink("mqtt", "mqtt://a:mqtt"), "spec.sinks.0.mqtt.url", "1 to 65535"),
    (model("a", "https://a:99999/a.onnx"), "spec.weights.uri", "1 to 65535"),
]
CAN_WORK = [
    camera("a", zones=shape([0, 0], [1, 1], [1, 0], [0, 1])),  # its halves' signed areas cancel
    camera("a", zones=shape([0, 0], [0, 0], [0.005, 0], [0, 0.005])),
    camera("a", lines=shape([0.5, 0.5], [0.5, 0.505])),
    camera("a", "rtsp://[fe80::1]:65535/a:99999"),
    camera("a", "http://a_b.example?at=0:0"),
    query("a", rule={"type": "CountAbove", "count": 0}),
    sink("mqtt", "mqtt://a:1/"),
]


def stored(body):
    """As the operator and the model pods read it."""
    return next(kind for kind in KINDS if kind.__name__ == body["kind"]).model_validate(body)


@pytest.mark.parametrize(("body", "place", "says"), CANNOT_WORK)
def test_what_cannot_work_is_refused_in_a_file_but_read_from_a_cluster(tmp_path, body, place, says):
    with pytest.raises(InvalidInputError, match=f"{place}: .*{says}"):
        load_manifests([write_manifests(tmp_path / "a.yaml", body)])
    assert [each.place for each in flaws(stored(body))] == [place]


@pytest.mark.parametrize("body", CAN_WORK)
def test_its_near_neighbours_have_no_flaw(body):
    assert not list(flaws(stored(body)))


def test_a_flaw_is_found_only_under_its_own_place():
    urls = ["http://a:0/" if index == 10 else "http://a/" for index in range(11)]
    sinks = [{"name": f"s{index}", "webhook": {"url": url}} for index, url in enumerate(urls)]
    resource = stored(query("a", sinks=sinks))
    assert spec_fault(resource, "spec.sinks.10").reason == "InvalidSpec"
    assert not spec_fault(resource, "spec.sinks.1") and not spec_fault(resource, "spec.rule")
