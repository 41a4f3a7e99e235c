import subprocess
import sys

import pytest

from tests.e2e import images
from tests.harness.builders import camera, query
from tests.harness.data import ROOT
from tests.harness.processes import eventually

pytestmark = pytest.mark.e2e

OTHER_IMAGES = {
    "cuda": ("edge_images/Dockerfile", "--build-arg=EXTRA=edge-cuda"),
    "jetson": (
        "edge_images/Dockerfile.jetson",
        "--build-arg=ONNXRUNTIME_WHEEL=onnxruntime",
        "--build-arg=PROVIDERS=cpu",
    ),
}


@pytest.mark.parametrize(
    ("extra", "python"),
    [
        ("engine", "3.10"),
        *((each, "3.11") for each in ("operator", "console", "edge", "edge-cuda", "functions")),
    ],
)
def test_every_dependency_has_an_arm64_wheel(extra, python):
    """JetPack 6 has glibc 2.35, and Debian 12 a later one."""
    flags = f"--extra={extra}", f"--python-version={python}", "--only-binary=:all:"
    command = "uv", "pip", "compile", "--python-platform=aarch64-manylinux_2_35", *flags
    pins = [] if extra == "engine" else ["--constraint=constraints.txt"]
    resolved = subprocess.run(
        [sys.executable, "-m", *command, *pins, "pyproject.toml"],
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert "pydantic-core==" in resolved.stdout, resolved.stderr


def test_the_operator_and_the_cpu_edge_image_are_small(lab):
    sizes_mb = {
        part: len(subprocess.check_output(["gzip", "-c", images.tar_of(tag)])) / 1e6
        for part, tag in images.small().items()
    }
    print("\ncompressed, MB:", sizes_mb)
    assert sizes_mb["operator"] < 150 and sizes_mb["edge"] < 400


@pytest.mark.parametrize("name", OTHER_IMAGES)
def test_a_gpus_image_reports_that_there_is_no_gpu_and_uses_the_cpu_by_choice(lab, name):
    tag = images.build(f"localhost/gecko-edge-{name}:0.1.0", *OTHER_IMAGES[name])
    lab.lab("load", tag, "n2")
    lab.lab("remove", tag)  # it takes gigabytes, and no other test needs it
    trial = {"maxStreams": 1, "image": name}
    lab.upgrade({"deviceClasses": {"trial": trial | {"provider": "auto"}}})
    lab.label(n2="trial")
    decoder = {"gstreamerDecoder": "openh264dec"} if name == "jetson" else {}
    lab.apply(camera(name, lab.url("parade"), **decoder), query("people"))
    reason = '--for=jsonpath={.status.conditions[?(@.type=="Ready")].reason}=GpuUnavailable'
    lab.kubectl("wait", reason, "videoquery/people", "--timeout=180s")
    lab.upgrade({"deviceClasses": {"trial": trial | {"provider": "cpu"}}})
    lab.kubectl("wait", "--for=condition=Ready", "videoquery/people", "--timeout=180s")
    assert {pod["spec"]["containers"][0]["image"] for pod in lab.model_pods()} == {tag}
    assert eventually(lambda: lab.events(f"--camera={name}"), 60, 1)[0].data.label == "person"
