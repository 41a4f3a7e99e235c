import os
import re
import subprocess
from pathlib import Path

from ruamel.yaml import YAML

from tests.harness.data import ROOT, tool

WORKFLOW = ROOT / ".github/workflows/release.yml"


def test_the_workflow_passes_actionlint():
    linted = subprocess.run([tool("actionlint"), WORKFLOW], capture_output=True, text=True)
    assert (linted.returncode, linted.stdout) == (0, "")


def test_the_published_chart_names_just_the_images_that_the_workflow_builds(tmp_path):
    env = os.environ | {"PATH": f"{Path(tool('helm')).parent}:{os.environ['PATH']}"}
    package = [ROOT / "scripts/package-chart", "registry.example/owner", "1.2.3", tmp_path]
    subprocess.run(package, env=env, check=True)
    rendered = subprocess.check_output(
        [tool("helm"), "template", tmp_path / "gecko-1.2.3.tgz"], text=True
    )
    matrix = YAML(typ="safe").load(WORKFLOW)["jobs"]["build"]["strategy"]["matrix"]
    built = {*matrix["image"], *(each["image"] for each in matrix["include"])}
    assert set(re.findall(r"registry\.example/owner/gecko-(\S+):1\.2\.3", rendered)) == built
    assert not re.search(r"(localhost|dev\.local)/", rendered)
