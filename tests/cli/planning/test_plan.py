import json
import re

import pytest
from ruamel.yaml import YAML

from gecko_cli.planning.plan import nodes_for
from gecko_core.api.manifests import Manifests
from gecko_core.errors import InvalidInputError
from tests.harness.builders import camera, query
from tests.harness.cluster.site import node
from tests.harness.data import ROOT


def write_site(folder, cameras, *others):
    bodies = [*(camera(f"c{index}") for index in range(cameras)), query("people"), *others]
    (folder / "site.yaml").write_text("\n---\n".join(map(json.dumps, bodies)))


def test_plan_says_where_cameras_fit(gecko, tmp_path):
    write_site(tmp_path, 14, node("mine", "orin"))
    answer = json.loads(gecko("plan", "-f", "site.yaml", "--nodes", "tx2=2", "--json").stdout)
    assert sorted(len(each["cameras"].get("yolox-nano", [])) for each in answer["nodes"]) == [
        2,
        3,
        9,
    ]
    assert answer["waiting"] == []


def test_plan_says_what_would_wait_and_why(gecko, tmp_path):
    write_site(tmp_path, 5, query("typo", ["persn"]))
    text = gecko("plan", "-f", "site.yaml", "--nodes", "tx2", status=1).stdout
    assert "NoCapacity: every eligible node is at its limit of streams" in text
    assert "UnknownLabel" in text
    assert "4 streams fit on 1 of 1 nodes" in text


def test_a_profile_is_values_that_plan_accepts(gecko, walk, tmp_path):
    values = gecko("profile", walk, "--name", "box").stdout
    # A busy machine decodes less than `plan` takes a camera to need.
    roomy, changes = re.subn(r"(maxDecodeMpxPerSecond: \d+)", r"\g<1>0", values)
    assert changes == 1
    (tmp_path / "values.yaml").write_text(roomy)
    limit = YAML(typ="safe").load(values)["deviceClasses"]["box"]["maxStreams"]
    planned = gecko(
        "plan", "-f", ROOT / "examples/people.yaml", "--nodes", "box", "--values", "values.yaml"
    )
    assert f"box-1 (box): 1 of {limit} streams" in planned.stdout


@pytest.mark.parametrize(
    "fields",
    [{"spec": {"taints": [{"key": "a"}]}}, {"status": "Ready"}, {"status": {"conditions": [1]}}],
)
def test_a_mistyped_node_is_named(fields):
    with pytest.raises(InvalidInputError, match="Node mine: "):
        nodes_for(Manifests(nodes={"mine": node("mine", "orin") | fields}), [], {})
