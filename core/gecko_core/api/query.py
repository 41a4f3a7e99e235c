"""VideoQuery: what to find, on which cameras, and under which rule."""

from typing import Annotated, Literal, NamedTuple

from pydantic import Field, field_validator

from gecko_core.api.base import (
    BY_NAME,
    ApiModel,
    Check,
    Column,
    ObjectName,
    Resource,
    ShortName,
    Status,
    names_differ,
)
from gecko_core.api.learning import Accuracy, DescribedClass, Learning
from gecko_core.api.schedule import Schedule
from gecko_core.api.selector import LabelSelector
from gecko_core.api.sink import Sink, SinkStatus
from gecko_core.vision.descriptions import MAX_DESCRIPTION_LENGTH, MAX_DESCRIPTIONS

_Words = Annotated[str, Field(pattern=r"[^\s.]", max_length=MAX_DESCRIPTION_LENGTH)]

RuleType = Literal[
    "Present", "Enters", "Leaves", "Dwells", "Crosses", "CountAbove", "CountBelow", "Unattended",
    "SpeedAbove",
]  # fmt: skip


def _needs(field: str, *types: RuleType) -> Check:
    return Check(
        f"{field} is required for {', '.join(types)}",
        f"has(self.{field}) || !(self.type in {list(types)})",
        lambda self: getattr(self, field) is not None or self.type not in types,
    )


def _only(field: str, *types: RuleType) -> Check:
    return Check(
        f"{field} applies only to {', '.join(types)}",
        f"!has(self.{field}) || self.type in {list(types)}",
        lambda self: getattr(self, field) is None or self.type in types,
    )


class Rule(ApiModel):
    type: RuleType = "Present"
    """What makes an event."""
    zone: ShortName | None = None
    """The Camera's zone to watch. Without one, the whole picture."""
    line: ShortName | None = None
    """For Crosses: the Camera's line."""
    direction: Literal["LeftToRight", "RightToLeft"] | None = None
    """For Crosses: the direction that counts. Without one, both do."""
    seconds: float | None = Field(default=None, ge=0, le=604800)
    """How long an object dwells or lies unattended, or how long a count holds (1 by default)."""
    count: int | None = Field(default=None, ge=0, le=10000)
    """For CountAbove and CountBelow: the number that must be passed."""
    distance: float | None = Field(default=None, gt=0, le=100)
    """For Unattended: how near a person must be to attend it, in their own heights (1 by default)."""
    kmh: float | None = Field(default=None, ge=0, le=1000)
    """For SpeedAbove: the limit. The Camera must state points on the ground."""

    checks = (
        _needs("zone", "Enters", "Leaves"),
        _needs("line", "Crosses"),
        _needs("seconds", "Dwells", "Unattended"),
        _needs("count", "CountAbove", "CountBelow"),
        _needs("kmh", "SpeedAbove"),
        _only("kmh", "SpeedAbove"),
        _only("line", "Crosses"),
        _only("direction", "Crosses"),
        _only("seconds", "Dwells", "Unattended", "CountAbove", "CountBelow"),
        _only("count", "CountAbove", "CountBelow"),
        _only("distance", "Unattended"),
        Check(
            "Crosses takes a line, not a zone",
            "self.type != 'Crosses' || !has(self.zone)",
            lambda self: self.type != "Crosses" or self.zone is None,
        ),
    )


class Rate(ApiModel):
    min_fps: float = Field(default=0.1, ge=0.01, le=120)
    """Analyse at least this many frames a second, even when nothing changes."""
    max_fps: float = Field(default=5, ge=0.01, le=120)
    """Analyse at most this many frames a second."""
    wake_within_seconds: float = Field(default=2.5, ge=0.1, le=60)
    """The longest that a change to an idle scene goes unnoticed. Below the camera's keyframe
    interval, every frame has to be decoded."""
    skipping: Literal["Adaptive", "AIMD"] = "Adaptive"
    """Adaptive also watches the pixels. AIMD is the paper's controller alone, for comparison."""

    checks = (
        Check(
            "minFps must not exceed maxFps",
            "self.minFps <= self.maxFps",
            lambda self: self.min_fps <= self.max_fps,
        ),
    )


class Measure(ApiModel):
    zones: tuple[ShortName, ...] = Field(default=(), max_length=32)
    """Zones of the Camera, whose entries, exits, occupancy and stays are measured."""
    lines: tuple[ShortName, ...] = Field(default=(), max_length=32)
    """Lines of the Camera, whose crossings are measured."""


class Place(NamedTuple):
    """A zone or a line that a query measures. The zone with no name is the whole picture."""

    shape: Literal["zone", "line"]
    name: str
    directions: tuple[Literal["LeftToRight", "RightToLeft", "In", "Out"], ...]


