"""`make bench [ARGS="NAME..."]`: runs benchmarks one after another, and rewrites their tables."""

import shutil
import sys

from benchmarks import (
    accuracy,
    blurring,
    console,
    drift,
    fleet,
    gpu,
    idle,
    learning,
    live,
    measuring,
    reports,
    response,
    scale,
    search,
    selection,
    words,
)
from benchmarks.report import publish
from tests.harness.data import ROOT

BENCHMARKS = {
    "accuracy": accuracy.measure,
    "detectors": accuracy.other_detectors,
    "fleet": fleet.compare,
    "fleet-1080p": fleet.compare_full_hd,
    "idle": idle.measure,
    "growth": fleet.growth,
    "gpu": gpu.streams,
    "live": live.measure,
    "blurring": blurring.measure,
    "response": response.measure,
    "planning": scale.planning,
    "cluster": scale.cluster,
    "store": console.sqlite,
    "store-postgresql": console.postgresql,
    "learning-cost": learning.cost,
    "learning-memory": learning.memory,
    "learning": learning.measure,
    "left-out": learning.left_out,
    "other-footage": learning.on_other_footage,
    "words": words.measure,
    "words-cost": words.cost,
    "selection": selection.selection,
    "counts": measuring.counts,
    "occupancy": measuring.occupancy,
    "speeds": measuring.speeds,
    "measuring-cost": measuring.cost,
    "reports": reports.measure,
    "search": search.accuracy,
    "search-speed": search.speed,
    "drift": drift.measure,
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - BENCHMARKS.keys():
        sys.exit(f"unknown: {', '.join(unknown)}; there are {', '.join(BENCHMARKS)}")
    for name in sys.argv[1:] or BENCHMARKS:
        folder = ROOT / "build/bench" / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        if (markdown := BENCHMARKS[name](folder)) is None:
            print(f"\n{name} needs hardware that this machine lacks, so its table stays as it is")
            continue
        print(f"\n{name}\n\n{markdown}", flush=True)
        publish(name, markdown)
