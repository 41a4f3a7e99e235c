"""EdgeModel: one entry of the zoo."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field

from gecko_core.api.base import ApiModel, Check, Column, ObjectName, Resource, ShortName, Status
from gecko_core.vision.labels import COCO_CLASSES, MAX_CLASSES, MAX_LABEL_LENGTH
from gecko_core.vision.model_formats import MAX_INPUT_PX, ModelFamily, Pixels, Stated

# Only the API server applies this rule: on one machine a model may be a file.
_REMOTE_ONLY: dict[str, Any] = {
    "rule": "self.matches('^(https?|s3)://[^/]')",
    "message": "must start with https://, http:// or s3://",
}

Stage = Literal["Candidate", "Promoted", "RolledBack"]
Role = Literal["Large", "General", "Small", "Group"]
Classes = Annotated[
    tuple[Annotated[str, Field(min_length=1, max_length=MAX_LABEL_LENGTH)], ...],
    Field(max_length=MAX_CLASSES),
]


class Weights(ApiModel):
    uri: str = Field(
        min_length=1,
        max_length=4096,
        json_schema_extra={"x-kubernetes-validations": [_REMOTE_ONLY]},
    )
    """A detector's ONNX file, at a URL or at s3://BUCKET/KEY."""
    sha256: str = Field(pattern="^[0-9a-fA-F]{64}$", max_length=64)
    """The file's SHA-256, in hexadecimal. A file that differs is never loaded."""


class ModelFormat(ApiModel):
    family: ModelFamily | None = None
    """How its outputs are read. YOLOv8 stands for 8 to 11, and YOLO26 for exports that give final boxes."""
    pixels: Pixels | None = None
    """What it was trained on: RGB from 0 to 1, BGR from 0 to 255, or RGB with ImageNet's mean and spread."""
    input_size: int | None = Field(default=None, ge=32, le=MAX_INPUT_PX)
    """The longer side of its input in pixels, for a file that takes any size."""


def stated(classes: Sequence[str], format_: ModelFormat | None) -> Stated:
    known = format_ or ModelFormat()
    return Stated(classes, known.family, known.pixels, known.input_size)


class Demand(ApiModel):
    """What a model asks of one class of device (§III-B)."""

    device_class: ShortName
    """The device class that these figures hold for."""
    base: float = Field(default=0, ge=0, le=1)
    """The share of the device that the model takes with no stream."""
    per_stream: float = Field(gt=0, le=1)
    """The share of the device that each stream adds."""


class CameraAccuracy(ApiModel):
    """How a retrained model did on one camera's held-out frames."""

    camera: str = Field(max_length=320)
    """As NAMESPACE/NAME."""
    f1: float
    """Against the golden model."""
    parent_f1: float
    """The parent's, on the same frames."""


class Learned(ApiModel):
    """Where a retrained model came from, and what it was found good for."""

    namespace: ShortName
    """The namespace whose footage made it."""
    camera: ObjectName
    """The Camera whose footage made it, or the first of them."""
    shared: bool = False
    """Whether it serves other namespaces too."""
    checked: tuple[Classes, ...] = Field(max_length=512)
    """Groups of classes, each scored as one on held-out frames and found no worse than the parent."""
    unseen: Classes = ()
    """Classes that were looked for in those frames, but were neither there nor falsely reported."""
    f1: float
    """Against the golden model, on the held-out frames of the scenes that it may serve."""
    parent_f1: float
    """The parent's, on the same frames."""
    held_out_frames: int
    """How many frames that is."""
    cost: float | None = None
    """Its CPU time for a frame, as a share of the generic model's. Older models have none."""
    cameras: tuple[CameraAccuracy, ...] = Field(default=(), max_length=512)
    """The cameras that it was trained on, each with its accuracy there. Older models list none."""
    role: Role | None = None
    """A Group model serves only its cameras, and a new camera gets only a General one."""
    descriptions: dict[str, str] = {}
    """The words that defined its classes, if any did. Its F1 is then its agreement with the teacher."""
    unix_seconds: int | None = Field(default=None, json_schema_extra={"format": "int64"})
    """When it was learned. Older models do not say."""

    def knows(self, label: str) -> bool:
        return (label,) in self.checked


class EdgeModelSpec(ApiModel):
    weights: Weights
    """Where the model comes from."""
    classes: Classes = Field(default=COCO_CLASSES, min_length=1)
    """The classes in the order of the model's outputs. By default, COCO's 80."""
    format: ModelFormat | None = None
    """What the file does not tell of itself. It is seldom needed."""
    parent: ObjectName | None = None
    """The model that this one was retrained from. Models with no parent are tried first."""
    learned: Learned | None = None
    """Set on a model that Gecko retrained."""
    decision: Literal["Approve", "RollBack"] | None = None
    """Yours to set on a model from the zoo: let a Candidate serve, or take a model out of service."""
    memory_mib: int = Field(default=300, ge=1)
    """The memory that a pod needs for this model before it has streams."""
    demand: tuple[Demand, ...] = Field(default=(), max_length=32)
    """GPU demand for each device class. For other classes it is learned."""

    checks = (
        Check(
            "demand names a device class twice",
            "self.demand.all(a, self.demand.exists_one(b, a.deviceClass == b.deviceClass))",
            lambda self: len({each.device_class for each in self.demand}) == len(self.demand),
        ),
    )


class Replica(ApiModel):
    """One model pod."""

    pod: str
    """The pod's name, in the operator's namespace."""
    node: str
    """The node that it runs on."""
    streams: int
    """How many streams it serves with this model."""
    provider: str | None = None
    """The ONNX Runtime provider in use, once the model is warm."""


class EdgeModelStatus(Status):
    stage: Stage | None = None
    """For a model from the zoo. Only a Promoted one is selected."""
    withdrawn_from: tuple[str, ...] = ()
    """Cameras, as NAMESPACE/NAME, on which audits found it worse than its parent. It serves only others."""
    replicas: tuple[Replica, ...] = ()
    """The pods that run this model."""
    pods: int = 0
    """How many they are."""
    streams: int = 0
    """How many streams they serve."""
    learned_demand: tuple[Demand, ...] = ()
    """GPU demand as measured, for each device class that the model has run on."""


class EdgeModel(Resource):
    """A detector that model pods can run."""

    plural = "edgemodels"
    short_name = "em"
    namespaced = False
    columns = (
        Column("Stage", ".status.stage"),
        Column("F1", ".spec.learned.f1", "number"),
        Column("Cost", ".spec.learned.cost", "number"),
        Column("Pods", ".status.pods", "integer"),
        Column("Streams", ".status.streams", "integer"),
    )

    kind: Literal["EdgeModel"] = "EdgeModel"
    spec: EdgeModelSpec
    """The weights, and what they cost to run."""
    status: EdgeModelStatus = EdgeModelStatus()
    """Where the model runs."""
