"""The whole loop through the real operator, pods, functions, S3 and API server."""

import base64
import shlex
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

from gecko_core.errors import GeckoError
from gecko_core.kube import Kube
from gecko_core.protocol.calls import CatalogRequest
from gecko_core.storage.weights import sha256_of
from gecko_operator.cluster.knative import renew_failed_revision
from gecko_operator.function_client import FunctionClient
from gecko_operator.settings import Endpoint, LearningSettings
from tests.harness import data, media, zoos
from tests.harness.builders import camera, query
from tests.harness.cluster import knative
from tests.harness.cluster.kubectl import CHART
from tests.harness.cluster.site import Site
from tests.harness.processes import eventually, free_port, http_server


@pytest.fixture(scope="module")
def site(tmp_path_factory, s3, timid):
    folder = tmp_path_factory.mktemp("knative")
    s3.put("timid.onnx", Path(timid.weights.uri).read_bytes())
    values = {
        "genericModel": {
            "uri": "s3://models/timid.onnx",
            "sha256": sha256_of(Path(timid.weights.uri)),
        },
        "zoo": {
            "uri": "s3://models/loop",
            "goldenModel": str(data.model()),
            "embeddingModel": str(folder),
        },
        "functions": {"retrain": {"recipe": zoos.QUICK_RECIPE, "maxConcurrent": 2}},
    }
    with Site(folder, "", s3.env, values, crds=knative.CRDS) as site:
        yield site


def test_the_services_keep_to_what_knative_allows_by_default(site):
    services = site.get("ksvc", "-n", "gecko")
    assert [each["metadata"]["name"] for each in services] == ["gecko-retrain", "gecko-select"]
    for service, most in zip(services, "21", strict=True):
        template = service["spec"]["template"]
        spec, scaling = template["spec"], template["metadata"]["annotations"]
        (container,) = spec["containers"]
        assert service["metadata"]["labels"]["networking.knative.dev/visibility"] == "cluster-local"
        assert [scaling[f"autoscaling.knative.dev/{each}-scale"] for each in ("min", "max")] == [
            "0",
            most,
        ]
        assert not spec.keys() & {
            "nodeSelector",
            "affinity",
            "tolerations",
            "runtimeClassName",
            "securityContext",
        }
        assert spec["timeoutSeconds"] <= 600 and spec["automountServiceAccountToken"] is False
        assert {kind for volume in spec["volumes"] for kind in volume} == {
            "name",
            "secret",
            "emptyDir",
        }
        assert len(container["ports"]) == 1 and container["image"].startswith("dev.local/")
        assert "fieldRef" not in str(container) and "PORT" not in [
            each["name"] for each in container["env"]
        ]
        assert container["resources"]["limits"].keys() == {"cpu", "memory"}


@pytest.fixture
def kube(site):
    """With the operator's rights."""
    yield Kube(str(site.folder / "operator.kubeconfig"))
    revisions = dict.fromkeys(("latestCreatedRevisionName", "latestReadyRevisionName"))
    knative.set_status(site, "select", None, "Unknown", **revisions)


def test_a_gpu_brings_its_runtime_class_and_the_feature_that_knative_lacks_is_named(site):
    def upgrade():
        gpu = "--set-json", 'functions.retrain.resources.limits={"nvidia.com/gpu": 1}'
        options = "-ngecko", "--reuse-values", "--dry-run=server", "--no-hooks", *gpu
        return site.run("helm", "upgrade", "gecko", CHART, *options, check=False)

    site.kubectl("create", "namespace", "knative-serving")
    site.kubectl("create", "configmap", "config-features", "-nknative-serving")
    without_the_class = upgrade().stdout
    assert "--needs-gpu" in without_the_class and 'runtimeClassName: "' not in without_the_class
    runtime = {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "handler": "nvidia"}
    site.apply(runtime | {"metadata": {"name": "nvidia"}})
    cure = shlex.split(upgrade().stderr.partition("or run: kubectl ")[2])
    assert cure[-1] == '{"data":{"kubernetes.podspec-runtimeclassname":"enabled"}}'
    site.kubectl(*cure)
    rendered = upgrade().stdout
    assert rendered.count('runtimeClassName: "nvidia"') == rendered.count("--needs-gpu") == 1


