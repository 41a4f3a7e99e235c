"""The images, built by the lab on its Debian base. Each is built once in a run."""

import os
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from tests.harness.data import ROOT, tool

LAB = ROOT / "tests/lab/lab"
FOLDERS = {"operator": "operator", "console": "console", "edge": "edge_images"}
SEAWEEDFS = "docker.io/chrislusf/seaweedfs:4.18"


def lab(*arguments):
    subprocess.run([LAB, *arguments], cwd=ROOT, check=True, stdout=subprocess.DEVNULL)


@cache
def prepare():
    lab("install")
    lab("base")


@cache
def build(tag, dockerfile, *options, context=ROOT):
    prepare()
    base = "--build-arg=BASE=localhost/base:1"
    lab("build", tag, context, f"--file={context / dockerfile}", base, *options)
    return tag


def small(version="0.1.0", context=ROOT):
    """By part. The label makes each version an image of its own."""
    return {
        part: build(
            f"localhost/gecko-{part}:{version}",
            f"{folder}/Dockerfile",
            f"--label=version={version}",
            context=context,
        )
        for part, folder in FOLDERS.items()
    }


def functions():
    return build("dev.local/gecko-functions:0.1.0", "functions/Dockerfile")


@cache
def seaweedfs():
    """conda-forge's binary under the name that the chart asks for, as the lab pulls nothing."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(tool("weed"), folder)
        Path(folder, "Dockerfile").write_text("ARG BASE\nFROM $BASE\nCOPY weed /usr/bin/\n")
        return build(SEAWEEDFS, "Dockerfile", context=Path(folder))


def as_values(tags):
    return {"images": tags | {"edge": {"cpu": tags["edge"]}}}


def tar_of(tag):
    home = os.environ.get("LAB_HOME") or Path(tempfile.gettempdir(), "gecko-lab")
    return Path(home, "images", tag.replace("/", "+").replace(":", "=") + ".tar")
