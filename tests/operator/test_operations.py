"""The doctor, alerts and the dashboard, against a real API server and real metrics."""

import json
import os
import re
import sys
from datetime import datetime, timedelta, timezone
from pathlib import Path

import httpx
import pytest
from ruamel.yaml import YAML

from tests.harness.builders import camera, query
from tests.harness.data import ROOT, tool
from tests.harness.processes import Process, eventually, free_port

FILES = ROOT / "charts/gecko/files"


def doctor(site):
    path = f"{Path(tool('kubectl')).parent}:{os.environ['PATH']}"
    said = site.run("env", f"PATH={path}", sys.executable, "-m", "gecko_cli", "doctor", check=False)
    assert said.returncode == 1 and not said.stderr  # no pod of the chart's runs here
    return {line[6:19].strip(): (line[:4].strip(), line[19:]) for line in said.stdout.splitlines()}


def lease(node, ahead_s):
    renewed = datetime.now(timezone.utc) + timedelta(seconds=ahead_s)
    return {
        "apiVersion": "coordination.k8s.io/v1",
        "kind": "Lease",
        "metadata": {"name": node},
        "spec": {"renewTime": f"{renewed:%Y-%m-%dT%H:%M:%S.%f}Z"},
    }


def test_the_doctor_names_each_fault_and_passes_what_is_sound(site):
    found = doctor(site)
    assert [name for name, (mark, _) in found.items() if mark != "ok"] == ["Parts", "Nodes"]
    assert "kubectl label node" in found["Nodes"][1] and "has no pod" in found["Parts"][1]

    site.add_node("a", "orin")
    site.apply(lease("a", -600), namespace="kube-node-lease")
    found = doctor(site)
    assert found["Nodes"] == ("ok", "1 orin")
    assert found["GPU runtime"][0] == "FAIL" and "RuntimeClass nvidia" in found["GPU runtime"][1]
    assert re.fullmatch(r"a is 6\d\d s behind the API server", found["Clocks"][1])


@pytest.fixture
def prometheus(tmp_path):
    """With the chart's alert rules. It starts only if they are valid."""
    (tmp_path / "prometheus.yml").write_text(
        json.dumps({"rule_files": [str(FILES / "alerts.yaml")]})
    )
    port = free_port()
    command = [tool("prometheus"), f"--web.listen-address=127.0.0.1:{port}"]
    process = Process(command, tmp_path / "log", cwd=tmp_path)
    yield lambda expr: httpx.get(f"http://127.0.0.1:{port}/api/v1/query", params={"query": expr})
    process.kill()


def test_alerts_and_the_dashboard_are_promql_on_metrics_that_exist(site, cameras, walk, prometheus):
    (group,) = YAML(typ="safe").load(FILES / "alerts.yaml")["groups"]
    panels = YAML(typ="safe").load(FILES / "dashboard.yaml")["panels"]
    queries = [each["expr"] for panel in panels for each in panel["targets"]]
    queries += [rule["expr"] for rule in group["rules"]]
    site.add_node("a")
    site.apply(camera("gate", cameras.play(walk)), query("people"))
    site.reaches("Streaming", "people")
    eventually(lambda: prometheus("1").is_success)
    assert [each for each in [*queries, "rate(a)"] if prometheus(each).is_error] == ["rate(a)"]

    ports = site.sync_port, site.kubelet.ports[site.binding("gate")["owner"]["pod"]]
    served = "".join(httpx.get(f"http://127.0.0.1:{port}/metrics").text for port in ports)
    used = set(re.findall(r"gecko_\w+", " ".join(queries)))
    assert len(used) > 15 and used <= set(re.findall(r"gecko_\w+", served))

    manual = (ROOT / "docs/operations.md").read_text()
    families = re.findall(r"# TYPE (gecko_\w+)(?<!_created) ", served)
    stems = {re.sub(r"^gecko_(query|stream|node)_", "", name) for name in families}
    assert [stem for stem in stems if f"`{stem}`" not in manual] == []
