"""What the console and the operator say to each other. Like a pod, the console reports and pulls."""

from typing import Any

from pydantic import Field

from gecko_core.api.base import Key
from gecko_core.api.learning import Accuracy
from gecko_core.api.model import Learned
from gecko_core.api.sink import Sink, SinkStatus
from gecko_core.messages import Fault, Message, Public
from gecko_core.protocol.sync import Credentials

CONSOLE_SYNC_PATH = "/v1/briefing"
CONSOLE_SYNC_PERIOD_S = 1.0


class SinkAssignment(Message):
    query: Key
    sink: Sink
    credentials: Credentials | None = None
    fault: Fault | None = None
    """Why nothing can be sent yet."""
    cameras: tuple[str, ...] = ()
    """Given only where they are to be announced."""

    @property
    def id(self) -> str:
        return sink_id(self.query, self.sink.name)


class SinkHealth(Message):
    fault: Fault | None = None
    has_lost: bool = False


class ConsoleReport(Message):
    sinks: dict[str, SinkHealth] = {}
    """By `sink_id`."""
    store_fault: Fault | None = None
    previews: tuple[Key, ...] = ()
    """Cameras whose picture someone is waiting for."""
    wants_site: bool = False
    heard_s: float = 0
    """The time of the latest happening that it has stored."""


class Health(Public):
    ready: bool = False
    reason: str = "Pending"
    message: str = ""


class CameraView(Public):
    namespace: str
    name: str
    labels: dict[str, str]
    health: Health
    resolution: str | None
    queries: int
    spec: dict[str, Any]
    """Its zones, lines and masks. The rest is given only for a file, as a URL may hold a secret."""


class QueryView(Public):
    namespace: str
    name: str
    objects: tuple[str, ...]
    rule: str
    health: Health
    cameras: int
    streaming: int
    accuracy: Accuracy | None
    sinks: tuple[SinkStatus, ...]


class StreamView(Public):
    namespace: str
    camera: str
    node: str | None
    model: str | None
    health: Health
    analysed_fps: float
    dropped_fps: float
    moving: str | None
    learning: str | None


class NodeView(Public):
    name: str
    device_class: str
    max_streams: int
    streams: int
    load: float | None
    closed: str | None


class ModelView(Public):
    name: str
    parent: str | None
    stage: str | None
    learned: Learned | None
    health: Health


class Site(Public):
    cameras: tuple[CameraView, ...] = ()
    queries: tuple[QueryView, ...] = ()
    streams: tuple[StreamView, ...] = ()
    nodes: tuple[NodeView, ...] = ()
    models: tuple[ModelView, ...] = ()


class Happening(Public):
    """A decision of the planner's, such as a FORK, with its reason."""

    time_s: float
    namespace: str | None
    """Whose it is. None for what concerns a model that all share."""
    kind: str
    name: str
    reason: str
    message: str
    warning: bool


class QueryAccuracy(Message):
    query: Key
    accuracy: Accuracy


class ConsoleView(Message):
    sinks: tuple[SinkAssignment, ...] = Field(default=(), repr=False)
    namespaces: tuple[str, ...] = ()
    happenings: tuple[Happening, ...] = ()
    measurements: tuple[QueryAccuracy, ...] = ()
    site: Site | None = None


def sink_id(query: Key, name: str) -> str:
    return f"{query}/{name}"
