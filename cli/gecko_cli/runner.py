"""The single-machine driver: the planner's pods are engines in this process."""

import threading
import time
from collections.abc import Callable

from gecko_cli.models import GENERIC_MODEL
from gecko_core.api import EdgeModel
from gecko_core.api.base import Key
from gecko_core.detectors import Detector
from gecko_core.devices import DeviceClass
from gecko_core.errors import InvalidInputError
from gecko_core.local_state import LocalState
from gecko_core.manifests import Manifests
from gecko_core.names import DEVICE_CLASS_LABEL
from gecko_core.planner.needs import resolve
from gecko_core.planner.snapshot import Heartbeat, Node
from gecko_core.sync import Report, StreamReport
from gecko_edge.engine import Engine
from gecko_edge.ownership import Publisher
from gecko_edge.stream import Observer

_LOCAL = "local"
_TICK_S = 1.0


class Runner:
    def __init__(
        self,
        manifests: Manifests,
        load: Callable[[EdgeModel], tuple[str, Detector]],
        publisher: Publisher,
        observer: Observer | None = None,
    ) -> None:
        node = Node(_LOCAL, {DEVICE_CLASS_LABEL: _LOCAL})
        self.state = LocalState(
            manifests, {_LOCAL: node}, {_LOCAL: DeviceClass(max_streams=100_000)}
        )
        for camera in list(self.state.cameras.values()):  # there is one node, whatever its labels
            self.state.put(
                camera.model_copy(
                    update={"spec": camera.spec.model_copy(update={"node_selector": {}})}
                )
            )
        if not manifests.models:
            self.state.put(GENERIC_MODEL)
        require_answerable(self.state)
        self.engines: dict[str, Engine] = {}
        self._load, self._publisher, self._observer = load, publisher, observer
        self._changed = threading.Event()

    def step(self) -> dict[Key, StreamReport]:
        """One round of the sync protocol. Gives the report of each binding that has one."""
        self._changed.clear()
        now_s = time.time()
        for name, engine in self.engines.items():
            # No load is reported: with one node there is nowhere to fork to.
            report = Report(boot_id=_LOCAL, provider=engine.provider, streams=engine.report())
            self.state.heartbeats[name] = Heartbeat(report, now_s)
        result = self.state.reconcile(now_s)
        for pod in result.create_pods:
            model, detector = self._load(self.state.models[pod.model])
            self.engines[pod.name] = Engine(
                model,
                detector,
                self._publisher,
                on_change=self._changed.set,
                observer=self._observer,
            )
        for (name, _), assignment in result.assignments.items():
            if assignment.revision != self.engines[name].revision:
                self.engines[name].apply(assignment)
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

    def wait(self) -> None:
        self._changed.wait(_TICK_S)

    def close(self) -> None:
        for engine in self.engines.values():
            engine.close()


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
    for (query, camera), fault in known.camera_faults.items():
        raise InvalidInputError(f"query {query.name}: camera {camera.name}: {fault.message}")
    for need in known.needs.values():
        if need.fault:
            raise InvalidInputError(f"camera {need.camera.name}: {need.fault.message}")
