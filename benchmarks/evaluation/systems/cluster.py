"""Gecko in a timed run: the planner, the operator's sync server, `select`, and pods as processes.

There is no API server and no console, as neither runs on a node that is measured.
"""

import asyncio
import json
import os
import shutil
import signal
import subprocess
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

from aiohttp import web

from benchmarks import learning
from benchmarks.evaluation import capacity, training
from benchmarks.evaluation.footage import LAP_S
from benchmarks.evaluation.nodes import CORES
from benchmarks.evaluation.timed import Sample, Stage, System
from benchmarks.evaluation.workloads import Phase
from gecko_cli.local.models import GENERIC_MODEL, ModelChoice
from gecko_cli.local.zoo import LocalZoo
from gecko_core.api.binding import Owner
from gecko_core.api.devices import DeviceClass
from gecko_core.api.manifests import Manifests, load_manifests
from gecko_core.drivers.function_caller import FunctionCaller
from gecko_core.drivers.local_state import LocalState
from gecko_core.messages import Message
from gecko_core.names import DEVICE_CLASS_LABEL
from gecko_core.planner import Plan
from gecko_core.planner.scheduling import balance
from gecko_core.planner.snapshot import Node, Pod
from gecko_core.protocol.calls import Request
from gecko_core.protocol.events import BATCH_PATH, CLAIM_PATH
from gecko_core.protocol.pod_settings import SETTINGS_VARIABLE, PodSettings
from gecko_core.storage.weights import sha256_of
from gecko_operator.server.pod_sync import PodSync
from tests.harness import builders, data
from tests.harness.processes import free_port

WARM_UP_S = 60.0
_LEARNING = {"drift": {"checksInARow": 1}}


@dataclass(frozen=True)
class Variant:
    """Gecko, or an ablation of it."""

    rate: Mapping[str, object] = field(default_factory=dict)
    learning: Mapping[str, object] = field(default_factory=lambda: _LEARNING)
    one_model: bool = False
    balances: bool = True
    has_zoo: bool = True
    warm_up_s: float = WARM_UP_S

    def __call__(self) -> System:
        capacity.streams()  # profiling the nodes would disturb the run
        if self.has_zoo:
            training.zoo()
        return System(partial(_running, self), self.warm_up_s)


@contextmanager
def _running(variant: Variant, stage: Stage) -> Iterator[None]:
    driver = _Driver(stage, variant)
    with ExitStack() as stack, ThreadPoolExecutor(1) as pool:
        for step in () if variant.balances else ("fork", "join"):
            stack.enter_context(mock.patch.object(balance, step))
        driving = pool.submit(asyncio.run, driver.run())
        try:
            yield
        finally:
            driver.stopping = True
            driving.result()
    driver.collect()


def _manifests(variant: Variant, stage: Stage, phase: Phase) -> Manifests:
    models, bodies = {GENERIC_MODEL.name: data.model()}, []
    for name, cameras in stage.workload.queries.items():
        own, find = {"query": name}, cameras[0].golden.find
        spec: dict[str, Any] = {
            "rate": {**variant.rate, **phase.rate},
            "learning": variant.learning,
        }
        if variant.one_model:
            path = training.for_class(find)
            models[path.stem], spec["model"] = path, path.stem
        bodies += [
            builders.camera(each.name, stage.urls[each.name], own)
            for each in cameras
            if each.name not in phase.gone
        ]
        bodies.append(builders.query(name, find, own, clips=False, **spec))
    bodies += [builders.model(name, str(path), sha256_of(path)) for name, path in models.items()]
    return load_manifests([builders.write_manifests(stage.folder / "site.yaml", *bodies)])


