"""How many streams one pod keeps up with on each node (Fig. 4), by `gecko profile`."""

import re
from contextlib import ExitStack, closing

from benchmarks.evaluation import HOME
from benchmarks.evaluation.footage import Footage
from benchmarks.evaluation.nodes import CORES, Node
from benchmarks.evaluation.workloads import Workload
from benchmarks.report import table
from tests.harness import data

_PAPERS = "4 on a TX2", "9 on a Xavier", "12 on an Orin"


def streams() -> dict[str, float]:
    return {
        name: float(re.search(r"with ([\d.]+) such", text)[1]) for name, text in _profiles().items()
    }


def share_for(workload: Workload) -> float:
    """Of each node's limit, and so of its streams."""
    return min(1, workload.most_streams / max(streams().values())) if workload.most_streams else 1


def measure() -> str:
    rows = zip(map(str, CORES.values()), map(str, streams().values()), _PAPERS, strict=True)
    return table(["Cores", "Streams for one pod", "The paper"], list(rows))


def _profiles() -> dict[str, str]:
    outputs = {name: HOME / f"profile-{name}.txt" for name in CORES}
    if not all(each.exists() and each.stat().st_size for each in outputs.values()):
        command = "gecko_cli", "profile", Footage("pets09-campus").path, "--model", data.model()
        with ExitStack() as stack:
            nodes = {name: stack.enter_context(closing(Node(name))) for name in CORES}
            for process in [node.start(outputs[name], *command) for name, node in nodes.items()]:
                process.wait()
    return {name: each.read_text() for name, each in outputs.items()}
