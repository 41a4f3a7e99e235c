import pytest
from click.testing import CliRunner

from gecko_cli.__main__ import gecko as command
from tests.harness import data
from tests.harness.builders import camera, query, write_manifests
from tests.harness.cluster.kubectl import Kubectl


@pytest.mark.parametrize(
    ("bodies", "status", "says"),
    [
        ([camera("a"), query("q", ["persn"])], 2, "nearest is 'person'"),
        ([camera("a"), query("q", rule={"zone": "door"})], 2, "no zone 'door'"),
        ([camera("a", "a.mp4")], 2, "must start with rtsp://"),
        ([query("q")], 0, "warning: VideoQuery default/q: cameraSelector matches no Camera"),
        (
            [
                camera("a"),
                query(
                    "q",
                    sinks=[
                        {"name": "a", "webhook": {"url": "http://a/"}, "secretRef": {"name": "s"}}
                    ],
                ),
            ],
            0,
            "Secret s does not",
        ),
    ],
)
def test_validate_tells_errors_from_warnings(tmp_path, bodies, status, says):
    result = CliRunner().invoke(
        command,
        ["validate", "-f", write_manifests(tmp_path / "a.yaml", *bodies)],
        standalone_mode=False,
    )
    assert (result.return_value, says in result.stderr) == (status, True)


def test_the_examples_validate(gecko):
    gecko("validate", "-f", data.ROOT / "examples")


def validate(*arguments, stdin=None):
    result = CliRunner().invoke(
        command, ["validate", *map(str, arguments)], stdin, standalone_mode=False
    )
    return result.return_value, result.output


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("terminal-1", "Terminal 1", "metadata.labels.area: a value must be up to 63 of A-Z"),
        ("terminal-1", "entrée", "metadata.labels.area: a value must be"),
        ("terminal-1", "yes", "kubectl reads it as true; put it in quotes"),
        ("{area", "{my area", "the key 'my area' must be"),
        ("[person]", '[person]\n  minScore: "0.5"', "minScore: must be a number, with no quotes"),
        ("# An", "{apiVersion: v1, kind: Secrets}\n---\n# An", "there is no kind 'Secrets'"),
    ],
)
def test_what_a_cluster_would_refuse_is_an_error_unless_it_is_for_gecko_run(old, new, says):
    text = (data.ROOT / "examples/people.yaml").read_text().replace(old, new)
    status, output = validate("-f", "-", stdin=text.encode())
    assert status == 2 and says in output
    assert validate("--local", "--strict", "-f", "-", stdin=text.encode())[0] == 0


def test_a_selectors_label_with_no_value_is_a_warning():
    text = (data.ROOT / "examples/people.yaml").read_text().replace("terminal-1", "")
    status, output = validate("-f", "-", stdin=text.encode())
    assert status == 0 and "matchLabels.area: has no value" in output


def test_an_overlay_is_valid_only_once_it_is_built(gecko):
    harbour = data.ROOT / "examples/gitops/sites/harbour"
    assert "kubectl kustomize" in gecko("validate", "-f", harbour, status=2).stderr
    built = Kubectl().kubectl("kustomize", harbour)
    assert "VideoQueries: 1" in validate("--strict", "-f", "-", stdin=built.encode())[1]
