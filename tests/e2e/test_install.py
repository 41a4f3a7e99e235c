"""One site's life, from docs/install.md's own commands to a backup in a new cluster."""

import json
import os
import re
import subprocess
import sys
import tarfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from gecko_core.storage.weights import sha256_of
from gecko_functions.upkeep.embedding import STAND_IN
from scripts import bundle
from tests.e2e import images
from tests.e2e.cluster import Lab
from tests.harness import data, parade
from tests.harness.builders import camera
from tests.harness.processes import eventually

pytestmark = [
    pytest.mark.e2e,
    pytest.mark.skipif("GECKO_E2E_CONTEXT" in os.environ, reason="it makes clusters of its own"),
]

RELEASED = "fe3e0b1823093c12336249f8f38c955a978bfb14"
PATH = f"{Path(sys.executable).parent}:{os.environ['PATH']}"


def guide():
    """The commands for where there is internet, and those for the site."""
    text = (data.ROOT / "docs/install.md").read_text()
    section = text.partition("## A site with no internet")[2].partition("\n## ")[0]
    return re.findall(r"```sh\n(.*?)```", section, re.DOTALL)


def shell(commands, folder, prefix=(), **env):
    subprocess.run(
        [*prefix, "bash", "-euxo", "pipefail", "-c", commands],
        cwd=folder,
        env=os.environ | {"PATH": PATH} | env,
        check=True,
    )


def values_of_a_learning_bundle():
    """Its images are loaded by the lab, to spare two copies of the functions'."""
    keys = "operator", "console", "cpu", "seaweedfs", "functions"
    names = {key: bundle.image_name(key, None) for key in keys}
    return bundle.chart_values(names, sha256_of(data.model()))


def start_parade(lab):
    body = camera("parade", lab.url("parade"), {"id": "parade"}, lines=[parade.LINE])
    lab.apply(body, *parade.queries({"id": "parade"}))
    lab.kubectl("wait", "--for=condition=Ready", "videoquery", "--all", "--timeout=180s")
    time.sleep(14)


@contextmanager
def moving_to(lab, tags):
    """Every stream must reach the new image by handover, and every visit be told once."""

    def running():
        return {pod["spec"]["containers"][0]["image"] for pod in lab.model_pods()}

    yield
    eventually(lambda: running() == {tags["edge"]}, 240, 1)
    time.sleep(20)
    events = lab.events("--camera=parade")
    visits = parade.require_every_visit_once(events, time.time() - 15)
    assert time.time() - visits[-1][0].time.timestamp() < 30 and not lab.notices("OwnerLost")
    print(f"\non {tags['edge']}: {len(visits)} visits, each told once")


def members(backup, part):
    with tarfile.open(backup) as tar:
        found = (each for each in tar if each.name.startswith(part))
        return {each.name: hash(tar.extractfile(each).read()) for each in found}


def failed_checks(lab):
    print(report := lab.gecko("doctor", check=False))
    return re.findall(r"FAIL +(\w+)", report)


def ids(lab):
    return {each.id for each in lab.events()}


