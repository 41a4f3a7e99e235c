"""The single-machine driver: the planner's pods are engines in this process."""

import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from gecko_cli.local.models import GENERIC_MODEL
from gecko_cli.local.zoo import LocalZoo
from gecko_core import urls
from gecko_core.api import EdgeModel
from gecko_core.api.base import Key, ObjectMeta
from gecko_core.api.devices import DeviceClass
from gecko_core.api.manifests import Manifests
from gecko_core.api.model import EdgeModelSpec
from gecko_core.drivers.function_caller import FunctionCaller
from gecko_core.drivers.local_state import History, LocalState
from gecko_core.errors import InvalidInputError
from gecko_core.names import DEVICE_CLASS_LABEL
from gecko_core.planner.desired_state import resolve
from gecko_core.planner.reporting import sinks
from gecko_core.planner.reporting.console_view import ConsoleViewBuilder
from gecko_core.planner.result import Notice
from gecko_core.planner.snapshot import Heartbeat, Node, Pod
from gecko_core.protocol.calls import CatalogRequest, ModelRef
from gecko_core.protocol.console_sync import ConsoleReport, ConsoleView
from gecko_core.protocol.events import Batch, Claim
from gecko_core.protocol.sync import Checkpoint, Report, StreamReport
from gecko_core.vision.detectors import Detector
from gecko_edge.media.clips import wait_for_clips
from gecko_edge.runtime.context import Observer
from gecko_edge.runtime.engine import Engine
from gecko_edge.runtime.ownership import Publisher

if TYPE_CHECKING:
    from gecko_console.service import Console

_LOCAL = "local"
_TICK_S = 1.0


class NullPublisher:
    """A `Publisher` that keeps nothing."""

    def publish(self, batch: Batch) -> None:
        pass

    def claim(self, claim: Claim, offered: Checkpoint | None) -> Checkpoint | None:
        return offered


