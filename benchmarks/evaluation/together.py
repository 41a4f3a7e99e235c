"""Gecko and one-to-one at the same time, so that a machine whose speed varies slows both alike.

Each has cameras and nodes of its own.
"""

import multiprocessing
import shutil
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

from benchmarks.evaluation.reporting.results import Result, score
from benchmarks.evaluation.systems import baselines
from benchmarks.evaluation.systems.cluster import WARM_UP_S, Variant
from benchmarks.evaluation.timed import System, timed
from benchmarks.evaluation.workloads import Workload


def run(workload: Workload, folder: Path) -> dict[str, Result]:
    """By system. A pair that was interrupted runs again as a whole."""
    systems = {"One-to-one": _one_to_one, "Gecko": Variant()}
    folders = {name: folder / name.lower() for name in systems}
    if not all((each / "run.json").exists() for each in folders.values()):
        shutil.rmtree(folder, ignore_errors=True)
        with ProcessPoolExecutor(len(systems), multiprocessing.get_context("spawn")) as pool:
            list(pool.map(timed, systems.values(), [workload] * len(systems), folders.values()))
    return {name: score(workload, each) for name, each in folders.items()}


def _one_to_one() -> System:
    """It waits as long as Gecko warms up, so that both are measured over the same seconds."""
    return replace(baselines.one_to_one(), warm_up_s=WARM_UP_S)