@pytest.mark.parametrize(
    ("name", "conditions", "has_served", "is_deleted"),
    [
        ("given-up", {"Ready": "False", "Active": "False"}, False, True),
        ("starting", {"Ready": "Unknown", "Active": "Unknown"}, False, False),
        ("unschedulable", {"Ready": "False", "Active": "Unknown"}, False, False),
        ("idle", {"Ready": "True", "Active": "False"}, False, False),
        ("crashed-later", {"Ready": "False", "Active": "False"}, True, False),
    ],
)
def test_only_a_revision_that_knative_gave_up_on_is_renewed(
    site, kube, name, conditions, has_served, is_deleted
):
    knative.add_revision(site, name, **conditions)
    revisions = {
        "latestCreatedRevisionName": name,
        "latestReadyRevisionName": name if has_served else "older",
    }
    knative.set_status(site, "select", None, "False", **revisions)
    renew_failed_revision(kube, "gecko", "gecko-select")
    metadata = site.get("revision", name, "-ngecko")["metadata"]
    assert metadata.get("finalizers") == (["foregroundDeletion"] if is_deleted else None)


def test_a_service_that_is_not_ready_is_called_if_some_revision_has_been(site, kube):
    functions = {"select": Endpoint(knative_service="gecko-select")}
    keyring = SimpleNamespace(function_token=lambda: "t")
    client = FunctionClient(
        LearningSettings(functions=functions, token_secret="unused"), "gecko", kube, keyring
    )
    nowhere, trouble = f"http://127.0.0.1:{free_port()}", r"is not Ready \(RevisionFailed\)$"
    knative.set_status(site, "select", nowhere, "False")
    with pytest.raises(GeckoError, match=f"^Knative Service gecko-select {trouble}"):
        client.call(CatalogRequest(decisions={}))
    knative.set_status(site, "select", nowhere, "False", latestReadyRevisionName="older")
    with pytest.raises(GeckoError, match=f"^no answer from {nowhere}.*{trouble}"):
        client.call(CatalogRequest(decisions={}))


@pytest.mark.timeout(400)
@pytest.mark.slow
def test_a_query_learns_through_cold_starts_and_failures(site, cameras, s3, tmp_path):
    def learning():
        return site.binding("gate").get("learning", "")

    def model():
        return site.binding("gate").get("owner", {}).get("model")

    secret = eventually(
        lambda: site.kubectl(
            "get",
            "secret",
            "gecko-functions",
            "-n",
            "gecko",
            "-o",
            "jsonpath={.data.token}",
            check=False,
        )
    )
    (token := tmp_path / "token").write_bytes(base64.b64decode(secret))
    clip = media.write(tmp_path / "street.mp4", media.read("towncentre", 150, (416, 234))[::2])
    settings = {
        "mining": {"examplesPerHour": 9000, "auditsPerHour": 3600},
        "retraining": {"afterExamples": 12},
    }
    with ExitStack() as stack:
        stack.callback(cameras.stop_all)
        troubles, heard, urls = {"select": [503], "retrain": [6.0, 503, 504]}, [], {}
        for name in troubles:
            process, port = knative.start_function(site, name, token, s3.env)
            stack.callback(process.kill)
            process.wait_for_port(port)
            assert httpx.post(f"http://127.0.0.1:{port}/v1/{name}", json={}).status_code == 401
            urls[name] = stack.enter_context(
                http_server(knative.front(port, troubles[name], heard))
            )
            knative.set_status(site, name, urls[name], "Unknown")

        site.add_node("a")
        site.apply(camera("gate", cameras.play(clip)), query("people", learning=settings))
        site.reaches("Streaming", "people")
        eventually(lambda: "is not Ready" in learning())
        assert not heard
        for name, url in urls.items():
            knative.set_status(site, name, url, "True")

        name = eventually(lambda: model() != "yolox-nano" and model(), 240, 0.5)
        assert troubles == {"select": [], "retrain": []}
        assert (site.binding("gate")["epoch"], site.notices("HandedOver")) == (1, [])
        spec = site.get("em", name)["spec"]
        assert (
            spec["parent"] == "yolox-nano" and spec["learned"]["f1"] > spec["learned"]["parentF1"]
        )
        assert site.get("vq", "people")["status"]["accuracy"]["frames"] >= 3
        assert (
            'gecko_query_f1{query="people"'
            in httpx.get(f"http://127.0.0.1:{site.sync_port}/metrics").text
        )

        site.operator.kill()
        site.kubectl("delete", "edgemodels", "--all")
        site.operator.start()
        eventually(
            lambda: (
                site.kubectl("get", "em", name, "-o", "jsonpath={.status.stage}", check=False)
                == "Promoted"
            ),
            60,
            0.3,
        )
        assert site.get("em", name)["spec"] == spec
        eventually(lambda: model() == name and "handover" not in site.binding("gate"), 60, 0.3)

        site.kubectl(
            "patch", "em", name, "--type=merge", "-p", '{"spec": {"decision": "RollBack"}}'
        )
        eventually(lambda: model() == "yolox-nano", 60, 0.3)
        assert not site.notices("OwnerLost")
    assert "Traceback" not in site.operator.log.read_text() + site.kubelet.logs()
