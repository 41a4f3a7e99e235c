import json

import pytest
import yaml

from gecko_core.api.manifests import MAX_FILE_BYTES, load_manifests
from gecko_core.errors import InvalidInputError
from tests.harness.worlds import key

CLEAN = """\
apiVersion: gecko.video/v1alpha1
kind: Camera
metadata: {name: gate-3, labels: {area: terminal-1}}
spec:
  url: rtsp://gate-3.example/stream
---
apiVersion: gecko.video/v1alpha1
kind: VideoQuery
metadata: {name: people}
spec:
  objects: [person]
  cameraSelector: {matchLabels: {area: terminal-1}}
  schedule: {windows: [{start: "22:00", end: "06:00"}]}
"""


@pytest.fixture
def load(tmp_path):
    def load(content):
        (tmp_path / "a.yaml").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        return load_manifests([tmp_path])

    return load


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        f"---\n# a comment\n---\n{CLEAN}---\n",
        CLEAN.replace('"', ""),
        CLEAN + "---\napiVersion: v1\nkind: Namespace\nmetadata: {name: site}\n",
        CLEAN.replace(
            "{name: people}", "{name: people, annotations: {a: b}, creationTimestamp: null}"
        ),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(load, content):
    assert load(content) == load(CLEAN)


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        (
            "objects:",
            "objcts:",
            "VideoQuery people: spec.objcts: unknown field; did you mean 'objects'?",
        ),
        ("labels: {area", "lables: {area", "did you mean 'labels'"),
        ("cameraSelector", "camera_selector", "did you mean 'cameraSelector'"),
        ("kind: Camera", "kind: Camra", "unknown kind 'Camra'"),
        ("v1alpha1", "v1", "apiVersion"),
        ("  url", "\turl", "line 5"),
        ("rtsp://", "rtsp://admin:hunter2@", "put them in a Secret"),
        ("  url:", "  url: hunter2\n  url:", "duplicate key"),
        ("[person]", "[person]\n  rule: {type: Dwells}", "seconds is required for Dwells"),
        (CLEAN, CLEAN + "---\n" + CLEAN, "defined twice"),
        (CLEAN, "just words", "apiVersion and a kind"),
        (CLEAN, "{apiVersion: v1, kind: List, items: 3}", "items: must be a list"),
        (CLEAN, "{apiVersion: v1, kind: [List]}", "apiVersion and a kind"),
        ("rtsp://gate-3.example/stream", "rtsp://", "spec.url: a URL needs a host"),
        ("objects:", "sinkz:\n  objects:", "did you mean 'sinks'"),
        ("matchLabels: {area: terminal-1}", "matchLabels: {area: }", "area: has no value"),
        ("name: gate-3", "name: Gate 3", "a name must be of a-z"),
        (
            CLEAN,
            "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData:\n  password: #hunter2",
            "starts with # in quotes",
        ),
        pytest.param(CLEAN, "#" * (MAX_FILE_BYTES + 1), "limit of 8 MiB", id="huge"),
    ],
)
def test_a_mistake_is_named_in_one_line_with_no_secret(load, old, new, says):
    with pytest.raises(InvalidInputError, match=r"a\.yaml") as raised:
        load(CLEAN.replace(old, new))
    assert says in str(raised.value)
    assert "\n" not in str(raised.value)
    assert "hunter2" not in str(raised.value)


def test_secrets_are_read_without_the_newline_that_echo_leaves(load):
    secret = (
        "apiVersion: v1\nkind: Secret\nmetadata: {name: pw}\ndata: "
        "{password: cHcK}\nstringData: {username: me}"
    )
    assert load(secret).secrets[key("pw")].model_dump(exclude_defaults=True) == {
        "username": "me",
        "password": "pw",
    }


@pytest.mark.parametrize("field", ["sinks:", "rule:", "rule: {zone: }", "rate: ~", "clips: null"])
def test_a_field_with_no_value_counts_as_left_out(load, field):
    assert load(f"{CLEAN}  {field}\n") == load(CLEAN)


def test_what_only_a_cluster_refuses_still_runs(load):
    text = CLEAN.replace("terminal-1", "Terminal 1, covered: yes, since: 2026-01-31")
    manifests = load(text + '  rule: {type: Dwells, seconds: "60"}\n  clips: no\n')
    labels = {"area": "Terminal 1", "covered": "yes", "since": "2026-01-31"}
    assert manifests.cameras[key("gate-3")].metadata.labels == labels
    spec = manifests.queries[key("people")].spec
    assert (spec.rule.seconds, spec.clips) == (60, False)


def test_lists_are_read_as_their_items(load):
    camera, query = yaml.safe_load_all(CLEAN)
    inner = {"apiVersion": camera["apiVersion"], "kind": "CameraList", "items": [camera]}
    outer = {"apiVersion": "v1", "kind": "List", "items": [inner, query]}
    assert load(json.dumps(outer)) == load(CLEAN)


def test_a_secret_may_hold_bytes_under_other_keys(load):
    secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\ndata: {token: YQ==, p12: /w==}"
    assert load(secret).secrets[key("a")].token == "a"


def test_a_kustomization_that_only_lists_its_folder_changes_nothing(load, tmp_path):
    clean = load(CLEAN)
    (tmp_path / "kustomization.yaml").write_text("resources: [./a.yaml]")
    assert load(CLEAN) == clean


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("kustomization.yaml", "resources: [../base, a.yaml]"),
        ("kustomization.yml", "resources: [a.yaml]\npatches: [{path: a.yaml}]"),
        ("Kustomization", "resources: []"),
        ("b.yaml", "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization"),
    ],
)
def test_any_other_kustomization_must_be_built_first(load, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(InvalidInputError, match=f"`kubectl kustomize {tmp_path}`"):
        load(CLEAN)