@pytest.mark.timeout(3600)
def test_a_site_with_no_internet_is_installed_upgraded_reinstalled_and_restored(tmp_path_factory):
    clone, (online, at_site) = tmp_path_factory.mktemp("clone"), guide()
    for name in "charts", "examples":
        (clone / name).symlink_to(data.ROOT / name)
    online = re.sub("curl .*", f"cp {data.model()} .", online)
    shell(re.sub(r"timm/\S+", STAND_IN, online), clone)
    own_export = f"--set=genericModel.sha256={sha256_of(data.model())}"
    # The other test fails in the lab, which enforces no NetworkPolicy.
    at_site = at_site.replace("helm test", "helm test --filter=name=gecko-test")
    (clone / "build/bundle").mkdir(parents=True)
    (clone / "build/bundle/values.yaml").write_text(json.dumps(values_of_a_learning_bundle()))
    first, second = images.small(), images.small("0.1.1")
    chart = data.ROOT / "charts/gecko"

    with Lab(tmp_path_factory.mktemp("first")) as lab:
        lab.load(first["console"], images.seaweedfs(), *second.values())
        lab.load_functions()
        lab.label()
        began_s = time.monotonic()
        shell(at_site, clone, lab.prefix, CAMERA=lab.url("pets09-campus"))
        assert eventually(lab.events, 30, 1)[0].data.label == "person"
        print(f"\nfrom the first command to an event: {time.monotonic() - began_s:.0f} s")
        learners = lab.get("pods", "-ngecko", "-lapp.kubernetes.io/component in (select,retrain)")
        assert [pod["spec"]["nodeName"] for pod in learners] == ["n3", "n3"]
        lab.kubectl("delete", "camera", "gate-3")
        lab.kubectl("delete", "videoquery", "people")
        lab.gecko("zoo", "push", data.model(), "--name=mine")

        start_parade(lab)
        with moving_to(lab, second):
            lab.upgrade(images.as_values(second))
        with moving_to(lab, first):
            lab.run("helm", "rollback", "gecko", "-n", "gecko", "--wait")

        events, values = (
            ids(lab),
            lab.run("helm", "get", "values", "gecko", "-n", "gecko", "-oyaml"),
        )
        lab.gecko("backup", backup := clone / "backup.tgz")
        lab.run("helm", "uninstall", "gecko", "-n", "gecko")
        eventually(lambda: not lab.get("pods", "-n", "gecko"), 120, 1)
        lab.run("helm", "install", "gecko", chart, "-ngecko", "--wait", "-f-", stdin=values.stdout)
        eventually(lambda: ids(lab) > events and lab.model_pods(), 120, 2)
        lab.gecko("backup", again := clone / "again.tgz")
        assert members(again, "zoo/weights").items() >= members(backup, "zoo/weights").items()

    with Lab(tmp_path_factory.mktemp("second")) as lab:
        lab.load(first["console"], images.seaweedfs())
        lab.add_restricted_namespace()
        lab.run(
            "helm",
            "install",
            "gecko",
            chart,
            "-ngecko",
            own_export,
            f"-f{chart}/values-offline.yaml",
            "--wait",  # though the functions' image was left out
        )
        eventually(lambda: "ErrImageNeverPull" in lab.kubectl("get", "pods", "-ngecko"), 150, 2)
        assert failed_checks(lab) == ["Functions"]
        print(lab.gecko("restore", backup))
        assert ids(lab) >= events
        lab.gecko("backup", again)
        for part in "zoo/", "media/", "events/":
            assert members(again, part) == members(backup, part) != {}
        start_parade(lab)  # on the restored zoo's weights


def test_the_last_release_is_upgraded_under_a_live_camera_and_keeps_its_zoo(tmp_path):
    """Its pods take their model from the bundled zoo. The functions' image is left out."""
    (source := tmp_path / "source").mkdir()
    shell(f"git archive {RELEASED} | tar -xC {source}", data.ROOT)
    shell("sed -i 's/av>=17.1/&,<19/' pyproject.toml", source)  # it came out before PyAV 19
    old, new = images.small("released", source), images.small()
    with Lab(tmp_path) as lab:
        lab.load(*old.values(), images.seaweedfs())
        lab.add_restricted_namespace()
        model = {"genericModel": {"uri": "", "sha256": sha256_of(data.model())}}
        values = lab.values | images.as_values(old) | model
        lab.helm("install", values, chart=source / "charts/gecko")
        for part in "operator", "console", "seaweedfs":
            lab.kubectl("rollout", "status", "-ngecko", f"deploy/gecko-{part}", "--timeout=5m")
        packages = ":".join(str(package.parent) for package in source.glob("*/gecko_*"))
        push = f"python -m gecko_cli zoo push {data.model()} --name=mine"
        shell(push, source, lab.prefix, PYTHONPATH=packages)
        start_parade(lab)
        before = ids(lab)
        with moving_to(lab, new):
            lab.upgrade(images.as_values(new))
        assert ids(lab) > before != set()
        lab.gecko("backup", backup := tmp_path / "backup.tgz")
        kept = " ".join(members(backup, "zoo/"))
        assert "mine" in kept and sha256_of(data.model()) in kept
        assert failed_checks(lab) == ["Functions"]