class VideoQuerySpec(ApiModel):
    objects: tuple[Annotated[str, Field(min_length=1, max_length=63)], ...] = Field(
        min_length=1, max_length=80
    )
    """The classes to find, such as person, or aliases such as luggage and vehicle."""
    descriptions: dict[str, _Words] = Field(default={}, max_length=MAX_DESCRIPTIONS)
    """Defines objects that no model knows, such as `cone: orange traffic cone, not a bollard`. Gecko
    learns a model for them from the cameras' frames."""
    camera_selector: LabelSelector
    """Which Cameras of this namespace to watch. An empty selector takes them all."""
    rule: Rule = Rule()
    """When an object makes an event. By default, when it appears and when it has gone."""
    measure: Measure = Measure()
    """Places to measure for reports, beside the rule's own. Movements between them are counted too."""
    events: bool = True
    """Raise events. Without them, the query only measures, and keeps no snapshot or clip."""
    min_score: float = Field(default=0.35, ge=0.1, le=1)
    """The confidence that an object must reach once in order to count."""
    min_size: float = Field(default=0, ge=0, le=1)
    """The height that an object must reach once in order to count, as a share of the picture's."""
    cooldown_seconds: float = Field(default=0, ge=0, le=604800)
    """After an alert on a camera, raise no other there for this long."""
    schedule: Schedule | None = None
    """When the query raises events and measures. Without one, always."""
    target_accuracy: float | None = Field(default=None, ge=0, le=1)
    """The F1 that is enough. Gecko runs the cheapest model and rate that reach it. Without one, it
    runs the cheapest model that is about as accurate as the best."""
    rate: Rate = Rate()
    """Bounds on frame skipping. A camera follows the most demanding of its queries."""
    priority: int = Field(default=10, ge=1, le=100)
    """Higher priorities are placed first, and an overloaded model is shared in this proportion."""
    model: ObjectName | None = None
    """Pins the query to this EdgeModel. Without one, a model is selected for each camera."""
    learning: Learning = Learning()
    """How models are selected and retrained. A camera follows its query of the highest priority."""
    suspend: bool = False
    """Stop the query without deleting it."""
    clips: bool = True
    """Keep a short clip of each alert."""
    sinks: tuple[Sink, ...] = Field(default=(), max_length=16, json_schema_extra=BY_NAME)
    """Where events are sent, beside the store."""

    _names_differ = field_validator("sinks")(names_differ)

    @property
    def measured_places(self) -> tuple[Place, ...]:
        """The rule's own place is counted in the directions that the rule asks about."""
        rule, zones, lines = self.rule, self.measure.zones, self.measure.lines
        places = [Place("zone", name, ("In", "Out")) for name in zones]
        places += [Place("line", name, ("LeftToRight", "RightToLeft")) for name in lines]
        if rule.line and rule.line not in lines:
            ways = (rule.direction,) if rule.direction else ("LeftToRight", "RightToLeft")
            places.append(Place("line", rule.line, ways))  # type: ignore[arg-type]
        if rule.zone and rule.zone not in zones:
            sides = {"Enters": ("In",), "Leaves": ("Out",)}.get(rule.type, ("In", "Out"))
            places.append(Place("zone", rule.zone, sides))  # type: ignore[arg-type]
        return tuple(dict.fromkeys(places)) or (Place("zone", "", ("In",)),)


class VideoQueryStatus(Status):
    cameras: int = 0
    """How many cameras the selector matches."""
    streaming: int = 0
    """How many of them are being analysed for this query."""
    accuracy: Accuracy | None = None
    """How well it is answered, once random frames have been checked."""
    descriptions: tuple[DescribedClass, ...] = ()
    """The objects that are defined in words."""
    retraining: int = 0
    """How many of its cameras' models are being retrained."""
    queued: int = 0
    """How many wait for their turn. Each StreamBinding gives its place in the queue."""
    sinks: tuple[SinkStatus, ...] = ()
    """How each sink is doing."""


class VideoQuery(Resource):
    """A standing question about live cameras."""

    plural = "videoqueries"
    short_name = "vq"
    columns = (
        Column("Rule", ".spec.rule.type"),
        Column("Cameras", ".status.cameras", "integer"),
        Column("Streaming", ".status.streaming", "integer"),
        Column("F1", ".status.accuracy.f1", "number"),
    )

    kind: Literal["VideoQuery"] = "VideoQuery"
    spec: VideoQuerySpec
    """The question."""
    status: VideoQueryStatus = VideoQueryStatus()
    """Whether it is being answered."""
