"""`make evaluate [ARGS=PASSES]`: runs what build/evaluation lacks, and rewrites the tables and the plots."""

import sys
from collections import defaultdict

from benchmarks import selection
from benchmarks.evaluation import HOME, capacity, sampling, training
from benchmarks.evaluation.reporting import plots, tables
from benchmarks.evaluation.reporting.results import Results, score
from benchmarks.evaluation.systems import baselines
from benchmarks.evaluation.systems.cluster import Variant
from benchmarks.evaluation.timed import timed
from benchmarks.evaluation.workloads import WORKLOADS
from benchmarks.report import publish

BASELINES = {
    "One-to-one": baselines.one_to_one,
    "RECL": baselines.recl,
    "SurveilEdge": baselines.surveiledge,
    "Scalable SurveilEdge": baselines.scalable_surveiledge,
}
ABLATIONS = {
    "The stock model for all": Variant(learning={"enabled": False}),
    "One model for each class": Variant(one_model=True),
    "No skipping": Variant(rate={"minFps": 5}),
    "AIMD alone": Variant(rate={"skipping": "AIMD"}),
    "No FORK or JOIN": Variant(balances=False),
    "No transfer": Variant(learning={"drift": {"distance": 1.5}}),
}
SYSTEMS = BASELINES | {"Gecko": Variant()} | ABLATIONS
RUNS = [
    (1, "Gecko"),  # the baselines go by cameras and classes, which workloads 1 and 2 have in common
    *((workload, name) for workload in (2, 3) for name in (*BASELINES, "Gecko")),
]
IN_THE_FIRST_PASS = [*RUNS, *((2, name) for name in ABLATIONS)]


def train() -> None:
    for camera in (each for workload in WORKLOADS.values() for each in workload.cameras):
        print(camera.path, training.for_class(camera.golden.find), flush=True)


def measure(passes: int) -> Results:
    results: Results = defaultdict(list)
    for number in range(1, passes + 1):
        for workload, name in IN_THE_FIRST_PASS if number == 1 else RUNS:
            folder = HOME / f"pass-{number}" / f"{workload}-{name.lower().replace(' ', '-')}"
            timed(SYSTEMS[name], WORKLOADS[workload], folder)
            results[workload, name].append(result := score(WORKLOADS[workload], folder))
            print(f"{folder}: F1 {result.mean_f1:.3f} on {result.all_cores:.2f} cores", flush=True)
    return results


if __name__ == "__main__":
    train()
    publish("sampling", sampling.compare())
    publish("selection", selection.selection(HOME))
    results = measure(int(sys.argv[1]) if sys.argv[1:] else 3)
    publish("end-to-end", tables.end_to_end(results, list(BASELINES)))
    publish("ablations", tables.ablations(results, list(ABLATIONS)))
    publish("components", tables.components(results))
    publish("capacity", capacity.measure())
    plots.draw(results, list(BASELINES))
