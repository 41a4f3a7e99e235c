"""The paper's four baselines, re-implemented. Each is a way to give cameras to `worker` processes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from benchmarks.evaluation import golden, training
from benchmarks.evaluation.footage import Footage
from benchmarks.evaluation.systems import gate
from benchmarks.evaluation.systems.worker import Orders
from benchmarks.evaluation.timed import Stage, System
from benchmarks.evaluation.workloads import RECHECK_S, WORKLOADS
from tests.harness import data

_WARM_UP_S = 28.0


def one_to_one() -> System:
    return System(partial(_workers, model=lambda _: data.model()), _WARM_UP_S)


def recl(offered: training.Models = training.scene_models) -> System:
    for find in {tuple(each.golden.find) for own in WORKLOADS.values() for each in own.cameras}:
        gate.fitted(offered, *find)

    @contextmanager
    def start(stage: Stage) -> Iterator[None]:
        with (
            gate.served(stage.run, offered) as url,
            _workers(stage, lambda _: data.model(), gate_url=url, gate_period_s=RECHECK_S),
        ):
            yield

    return System(start, _WARM_UP_S)


def recl_on_geckos_zoo() -> System:
    return recl(training.shared_models)


def surveiledge() -> System:
    return _with_cloud(lambda camera: training.for_scene(camera.scenes[0]), shared=False)


def scalable_surveiledge() -> System:
    return _with_cloud(lambda camera: training.for_class(camera.golden.find), shared=True)


def _with_cloud(model: Callable[[Footage], Path], *, shared: bool) -> System:
    golden_s = golden.latency_s()
    return System(
        lambda stage: _workers(
            stage, model, shared=shared, golden_lock=stage.folder / "golden", golden_s=golden_s
        ),
        _WARM_UP_S,
    )


@contextmanager
def _workers(
    stage: Stage, model: Callable[[Footage], Path], *, shared: bool = False, **more: object
) -> Iterator[None]:
    """If `shared`, a node's cameras, which all look for one class, have one process."""
    processes = []
    for node, cameras in stage.workload.by_node.items():
        for group in [cameras] if shared else [[each] for each in cameras]:
            urls, first = {each.name: stage.urls[each.name] for each in group}, group[0]
            orders = Orders(cameras=urls, find=first.golden.find, model=model(first), **more)
            output = stage.folder / f"{first.name}.jsonl"
            processes.append(
                stage.nodes[node].start(output, Orders.__module__, orders.model_dump_json())
            )
    stage.run.processes = len(processes)
    yield
    assert all(each.poll() is None for each in processes), f"a worker has died: see {stage.folder}"
