import pytest
from click.testing import CliRunner

from gecko_cli.__main__ import gecko as command
from tests.harness import data
from tests.harness.builders import camera, query, write_manifests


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
