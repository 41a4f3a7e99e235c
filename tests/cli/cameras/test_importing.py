import pytest
from click.testing import CliRunner
from ruamel.yaml import YAML

from gecko_cli.__main__ import gecko as command
from gecko_core.errors import InvalidInputError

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
