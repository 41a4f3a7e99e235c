"""`make demo`: finds the people in real footage, prints the events, and writes build/demo.mp4."""

import os
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import av
import httpx

from gecko_cli.local.models import ModelChoice
from gecko_core.errors import WeightsUnavailableError
from gecko_core.storage.weights import GENERIC_WEIGHTS

BUILD = Path("build")
VTEST_URL = "https://raw.githubusercontent.com/opencv/opencv/4.x/samples/data/vtest.avi"
VTEST_IN_DEBIAN = Path("usr/share/doc/opencv-doc/examples/data/vtest.avi")
SHORT_S = 4  # the golden model takes seconds for each frame


def main() -> int:
    BUILD.mkdir(exist_ok=True)
    data = Path(os.environ.get("GECKO_TEST_DATA", "../shared"))
    os.environ.setdefault("GECKO_MODELS", str(data / "models"))
    footage = data / "footage/pets09-campus.mp4"
    if not footage.exists():
        footage = BUILD / "vtest.avi"
        if not footage.exists():
            fetch_start_of_vtest(footage)
    prepare_model()
    video = BUILD / "demo.mp4"
    arguments = ["run", str(footage), "--find", "person", "--video", str(video)]
    print("gecko", *arguments, flush=True)
    status = subprocess.call([sys.executable, "-m", "gecko_cli", *arguments])
    if status == 0:
        print(f"Wrote {video}. The footage is from PETS 2009, University of Reading.")
    return status


def prepare_model() -> None:
    """Where the small detector cannot be downloaded, the golden model stands in, and needs torch."""
    try:
        ModelChoice().locate(GENERIC_WEIGHTS)
    except WeightsUnavailableError as error:
        if not find_spec("torch"):
            print(
                f"The detector is out of reach: {error}. Installing torch, which is several GB, to run "
                "a slower one. To avoid that, press Ctrl-C and put yolox_nano.onnx in $GECKO_MODELS.",
                flush=True,
            )
            subprocess.run([sys.executable, "-m", "pip", "install", "-e", ".[golden]"], check=True)


def fetch_start_of_vtest(target: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        whole = from_opencv(Path(folder)) or from_debian(Path(folder))
        if not whole:
            sys.exit(f"cannot fetch the demo's footage; save {VTEST_URL} as {target}")
        start = Path(folder, "start.avi")
        with av.open(whole) as source, av.open(start, "w") as copy:
            stream = copy.add_stream_from_template(source.streams.video[0])
            for packet in source.demux(video=0):
                if packet.dts is None or packet.dts * packet.time_base >= SHORT_S:
                    break
                packet.stream = stream
                copy.mux(packet)
        shutil.move(start, target)


def from_opencv(folder: Path) -> Path | None:
    try:
        response = httpx.get(VTEST_URL, follow_redirects=True, timeout=20).raise_for_status()
    except httpx.HTTPError:
        return None
    (folder / "vtest.avi").write_bytes(response.content)
    return folder / "vtest.avi"


def from_debian(folder: Path) -> Path | None:
    """Unpacks the package into `folder`, so it needs no root and installs nothing."""
    if not shutil.which("apt-get"):
        return None
    print("Taking vtest.avi from Debian's opencv-doc.", flush=True)
    (folder / "lists/partial").mkdir(parents=True)
    apt = ["apt-get", "-qq", f"-oDir::State::Lists={folder}/lists", f"-oDir::Cache={folder}"]
    for command in ([*apt, "update"], [*apt, "download", "opencv-doc"]):
        subprocess.run(command, cwd=folder, capture_output=True, check=False)
    for package in folder.glob("opencv-doc*.deb"):
        subprocess.run(["dpkg-deb", "--extract", package, folder], check=True)
        return folder / VTEST_IN_DEBIAN
    return None


if __name__ == "__main__":
    sys.exit(main())
