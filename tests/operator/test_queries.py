"""From `kubectl apply` to stored events: the real operator, console and pod code, and a real API server."""

import httpx
import pytest

from gecko_core.names import CREDENTIALS_LABEL
from tests.harness.builders import camera, model, query
from tests.harness.processes import eventually
from tests.harness.servers.cameras import PASSWORDS


def test_two_queries_on_two_cameras_share_one_pod_follow_edits_and_leave_nothing(
    site, cameras, walk
):
    site.add_node("a")
    site.add_node("b")
    site.apply(
        camera("one", cameras.play(walk), {"area": "x"}),
        camera("two", cameras.play(walk)),
        query("people"),
        query("cars", ["vehicle"]),
    )
    site.kubectl("wait", "--for=condition=Ready", "vq/people", "vq/cars", "--timeout=60s")
    (pod,) = site.model_pods()
    assert [
        (b["spec"]["queries"], b["metadata"]["ownerReferences"][0]["name"]) for b in site.get("sb")
    ] == [(["cars", "people"], "one"), (["cars", "people"], "two")]
    assert pod["metadata"]["ownerReferences"][0]["name"] == "gecko-operator"
    assert site.kubectl("get", "vq", "people", "--no-headers").split()[:6] == [
        "people",
        "True",
        "Streaming",
        "Present",
        "2",
        "2",
    ]
    event = eventually(lambda: site.events(camera="two", label="person"))[0]
    assert site.read(f"/v1/snapshots/{event.data.snapshot}").headers["content-type"] == "image/jpeg"
    assert (
        'gecko_stream_frames_analysed_total{binding="one-0"'
        in httpx.get(f"http://127.0.0.1:{site.kubelet.ports[pod['metadata']['name']]}/metrics").text
    )

    stored = site.get("vq", "people", "--show-managed-fields")["metadata"]
    assert "finalizers" not in stored
    assert [
        list(each["fieldsV1"]) for each in stored["managedFields"] if each["manager"] == "gecko"
    ] == [["f:status"]]

    site.apply(query("people", select={"area": "x"}), query("cars", ["vehicle"], suspend=True))
    eventually(
        lambda: (
            [(b["metadata"]["name"], b["spec"]["queries"]) for b in site.get("sb")]
            == [("one-0", ["people"])]
        )
    )
    site.kubectl("delete", "vq", "--all")
    eventually(lambda: not site.get("sb") and not site.model_pods())


def test_obstacles_show_their_reasons_one_by_one_and_heal(site, cameras, walk):
    def secret(password, **labels):
        return {
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"name": "pw", "labels": labels},
            "stringData": {"username": "second", "password": password},
        }

    opted_in = {CREDENTIALS_LABEL: "true"}
    site.apply(query("people"))
    site.reaches("NoCameras", "people")
    site.apply(
        camera(
            "one", cameras.play(walk, cameras.url("locked")), credentialsSecretRef={"name": "pw"}
        ),
        secret("wrong-hunter2"),
    )
    assert CREDENTIALS_LABEL in site.reaches("SecretNotFound", "people")["message"]
    site.apply(secret("wrong-hunter2", **opted_in))
    site.reaches("NoEligibleNodes", "people")
    site.add_node("a", "sandboxed")
    assert "RuntimeClass" in site.reaches("PodRefused", "people")["message"]
    site.add_node("a")
    site.reaches("Unauthorized", "people")
    site.apply(secret(PASSWORDS["second"], **opted_in))
    site.reaches("Streaming", "people")
    said = (
        site.kubectl("get", "gecko,events,pods", "-A", "-o", "yaml")
        + site.operator.log.read_text()
        + site.kubelet.logs()
    )
    assert "hunter2" not in said
    assert PASSWORDS["second"] not in said
    site.apply(secret(PASSWORDS["second"]))
    site.reaches("SecretNotFound", "people")


@pytest.mark.parametrize(
    ("key", "reason"), [("absent.onnx", "WeightsUnavailable"), ("yolox_nano.onnx", "ModelInvalid")]
)
def test_weights_that_are_absent_or_of_another_hash_are_a_reason(site, key, reason):
    site.add_node("a")
    site.apply(
        model("fire", f"s3://models/{key}", classes=["smoke"]),
        camera("one"),
        query("smoke", ["smoke"]),
    )
    site.reaches(reason, "smoke")
    site.kubectl("delete", "edgemodel", "fire")
    site.reaches("UnknownLabel", "smoke")


def test_long_names_are_accepted_everywhere(site):
    names = ["a" * 64, "a" * 63 + "b", "a" * 253]
    site.add_node("a")
    site.apply(
        model(names[2], "s3://models/absent.onnx", classes=["smoke"]),
        query(names[2], ["smoke"]),
        *map(camera, names),
    )
    eventually(lambda: len(site.get("sb")) == 3 and len(site.model_pods()) == 1)
    site.kubectl("delete", "edgemodel", names[2])