class Runner:
    def __init__(
        self,
        manifests: Manifests,
        load: Callable[[EdgeModel], tuple[str, Detector]],
        publisher: Publisher,
        observer: Observer | None = None,
        zoo: LocalZoo | None = None,
        console: "Console | None" = None,
        history: History | None = None,
    ) -> None:
        node = Node(_LOCAL, {DEVICE_CLASS_LABEL: _LOCAL})
        self.state = LocalState(
            manifests, {_LOCAL: node}, {_LOCAL: DeviceClass(max_streams=100_000)}, history
        )
        for camera in list(self.state.cameras.values()):  # there is one node, whatever its labels
            url = (
                camera.spec.url
                if urls.scheme(camera.spec.url)
                else str(Path(camera.spec.url).absolute())
            )
            spec = camera.spec.model_copy(update={"node_selector": {}, "url": url})
            self.state.put(camera.model_copy(update={"spec": spec}))
        for query in list(self.state.queries.values()):  # the console is at the site too
            own = tuple(each.model_copy(update={"origin": "Console"}) for each in query.spec.sinks)
            if own != query.spec.sinks:
                local = query.spec.model_copy(update={"sinks": own})
                self.state.put(query.model_copy(update={"spec": local}))
        if not manifests.models:
            self.state.put(GENERIC_MODEL)
        self._console, self._view_builder = console, ConsoleViewBuilder()
        self._changed = threading.Event()
        self._learning_client = zoo.learning_client if zoo else None
        self._caller = self._open_zoo(zoo) if zoo else None
        require_answerable(self.state)
        if not (zoo and zoo.learning_client.mines_files):
            _require_learned(self.state, learns_live=zoo is not None)
        self.notices: tuple[Notice, ...] = ()
        """Of the last step."""
        self.engines: dict[str, Engine] = {}
        self._load, self._publisher, self._observer = load, publisher, observer

    def step(self) -> dict[Key, StreamReport]:
        """One round of the sync protocol. Gives the report of each binding that has one."""
        self._changed.clear()
        now_s = time.time()
        for name, engine in self.engines.items():
            # No load is reported: with one node there is nowhere to fork to.
            report = Report(
                boot_id=_LOCAL,
                provider=engine.provider,
                streams=engine.report(),
                learned_faults=engine.learned_faults,
            )
            self.state.heartbeats[name] = Heartbeat(report, now_s)
        self.state.learning = self._caller.state() if self._caller else None
        result = self.state.reconcile(now_s)
        self.notices = result.notices
        if self._console:
            self._view_builder.note(result.notices, now_s)
            self._console.exchange(self._view_for)
        for pod in result.create_pods:
            self._start(pod)
        for (name, _), assignment in result.assignments.items():
            if assignment.revision != self.engines[name].revision:
                self.engines[name].apply(assignment)
        for name in result.delete_pods:
            del self.state.pods[name]
            self.state.heartbeats.pop(name, None)
            if idle := self.engines.pop(name, None):
                idle.close()
        if self._caller:
            self._caller.start(result.calls)
        if result.changes:
            self._changed.set()
        reports = {
            uid: each
            for beat in self.state.heartbeats.values()
            for uid, each in beat.report.streams.items()
        }
        return {
            key: reports[b.metadata.uid]
            for key, b in self.state.bindings.items()
            if b.metadata.uid in reports
        }

    @property
    def model_warnings(self) -> set[str]:
        return {
            f"model {self.state.pods[name].model}: {engine.model_warning}"
            for name, engine in self.engines.items()
            if engine.model_warning
        }

    def url_of(self, binding: Key) -> str:
        camera = Key(binding.namespace, self.state.bindings[binding].spec.camera)
        return self.state.cameras[camera].spec.url

    def wait(self) -> None:
        self._changed.wait(_TICK_S)

    def close(self) -> None:
        for engine in self.engines.values():
            engine.close()
        wait_for_clips()
        if self._caller:
            self._caller.wait()

    def _view_for(self, report: ConsoleReport) -> ConsoleView:
        self.state.console = report
        return self._view_builder.build(self.state.snapshot(), report)

    def _start(self, pod: Pod) -> None:
        name, detector = self._load(self.state.models[pod.model])
        self.engines[pod.name] = Engine(
            name,
            detector,
            self._publisher,
            load_learned=self._load_learned,
            on_change=self._changed.set,
            observer=self._observer,
            learning_client=self._learning_client,
            keeps_clips=self._console is not None,
            live_link=self._console.pictures.receive if self._console else None,
        )

    def _load_learned(self, model: ModelRef) -> Detector:
        spec = EdgeModelSpec(weights=model.weights, classes=model.classes, format=model.format)
        return self._load(EdgeModel(metadata=ObjectMeta(name=model.name), spec=spec))[1]

    def _open_zoo(self, zoo: LocalZoo) -> FunctionCaller:
        """Its models are known before the first frame, as a file must wait for the right one."""
        for name, model in zoo.models().items():
            if name not in self.state.models:
                self.state.put(model)
        caller = FunctionCaller(zoo.answer, self._changed.set)
        caller.start([CatalogRequest()])
        caller.wait()
        return caller


def _require_learned(state: LocalState, *, learns_live: bool) -> None:
    """A described class that has no model would be looked for in vain, unless this run can learn it."""
    for stream in resolve(state.snapshot()).streams.values():
        will_learn = learns_live and urls.scheme(stream.camera.spec.url)
        if stream.descriptions and not stream.candidates[1:] and not will_learn:
            raise InvalidInputError(
                f"no model is learned for this description of {', '.join(stream.descriptions)}; "
                "run `gecko learn` with it, and then give the same --data-dir here"
            )


def require_answerable(state: LocalState) -> None:
    """In a cluster these would wait in status for a fix. Here no fix can come."""
    known = resolve(state.snapshot())
    active = [key for key, query in state.queries.items() if not query.spec.suspend]
    if not active:
        raise InvalidInputError("the manifests hold no VideoQuery that is not suspended")
    for key in active:
        if fault := known.query_faults.get(key):
            raise InvalidInputError(f"query {key.name}: {fault.message}")
        if not known.matches[key]:
            raise InvalidInputError(f"query {key.name}: cameraSelector matches no Camera")
        for sink in state.queries[key].spec.sinks:
            if fault := sinks.secret_of(state.queries[key], sink, state.snapshot())[1]:
                raise InvalidInputError(f"query {key.name}: sink {sink.name}: {fault.message}")
    for (query, camera), fault in known.camera_faults.items():
        raise InvalidInputError(f"query {query.name}: camera {camera.name}: {fault.message}")
    for stream in known.streams.values():
        if stream.fault:
            raise InvalidInputError(f"camera {stream.camera.name}: {stream.fault.message}")
