import pytest

from gecko_core import urls
from gecko_core.api import KINDS
from gecko_core.api.crds import definition, generated_files
from gecko_core.api.manifests import MAX_FILE_BYTES, load_manifests
from gecko_core.drivers.nodes import node_of
from gecko_core.errors import InvalidInputError
from gecko_core.vision.labels import COCO_CLASSES, resolve_labels
from tests.harness.data import ROOT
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


@pytest.mark.parametrize(
    ("word", "classes"),
    [
        ("Person", {"person"}),
        (" people", {"person"}),
        ("luggage", {"backpack", "handbag", "suitcase"}),
        ("buses", {"bus"}),
        ("Cell_Phones", {"cell phone"}),
    ],
)
def test_case_plurals_and_aliases_work(word, classes):
    assert resolve_labels([word], COCO_CLASSES) == classes


@pytest.mark.parametrize(
    ("typed", "url", "credentials"),
    [
        ("rtsp://cam:554/a?token=x", "rtsp://cam:554/a?token=x", None),
        ("rtsp://me:p@ss:w/rd@cam:554/a", "rtsp://cam:554/a", ("me", "p@ss:w/rd")),
        ("rtsp://me:a#b?c@cam:554", "rtsp://cam:554", ("me", "a#b?c")),
        ("rtsp://me:100%2540@cam:554/a", "rtsp://cam:554/a", ("me", "100%40")),
        ("rtsp://cam:554/a@b", "rtsp://cam:554/a@b", None),
    ],
)
def test_credentials_are_taken_out_of_a_typed_url_and_never_shown(typed, url, credentials):
    assert urls.split_credentials(typed) == (url, credentials)
    assert urls.printable(typed) == "rtsp://cam:554"


def test_a_taint_closes_a_node_unless_it_is_tolerated():
    body = {
        "metadata": {"name": "a"},
        "spec": {
            "taints": [
                {"key": "gpu", "value": "yes", "effect": "NoSchedule"},
                {"key": "x", "effect": "PreferNoSchedule"},
            ]
        },
        "status": {"allocatable": {"memory": "8388608Ki"}},
    }
    assert (node_of(body).closed, node_of(body).memory_mib) == ("tainted", 8192)
    assert node_of(body, [{"key": "gpu", "value": "no"}]).closed == "tainted"
    assert node_of(body, [{"key": "gpu", "operator": "Exists"}]).closed is None


def test_generated_crds_are_fresh():
    assert [
        path for path, text in generated_files().items() if (ROOT / path).read_text() != text
    ] == [], "run `make generate`"


@pytest.mark.parametrize("kind", KINDS)
def test_every_field_is_described(kind):
    def undescribed(schema, path):
        for name, field in schema.get("items", schema).get("properties", {}).items():
            yield from [] if field.get("description") else [f"{path}.{name}"]
            yield from undescribed(field, f"{path}.{name}")

    # The API server allows no description on metadata.
    assert list(
        undescribed(definition(kind)["spec"]["versions"][0]["schema"]["openAPIV3Schema"], "")
    ) == [".metadata"]
