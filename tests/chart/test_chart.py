import json
import re
import subprocess

import pytest
from ruamel.yaml import YAML

from gecko_core.manifests import validate
from gecko_operator.settings import Settings
from scripts import chart_reference
from tests.harness.data import ROOT, tool

EVERYTHING = {
    "zoo": {"uri": "s3://gecko/zoo"},
    "ingress": {"host": "gecko.example", "tlsSecret": "tls"},
    "monitoring": {"serviceMonitor": True, "alerts": True},
    "console": {"databaseSecret": "db", "mediaUri": "s3://gecko/media"},
}


def render(values, *options):
    command = [
        tool("helm"),
        "template",
        "gecko",
        ROOT / "charts/gecko",
        "-n",
        "gecko",
        "-f",
        "-",
        *options,
    ]
    return subprocess.run(
        command, input=json.dumps(values), capture_output=True, text=True, check=False
    )


def objects(values, *options):
    documents = YAML(typ="safe").load_all(render(values, *options).stdout)
    return {(each["kind"], each["metadata"]["name"]): each for each in documents if each}


def test_the_schema_and_the_reference_are_fresh():
    for path, content in chart_reference.generated_files(
        (ROOT / chart_reference.VALUES).read_text()
    ).items():
        assert (ROOT / path).read_text() == content, "run `make generate`"


@pytest.mark.parametrize(
    ("values", "says"),
    [
        ({"console": {"retension": {}}}, "retension"),
        ({"functions": {"knative": "yes"}}, "knative"),
        (
            {"zoo": {"uri": "s3://a"}, "functions": {"select": {"url": "http://a"}}},
            "must start with https://",
        ),
    ],
)
def test_a_wrong_value_is_refused_by_name(values, says):
    assert says in render(values).stderr


def test_rendering_twice_gives_the_same_and_links_lead_through_the_ingress():
    assert render(EVERYTHING).stdout == render(EVERYTHING).stdout
    (console,) = objects(EVERYTHING)["Deployment", "gecko-console"]["spec"]["template"]["spec"][
        "containers"
    ]
    assert "--url=https://gecko.example" in console["args"]


@pytest.mark.parametrize(
    ("options", "select", "kinds", "endpoint"),
    [
        ((), {}, {"Deployment", "Service"}, {"url": "http://gecko-select.gecko.svc:8080"}),
        (
            ("--api-versions=serving.knative.dev/v1",),
            {},
            {"Service"},
            {"knativeService": "gecko-select"},
        ),
        ((), {"url": "https://cloud.example"}, set(), {"url": "https://cloud.example"}),
    ],
)
def test_a_function_is_a_deployment_a_knative_service_or_elsewhere(
    options, select, kinds, endpoint
):
    rendered = objects(EVERYTHING | {"functions": {"select": select}}, *options)
    settings = validate(
        Settings,
        YAML(typ="safe").load(rendered["ConfigMap", "gecko-operator"]["data"]["settings.yaml"]),
        "",
    )
    assert {kind for kind, name in rendered if name == "gecko-select"} == kinds
    assert settings.learning.functions["select"].to_json() == endpoint


def test_alerts_name_only_metrics_that_the_manual_lists():
    manual = (ROOT / "docs/resources.md").read_text()
    (group,) = objects(EVERYTHING)["PrometheusRule", "gecko"]["spec"]["groups"]
    names = {name for rule in group["rules"] for name in re.findall(r"gecko_\w+", rule["expr"])}
    stems = {re.sub(r"^gecko_(query|stream)_|_count$", "", name) for name in names}
    assert stems and [stem for stem in stems if f"`{stem}`" not in manual] == []
