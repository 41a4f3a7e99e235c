"""`make evaluate [ARGS=PASSES]`: runs what build/evaluation lacks, and rewrites the tables and the plots."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import product

import click

from benchmarks import selection
from benchmarks.evaluation import HOME, capacity, sampling, together, training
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
    "RECL on Gecko's zoo": baselines.recl_on_geckos_zoo,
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
BALANCING = {
    "Balanced": Variant(has_zoo=False, warm_up_s=20),
    "Unbalanced": Variant(has_zoo=False, warm_up_s=20, balances=False),
}
"""On the stock model, so that workload 4's load does not depend on what was learned."""
BY_CLASS = "Scalable SurveilEdge", "One model for each class"
BY_SCENE = "RECL", "SurveilEdge"
SYSTEMS = BASELINES | {"Gecko": Variant()} | ABLATIONS | BALANCING
RUNS = [
    (1, "Gecko"),  # the baselines go by cameras and classes, which workloads 1 and 2 have in common
    *((workload, name) for workload in (2, 3) for name in (*BASELINES, "Gecko")),
]
IN_THE_FIRST_PASS = [*RUNS, *((2, name) for name in ABLATIONS), *((4, name) for name in BALANCING)]


def train(runs: Sequence[tuple[int, str]]) -> None:
    """Beforehand, as it would disturb a run."""
    played = [(name, camera) for workload, name in runs for camera in WORKLOADS[workload].cameras]
    classes = {tuple(camera.golden.find) for name, camera in played if name in BY_CLASS}
    clips = {clip for name, camera in played if name in BY_SCENE for clip in camera.scenes}
    training.side_by_side(
        [
            *(partial(training.for_class, find) for find in classes),
            *(partial(training.for_scene, clip) for clip in clips),
        ]
    )
    for camera in {camera for _, camera in played}:
        print(camera.path, flush=True)


def measure(runs: Sequence[tuple[int, str]], passes: int) -> Results:
    results: Results = defaultdict(list)
    for number in range(1, passes + 1):
        for workload, name in (each for each in runs if number == 1 or each in RUNS):
            folder = HOME / f"pass-{number}" / f"{workload}-{_slug(name)}"
            timed(SYSTEMS[name], WORKLOADS[workload], folder)
            results[workload, name].append(result := score(WORKLOADS[workload], folder))
            print(f"{folder}: F1 {result.mean_f1:.3f} on {result.all_cores:.2f} cores", flush=True)
    return results


def measure_together(passes: int) -> Results:
    results: Results = defaultdict(list)
    for number, workload in product(range(1, passes + 1), (2, 3)):
        folder = HOME / f"pass-{number}" / f"{workload}-together"
        for name, result in together.run(WORKLOADS[workload], folder).items():
            results[workload, name].append(result)
            print(f"{folder}: {name} took {result.all_cores:.2f} cores", flush=True)
    return results


def _slug(name: str) -> str:
    return name.lower().replace(" ", "-").replace("'", "")


@click.command()
@click.argument("passes", type=click.IntRange(1), default=3)
@click.option("--workload", "workloads", type=click.Choice(list(WORKLOADS)), multiple=True)
@click.option("--system", "systems", type=click.Choice(list(map(_slug, SYSTEMS))), multiple=True)
def main(passes: int, workloads: tuple[int, ...], systems: tuple[str, ...]) -> None:
    """With --workload or --system, makes only those runs, and prints them without publishing."""
    runs = [
        (workload, name)
        for workload, name in IN_THE_FIRST_PASS
        if (not workloads or workload in workloads) and (not systems or _slug(name) in systems)
    ]
    if not runs:
        raise click.UsageError("none of those systems runs on those workloads")
    train(runs)
    if workloads or systems:
        results = measure(runs, passes)
        print(tables.summary(results))
        if swinging := [name for name in BALANCING if (4, name) in results]:
            print(f"\n{tables.balancing(results, swinging)}")
        return
    publish("sampling", sampling.compare())
    publish("selection", selection.selection(HOME))
    results = measure(runs, passes)
    publish("end-to-end", tables.end_to_end(results, list(BASELINES)))
    publish("together", tables.together(measure_together(passes)))
    publish("ablations", tables.ablations(results, list(ABLATIONS)))
    publish("balancing", tables.balancing(results, list(BALANCING)))
    publish("components", tables.components(results))
    publish("capacity", capacity.measure())
    plots.draw(results, list(BASELINES))


if __name__ == "__main__":
    main()
