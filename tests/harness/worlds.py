"""Simulated clusters for the planner's tests."""

from collections import Counter

from gecko_core.api import Camera, EdgeModel, VideoQuery
from gecko_core.api.base import Key
from gecko_core.api.devices import BUILT_IN_CLASSES
from gecko_core.api.manifests import Manifests
from gecko_core.drivers.local_state import LocalState
from gecko_core.drivers.simulator import Simulator
from gecko_core.names import DEVICE_CLASS_LABEL
from gecko_core.planner.snapshot import Node
from tests.harness import builders


def key(name):
    return Key("default", name)


class World(Simulator):
    def __init__(self, classes=BUILT_IN_CLASSES, **nodes):
        super().__init__(LocalState(Manifests(), {}, classes))
        for name, device_class in nodes.items():
            self.add_node(name, device_class)
        self.apply(builders.model("generic"))

    def add_node(self, name, device_class, closed=None):
        self.state.nodes[name] = Node(
            name, {DEVICE_CLASS_LABEL: device_class, "name": name}, closed=closed
        )

    def apply(self, *bodies):
        kinds = {kind.__name__: kind for kind in (Camera, EdgeModel, VideoQuery)}
        for body in bodies:
            self.state.put(kinds[body["kind"]].model_validate(body))

    def watch(self, *names, objects=("person",), priority=10, **camera):
        """A camera of each name, with a query of the same name."""
        for name in names:
            self.apply(
                builders.camera(name, labels={"id": name}, **camera),
                builders.query(name, objects, {"id": name}, priority=priority),
            )

    def run(self, seconds):
        return sum(self.step().changes for _ in range(seconds))

    def binding(self, camera):
        return self.state.bindings[key(f"{camera}-0")].status

    def ready(self, query):
        return self.state.queries[key(query)].status.ready

    def spread(self):
        return dict(
            Counter(b.status.owner.node for b in self.state.bindings.values() if b.status.owner)
        )

    def told(self, reason):
        return [notice.message for _, notice in self.notices if notice.reason == reason]

    def emitters(self):
        """By camera and epoch: how many pods believe that they own it."""
        return Counter(
            (s.camera, s.epoch)
            for pod in self.pods.values()
            for s in pod.assignment.streams
            if s.epoch
        )
