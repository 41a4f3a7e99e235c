"""The API server and the manifest reader must agree on what is valid."""

import copy
import json
import math

import pytest
from pydantic import ValidationError

from gecko_core.api import KINDS, VideoQuery
from gecko_core.api.crds import definition
from tests.core.api.test_flaws import CAN_WORK, CANNOT_WORK
from tests.harness.builders import camera, model, query
from tests.harness.data import ROOT
from tests.harness.processes import eventually

TRIANGLE = {"name": "a", "points": [[0, 0], [1, 0], [1, 1]]}


def dry_run(site, body):
    return site.run(
        "kubectl",
        "create",
        "--dry-run=server",
        "-o",
        "json",
        "-f",
        "-",
        stdin=json.dumps(body),
        check=False,
    )


def parse(body):
    return next(kind for kind in KINDS if kind.__name__ == body["kind"]).model_validate(body)


@pytest.mark.parametrize(
    "body",
    [
        camera("a", zones=[TRIANGLE]),
        camera("a", "rtsp://cam:554/a@b", fps=12.5),
        query("a"),
        query("a", rule={"type": "Dwells", "seconds": 1.5}, rate={"maxFps": 1}),
        model("a"),
    ],
)
def test_both_fill_in_the_same_defaults(installed, body):
    stored = json.loads(dry_run(installed, body).stdout)
    assert stored["spec"] == parse(body).spec.to_json()


@pytest.mark.parametrize(
    ("body", "says"),
    [
        (camera("a", "rtsp://me:pw@cam/a"), "put them in a Secret"),
        (camera("a", "rtsp://me:p/w@cam/a"), "put them in a Secret"),
        (camera("a", clips={"url": "rtsp://me:12/w@cam/a"}), "put them in a Secret"),
        (
            camera("a", zones=[TRIANGLE | {"points": [[0, 0], [640, 0], [1, 1]]}]),
            "less than or equal to 1",
        ),
        (camera("a", zones=[TRIANGLE, TRIANGLE]), "Duplicate"),
        (
            camera("a", lines=[{"name": "a", "points": [[0.5, 1], [0.5, 1]]}]),
            "two different points",
        ),
        (camera("a", gstreamerDecoder="avdec_h264 ! filesink"), "should match"),
        (query("a", rule={"type": "Crosses"}), "line is required"),
        (query("a", rule={"seconds": 3}), "seconds applies only to"),
        (query("a", rate={"minFps": 6}), "minFps must not exceed maxFps"),
        (
            query("a", cameraSelector={"matchExpressions": [{"key": "a", "operator": "In"}]}),
            "need values",
        ),
        (query("a", minscore=1), "minscore"),
        (model("a", demand=[{"deviceClass": "cpu", "perStream": 0.1}] * 2), "device class twice"),
    ],
)
def test_both_refuse_the_same_mistakes(installed, body, says):
    assert says in dry_run(installed, body).stderr
    with pytest.raises(ValidationError, match=says):
        parse(body)


@pytest.mark.parametrize(
    "body",
    [
        camera("a", "/etc/passwd"),
        camera("a", "file:///a.mp4"),
        camera("a", "concat:a|b"),
        model("a", "/a.onnx"),
    ],
)
def test_a_cluster_takes_no_local_file(installed, body):
    assert "must start with" in dry_run(installed, body).stderr


def test_the_examples_are_valid(installed):
    assert "created" in installed.kubectl("create", "--dry-run=server", "-f", ROOT / "examples")


@pytest.mark.parametrize("url", ["rtsp://me:p/hunter2@cam/a", " rtsp://me:hunter2@cam/a"])
def test_a_refusal_does_not_quote_the_password(installed, url):
    for body in camera("a", url), camera("a", clips={"url": url}):
        refusal = dry_run(installed, body).stderr
        assert "is invalid" in refusal and "hunter2" not in refusal


@pytest.mark.parametrize(("body", "place", "says"), CANNOT_WORK)
def test_a_cluster_refuses_what_cannot_work(installed, body, place, says):
    assert says in dry_run(installed, body).stderr


def test_a_cluster_takes_its_near_neighbours_and_the_largest_shapes(installed):
    ring = [[0.5 + math.cos(n / 11) / 2, 0.5 + math.sin(n / 11) / 2] for n in range(64)]
    rings = [{"name": f"r{n}", "points": ring} for n in range(32)]
    items = [*CAN_WORK, camera("a", zones=rings, masks=rings)]
    assert dry_run(installed, {"apiVersion": "v1", "kind": "List", "items": items}).stderr == ""


def test_a_flaw_from_an_earlier_version_bars_edits_that_keep_it_but_not_status(site):
    crd = definition(VideoQuery)
    earlier = copy.deepcopy(crd)
    del earlier["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["x-kubernetes-validations"]
    flawed = query("empty", rule={"type": "CountBelow", "count": 0})

    def install(version):
        change = json.dumps({"spec": version["spec"]})
        site.kubectl("patch", "crd", crd["metadata"]["name"], "--type=merge", "-p", change)

    def edit(spec, *options):
        change = json.dumps({"spec": spec})
        command = "patch", "vq", "empty", "--type=merge", "-p", change, *options
        return site.run("kubectl", *command, check=False).stderr

    try:
        install(earlier)
        eventually(lambda: site.apply(flawed, check=False).returncode == 0)
    finally:
        install(crd)
    eventually(lambda: "count of 1" in edit({"priority": 5}, "--dry-run=server"))
    site.kubectl("label", "vq", "empty", "a=b")
    site.apply(camera("a"))
    eventually(lambda: site.get("vq", "empty")["status"]["cameras"] == 1)
    assert edit({"rule": {"count": 1}}) == ""
