"""Events as CloudEvents 1.0, and the batches in which pods ship them to the console."""

from datetime import datetime
from typing import Literal

from pydantic import AwareDatetime, ConfigDict, Field
from pydantic.alias_generators import to_camel

from gecko_core.messages import Message
from gecko_core.sync import Checkpoint

TYPE_PREFIX = "video.gecko."
BATCH_PATH = "/v1/batches"
CLAIM_PATH = "/v1/claims"
EVENTS_PATH = "/v1/events"
SNAPSHOT_NAME = r"^[0-9a-f]{32}\.jpg$"

Transition = Literal[
    "appeared", "disappeared", "entered", "left", "dwelled", "crossed", "unattended",
    "count.above", "count.below", "count.cleared", "camera.offline", "camera.online",
]  # fmt: skip


class EventData(Message):
    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True
    )

    namespace: str
    query: str
    camera: str
    rule: str
    model: str
    track: str | None = None
    label: str | None = None
    score: float | None = None
    box: tuple[float, float, float, float] | None = None
    """x1, y1, x2, y2 in pixels of the upright source frame."""
    width: int | None = None
    height: int | None = None
    seconds: float | None = None
    """The position in a file. Live cameras have none."""
    duration_seconds: float | None = None
    zone: str | None = None
    line: str | None = None
    direction: str | None = None
    count: int | None = None
    evidence: Literal["detection", "foreground"] | None = None
    reason: str | None = None
    snapshot: str | None = Field(default=None, pattern=SNAPSHOT_NAME)


class Event(Message):
    specversion: Literal["1.0"] = "1.0"
    id: str
    source: str
    type: str
    subject: str
    time: AwareDatetime
    datacontenttype: Literal["application/json"] = "application/json"
    data: EventData

    @property
    def transition(self) -> str:
        return self.type.removeprefix(TYPE_PREFIX)

    def to_line(self) -> str:
        return self.model_dump_json(exclude_none=True)


class Claim(Message):
    """A new owner's word that it answers for a binding from `time_s` on."""

    binding_uid: str
    epoch: int
    time_s: float


class Takeover(Message):
    """A claim, with the checkpoint that a handover brought. The answer is the latest checkpoint."""

    claim: Claim
    checkpoint: Checkpoint | None = None


class Batch(Message):
    """Events of one owner, in order, with the checkpoint that follows them."""

    claim: Claim
    events: tuple[Event, ...] = ()
    snapshots: dict[str, bytes] = {}
    checkpoint: Checkpoint


class EventFilter(Message):
    namespace: str | None = None
    query: str | None = None
    camera: str | None = None
    label: str | None = None
    since: datetime | None = None
    limit: int = Field(default=100, ge=1, le=10_000)