class _Driver:
    def __init__(self, stage: Stage, variant: Variant) -> None:
        self.stopping = False
        self._stage, self._port = stage, free_port()
        self._variant, self._phase = variant, stage.workload.warm_up
        if variant.has_zoo:  # mined examples go to a copy, so that each run starts from the same
            shutil.copytree(learning.HOME / "zoo", stage.folder / "zoo", copy_function=os.link)
        self._zoo = LocalZoo(stage.folder, ModelChoice(data.model()))
        share = capacity.share_for(stage.workload)
        classes = {
            name: DeviceClass(max_streams=int(streams * share), cpu_limit=stage.nodes[name].cores)
            for name, streams in capacity.streams().items()
        }
        nodes = {name: Node(name, {DEVICE_CLASS_LABEL: name}) for name in CORES}
        self._state = LocalState(_manifests(variant, stage, self._phase), nodes, classes)
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._counts: Counter[str] = Counter()
        self._handovers: set[str] = set()
        self._owners: dict[str, Owner] = {}

    async def run(self) -> None:
        changed, loop = asyncio.Event(), asyncio.get_running_loop()
        caller = FunctionCaller(self._answer, partial(loop.call_soon_threadsafe, changed.set))
        server = PodSync(_ByToken(), SimpleNamespace(grant_key=b""), changed.set, lambda: True)
        server.app.add_routes(
            [web.post(BATCH_PATH, _as_console), web.post(CLAIM_PATH, _as_console)]
        )
        await (runner := web.AppRunner(server.app, shutdown_timeout=0.1)).setup()
        await web.TCPSite(runner, "127.0.0.1", self._port).start()
        self._state.heartbeats = server.heartbeats
        while not self.stopping:
            changed.clear()
            self._follow_workload()
            self._state.learning = caller.state() if self._variant.has_zoo else None
            plan = self._state.reconcile(time.time())
            self._note(plan)
            self._sample()
            self._tend_pods(plan)
            server.publish(plan.assignments, self._state.pods)
            caller.start(each for each in plan.calls if each.function == "select")
            with suppress(TimeoutError):
                await asyncio.wait_for(changed.wait(), 0.05 if plan.changes else 1)
        await runner.cleanup()
        await asyncio.to_thread(caller.wait)

    def collect(self) -> None:
        folder, run = self._stage.folder, self._stage.run
        for node in self._stage.nodes.values():
            node.lift_limit()
        for process in self._processes.values():
            process.send_signal(signal.SIGUSR1)
        # A pod that is still importing has no handler yet, and nothing to write.
        ends = {process.wait(60) for process in self._processes.values()}
        assert ends <= {0, -signal.SIGUSR1, -signal.SIGTERM}, f"a pod has failed: see {folder}"
        for path in folder.glob("*.costs"):
            self._counts.update(json.loads(path.read_bytes()))
        uploads = (each.stat() for each in (folder / "zoo/cameras").rglob("*.json"))
        run.uplink_bytes += sum(each.st_size for each in uploads if run.covers(each.st_mtime))
        run.counts, run.processes = dict(self._counts), len(self._state.pods)
        shutil.rmtree(folder / "zoo", ignore_errors=not self._variant.has_zoo)

    def _follow_workload(self) -> None:
        laps, lap = self._stage.workload.laps, int((time.time() - self._stage.run.from_s) // LAP_S)
        if 0 <= lap < len(laps) and laps[lap] != self._phase:
            self._phase = laps[lap]
            manifests = _manifests(self._variant, self._stage, self._phase)
            for key in self._state.cameras.keys() - manifests.cameras.keys():
                del self._state.cameras[key]
            for resource in *manifests.cameras.values(), *manifests.queries.values():
                self._state.put(resource)

    def _sample(self) -> None:
        samples, state = self._stage.run.samples, self._state
        if samples and time.time() < samples[-1].time_s + 1:
            return
        reports = [beat.report for name, beat in state.heartbeats.items() if name in state.pods]
        streams = [each for report in reports for each in report.streams.values() if each.epoch]
        samples.append(
            Sample(
                time_s=time.time(),
                pods=len(state.pods),
                analysed_fps=sum(each.analysed_fps for each in streams),
                dropped_fps=sum(each.dropped_fps for each in streams),
                forked=self._counts["Fork"],
                joined=self._counts["Join"],
                used_s=sum(node.used_s for node in self._stage.nodes.values()),
            )
        )

    def _answer(self, request: Request) -> Message:
        run, began_s = self._stage.run, time.monotonic()
        answer = self._zoo.answer(request)
        if run.covers(time.time()):
            run.uplink_bytes += len(request.model_dump_json())
            run.cloud_s += time.monotonic() - began_s
        return answer

    def _note(self, plan: Plan) -> None:
        with (self._stage.folder / "notices.log").open("a") as log:
            for each in plan.notices:
                since_s = time.time() - self._stage.run.asked_s
                print(f"{since_s:5.1f} {each.about.name} {each.reason}: {each.message}", file=log)
        running = {(each.node, each.model) for each in self._owners.values()}
        for binding in plan.write_bindings:
            if (move := binding.status.handover) and move.id not in self._handovers:
                self._handovers.add(move.id)
                self._counts[move.reason] += 1
            if owner := binding.status.owner:
                before, self._owners[binding.name] = self._owners.get(binding.name), owner
                if before and before.pod == owner.pod and before.model != owner.model:
                    self._counts.update(
                        Transfer=1, Reused=int((owner.node, owner.model) in running)
                    )

    def _tend_pods(self, plan: Plan) -> None:
        for pod in plan.create_pods:
            self._start(pod)
        for name in plan.delete_pods:
            self._processes[name].terminate()
        for name, pod in list(self._state.pods.items()):
            if self._processes[name].poll() is not None:
                assert pod.terminating, f"{name} has died: see {self._stage.folder}"
                del self._state.pods[name]

    def _start(self, pod: Pod) -> None:
        spec, run = self._state.models[pod.model].spec, self._stage.run
        (home := self._stage.folder / pod.name).mkdir()
        (home / "token").write_text(pod.name)
        settings = PodSettings(
            model=pod.model,
            weights=spec.weights,
            classes=spec.classes,
            operator_url=f"http://127.0.0.1:{self._port}",
            console_url=f"http://127.0.0.1:{self._port}",
            zoo=self._zoo.zoo.store.uri(""),
            cpu_limit=self._stage.nodes[pod.node].cores,
            token_file=home / "token",
            data_dir=home,
            host="127.0.0.1",
            port=free_port(),
        )
        self._processes[pod.name] = self._stage.nodes[pod.node].start(
            Path(f"{home}.jsonl"),
            f"{__package__}.pod",
            *(f"{home}.costs", run.from_s, run.until_s),
            **{SETTINGS_VARIABLE: settings.model_dump_json()},
        )


class _ByToken:
    async def name(self, request: web.Request) -> str:
        return request.headers["Authorization"].removeprefix("Bearer ")


async def _as_console(request: web.Request) -> web.Response:
    """Drops events, and answers a claim with the checkpoint that came with it."""
    body = await request.json()
    return web.json_response(body.get("checkpoint") if request.path == CLAIM_PATH else None)
