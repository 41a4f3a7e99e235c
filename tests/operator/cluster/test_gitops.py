import json
import subprocess

from ruamel.yaml import YAML

from tests.harness.builders import camera, query
from tests.harness.data import ROOT, tool
from tests.harness.processes import eventually

GITOPS = ROOT / "examples/gitops"


def as_lua(value):
    if isinstance(value, dict):
        return (
            "{"
            + ",".join(f"[{json.dumps(key)}]={as_lua(each)}" for key, each in value.items())
            + "}"
        )
    return (
        "{" + ",".join(map(as_lua, value)) + "}" if isinstance(value, list) else json.dumps(value)
    )


def health(resource):
    """As Argo CD runs it: in Lua 5.1, with no libraries but the base one."""
    script = YAML(typ="safe").load(GITOPS / "argocd/health.yaml")["data"][
        f"resource.customizations.health.gecko.video_{resource['kind']}"
    ]
    program = (
        f"obj = {as_lua(resource)}\nlocal write = io.write\nstring, table, os, io = nil\n"
        f"write((function() {script} end)().status)"
    )
    return subprocess.run(
        [tool("lua5.1"), "-"], input=program, capture_output=True, text=True, check=True
    ).stdout


def test_argo_cds_health_checks_read_real_statuses(site, cameras, walk):
    site.add_node("a")
    unseen = json.loads(
        site.kubectl("create", "-f", "-", "-o", "json", stdin=json.dumps(query("people")))
    )
    site.apply(
        camera("gate", cameras.play(walk)), query("typo", ["persn"]), query("paused", suspend=True)
    )
    starting = eventually(
        lambda: (found := site.get("vq", "people"))["status"].get("cameras") and found
    )
    site.reaches("Streaming", "people")
    assert [health(each) for each in (unseen, starting)] == ["Progressing"] * 2
    assert {each["metadata"]["name"]: health(each) for each in site.get("gecko")} == {
        **dict.fromkeys(("gate", "gate-0", "people", "yolox-nano"), "Healthy"),
        "typo": "Degraded",
        "paused": "Suspended",
    }


def test_applying_the_sites_twice_changes_nothing_and_the_operator_owns_only_status(site):
    def apply_and_read():
        for name in ("harbour", "airport"):
            site.kubectl("apply", "--server-side", "-k", GITOPS / "sites" / name)
        return site.get("cameras,videoqueries", "-A", "--show-managed-fields")

    try:
        eventually(lambda: all(each["status"].get("conditions") for each in apply_and_read()))
        first, second = apply_and_read(), apply_and_read()
    finally:
        site.kubectl("delete", "cameras,videoqueries", "--all", "-A")
    assert first == second and len(first) == 4
    owned = {
        part
        for each in first
        for entry in each["metadata"]["managedFields"]
        if entry["manager"] == "gecko"
        for part in entry["fieldsV1"]
    }
    assert owned == {"f:status"}
