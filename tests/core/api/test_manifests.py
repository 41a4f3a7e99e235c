import pytest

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
