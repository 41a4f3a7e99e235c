"""From applying a query to its first analysed frame, through a real API server."""

import time
from pathlib import Path
from statistics import median

from benchmarks.report import table
from gecko_core.kube import Kube
from tests.harness import builders, data
from tests.harness.cluster.site import Site
from tests.harness.processes import eventually, folder_server
from tests.harness.servers.cameras import CameraServer

QUERIES = "/apis/gecko.video/v1alpha1/namespaces/default/videoqueries"
REPEATS = 5


def measure(folder: Path) -> str:
    with (
        folder_server(data.model().parent) as models,
        CameraServer(folder) as cameras,
        Site(folder, f"{models}/yolox_nano.onnx") as site,
    ):
        kube, url = Kube(str(site.kubeconfig)), cameras.play(data.clip("intel-room"))

        def seconds_to_ready(name: str, camera: str) -> float:
            began_s = time.monotonic()
            kube.call("POST", QUERIES, builders.query(name, select={"id": camera}))
            eventually(
                lambda: kube.call("GET", f"{QUERIES}/{name}")["status"].get("streaming"), 60, 0.02
            )
            elapsed_s = time.monotonic() - began_s
            time.sleep(1.3)
            return elapsed_s

        site.add_node("a")
        site.apply(*(builders.camera(f"c{n}", url, {"id": f"c{n}"}) for n in range(REPEATS + 1)))
        cases = {
            "Nothing is running": [seconds_to_ready("cold", "c0")],
            "The camera is attached": [seconds_to_ready(f"same-{n}", "c0") for n in range(REPEATS)],
            "Only the model is running": [
                seconds_to_ready(f"new-{n}", f"c{n + 1}") for n in range(REPEATS)
            ],
        }
    return table(
        ["Before the query", "Median, s", "Longest, s"],
        [[name, f"{median(s):.2f}", f"{max(s):.2f}"] for name, s in cases.items()],
    )
