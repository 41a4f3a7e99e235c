import csv
import io
import json

import pytest
from click.testing import CliRunner
from ruamel.yaml import YAML

from gecko_cli.__main__ import gecko as command
from gecko_core.errors import InvalidInputError
from tests.harness import data
from tests.harness.builders import camera, query, secret, write_manifests
from tests.harness.servers.cameras import PASSWORDS

CLEAN = 'name,url,username,password,area\nGate 3,rtsp://10.0.0.3/a,admin,"p,w: 0123",Terminal 1\nyard,rtsp://me:p%40w@10.0.0.4/b,,,no\n'


def imported(tmp_path, content, *options):
    (tmp_path / "list.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return CliRunner().invoke(
        command, ["import", str(tmp_path / "list.csv"), *options], catch_exceptions=False
    )


def test_import_splits_passwords_into_secrets(tmp_path, gecko):
    result = imported(tmp_path, CLEAN, "--secrets", tmp_path / "secrets.yaml")
    gate, yard = YAML(typ="safe").load_all(result.stdout)
    assert (gate["metadata"]["name"], gate["metadata"]["labels"]) == (
        "gate-3",
        {"area": "terminal-1"},
    )
    assert (
        yard["spec"] == {"url": "rtsp://10.0.0.4/b", "credentialsSecretRef": {"name": "yard"}}
        and "area: 'no'" in result.stdout
    )
    secrets = YAML(typ="safe").load_all(tmp_path / "secrets.yaml")
    assert [each["stringData"]["password"] for each in secrets] == ["p,w: 0123", "p@w"]
    assert (tmp_path / "secrets.yaml").stat().st_mode & 0o777 == 0o600
    (tmp_path / "cameras.yaml").write_text(result.stdout)
    assert (
        "Cameras: 2"
        in gecko("validate", "--strict", "-f", "cameras.yaml", "-f", "secrets.yaml").stdout
    )


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace('"p;w: 0123"', "p,w: 0123"),
        "sep=;\n" + CLEAN.replace(",", ";").replace("p;w", "p,w"),
        CLEAN.replace(",", "\t").replace("p\tw", "p,w"),
        CLEAN.replace(
            "name,url,username,password,area", " Camera Name , URL,User name,PASSWORD,Area"
        ),
        "Cameras of site 4,,,,\n\n" + CLEAN.replace("\n", "\n,,,,\n\n"),
        CLEAN.replace("\n", ",,\n").replace("rtsp://10.0.0.3", " RTSP://10.0.0.3"),
    ],
)
def test_a_list_as_people_save_it_gives_the_clean_files_result(tmp_path, saved):
    assert imported(tmp_path, saved).stdout == imported(tmp_path, CLEAN).stdout != ""


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (CLEAN.encode("utf-16"), "CSV UTF-8"),
        ("name,address\na,b\n", "a column named url"),
        ("name,url\n", "lists no camera"),
        (CLEAN + "GATE-3,rtsp://b/c\n", "lines 2 and 4 both"),
        (CLEAN + "c,10.0.0.5/a\n", "line 4: the url must start"),
        (CLEAN + "c,rtsp://b/c,me,sec,ret,x\n", "line 4: more cells"),
        (CLEAN + 'c,rtsp://b/c,me,"secret\n', "line 4: a quote"),
        (CLEAN + "c,rtsp://b/c,,secret\n", "no username"),
        pytest.param(CLEAN * 200_000, "larger than the limit", id="huge"),
    ],
)
def test_a_wrong_list_names_its_cause(tmp_path, content, says):
    with pytest.raises(InvalidInputError, match=says) as error:
        imported(tmp_path, content)
    assert "secret" not in str(error.value).replace(str(tmp_path), "")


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


def test_probe_describes_a_camera_or_names_the_cause(gecko, cameras, walk):
    url = cameras.play(walk, cameras.url("locked"))
    report = gecko(
        "probe", url, "--username=first", "--seconds=2.5", GECKO_PASSWORD=PASSWORDS["first"]
    ).stdout
    assert "h264, 512x384" in report and "every 1.0 s" in report
    refusal = gecko("probe", url.replace("://", "://first:hunter2@"), status=1).stderr
    cameras.stop_all()
    assert "Unauthorized" in refusal and "hunter2" not in refusal


def test_a_run_delivers_to_its_sinks_and_events_exports_what_it_stored(
    gecko, walk, receiver, tmp_path
):
    sinks = [{"name": "hook", "webhook": {"url": receiver.url}, "secretRef": {"name": "hook"}}]
    write_manifests(
        tmp_path / "a.yaml",
        camera("gate", walk),
        query("people", sinks=sinks),
        secret("hook", signingKey="k"),
    )
    printed = [
        json.loads(line)
        for line in gecko("run", "-f", "a.yaml", "--json", "--data-dir", "d").stdout.splitlines()
    ]
    assert receiver.events == printed != [] and "webhook-signature" in receiver.requests[0][0]
    rows = list(
        csv.DictReader(
            io.StringIO(
                gecko("events", "--data-dir", "d", "--csv", "--type=appeared", "--since=1h").stdout
            )
        )
    )
    assert [row["id"] for row in rows] == [
        each["id"] for each in printed if each["type"].endswith(".appeared")
    ]
    assert list((tmp_path / "d/clips").rglob(rows[0]["clip"]))


def test_the_shell_completes_commands_and_a_missing_kubeconfig_is_named(gecko):
    assert "_GECKO_COMPLETE" in gecko("completion", "zsh").stdout
    assert (
        gecko(
            _GECKO_COMPLETE="bash_complete", COMP_WORDS="gecko events --fo", COMP_CWORD="2"
        ).stdout
        == "plain,--follow\n"
    )
    assert "kubeconfig" in gecko("status", status=1, KUBECONFIG="/nonexistent").stderr
