"""What the planner asks of the `select` and `retrain` functions, and what they answer.

A request holds all that its function needs beside the zoo, and can be repeated without harm.
"""

from collections.abc import Hashable
from typing import Annotated, ClassVar, Literal

from pydantic import ConfigDict, Field

from gecko_core.api import EdgeModel
from gecko_core.api.base import Key
from gecko_core.api.binding import Basis
from gecko_core.api.model import ModelFormat, Stage, Weights
from gecko_core.messages import Message
from gecko_core.storage.zoo.catalog import Catalog
from gecko_core.storage.zoo.layout import DataSetKey
from gecko_core.storage.zoo.records import Finding
from gecko_core.vision.features import Features
from gecko_core.vision.scores import Tally

Function = Literal["select", "retrain"]
REFUSAL_HEADER = "Gecko-Refusal"
"""Marks a body as a function's own message, which is safe to show, and not a proxy's page."""


class ModelRef(Message):
    name: str
    weights: Weights
    classes: tuple[str, ...]
    format: ModelFormat | None = None

    @classmethod
    def of(cls, model: EdgeModel) -> "ModelRef":
        spec = model.spec
        return cls(name=model.name, weights=spec.weights, classes=spec.classes, format=spec.format)


class Selection(Message):
    id: str
    model: str
    basis: Basis
    f1: dict[str, float] = {}
    """What each candidate is expected to reach."""


class Service(Message):
    """What a model gives one camera."""

    model: str
    tally: Tally
    cost: float
    """Its CPU time for a frame, as a share of the generic model's."""


class CameraOutcome(Message):
    camera: Key
    trained_frames: int
    held_out_frames: int
    before: Service
    after: Service

    @property
    def gains(self) -> bool:
        return self.after.model != self.before.model

    @property
    def message(self) -> str:
        before, after = (
            f"{each.model} has F1 {each.tally.f1:.2f} at {each.cost:.0%} of the generic model's CPU"
            for each in (self.before, self.after)
        )
        frames = f"on {self.held_out_frames} held-out frames"
        return (
            f"{frames}, {after}; {before}" if self.gains else f"no clear gain: {frames}, {before}"
        )


class Outcome(Message):
    model: str | None = None
    """The new model that most cameras get, if any was good enough to keep."""
    message: str
    before: Tally = Tally()
    after: Tally = Tally()
    trained_frames: int = 0
    held_out_frames: int = 0
    failed: bool = False
    """Whether the retraining was impossible. Its examples are then kept."""
    classes: tuple[str, ...] = ()
    """What it was for."""
    cameras: tuple[CameraOutcome, ...] = ()
    """Those whose examples it used. The fields above are their sums."""


Step = Literal[
    "Labelling", "Verifying", "Scoring", "Training", "Checking", "Publishing", "Filing", "Done"
]


class Progress(Message):
    step: Step
    done: int = 0
    total: int = 0
    findings: tuple[Finding, ...] = ()
    outcome: Outcome | None = None


class Audit(Message):
    frames: dict[str, int] = {}
    tallies: dict[str, Tally] = {}
    """Both by query."""
    rolled_back: tuple[str, ...] = ()
    """Models that no longer serve this camera."""
    waiting: int = 0
    """Frames that this call had no time for."""


_Scope = Annotated[str, Field(alias="realm")]
"""Whose models and scenes a request may use: see `layout`."""


class Request(Message):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    function: ClassVar[Function]
    path: ClassVar[str]
    answer: ClassVar[type[Message]]

    @property
    def subject(self) -> Hashable:
        """What it is about. One call on a subject is in flight at a time."""
        return self.path


class CatalogRequest(Request):
    function, path, answer = "select", "/v1/catalog", Catalog

    decisions: dict[str, Stage] = {}
    """What users have said of models."""


class SelectRequest(Request):
    function, path, answer = "select", "/v1/select", Selection

    id: str
    binding: Key
    scope: _Scope
    features: Features
    candidates: tuple[str, ...]
    generic: str
    running: tuple[str, ...] = ()
    """In the order in which a near tie prefers them."""
    target_accuracy: float | None = None
    """The F1 that is enough. Without one, the best that any model reaches is wanted."""

    @property
    def subject(self) -> Hashable:
        return self.path, self.binding


class RetrainRequest(Request):
    function, path, answer = "retrain", "/v1/retrain", Progress

    camera: Key
    others: tuple[Key, ...] = ()
    """More cameras of the same data set, whose examples are used too if they have enough."""
    scope: _Scope
    parent: ModelRef
    """What training starts from."""
    spare_parents: tuple[ModelRef, ...] = ()
    """If the parent is of a family that cannot be trained, the first of these that can stands in."""
    generic: ModelRef
    classes: tuple[str, ...]
    descriptions: dict[str, str] = {}
    """The words for each class, if words define them."""
    preview: bool = False
    """Stop once the teacher has said what it finds."""
    after_examples: int
    require_approval: bool = False
    in_use: tuple[str, ...] = ()
    """Models that retention must keep."""

    @property
    def data_set(self) -> DataSetKey:
        return DataSetKey(self.scope, self.classes)

    @property
    def subject(self) -> Hashable:
        return self.data_set


class AuditRequest(Request):
    function, path, answer = "retrain", "/v1/audit", Audit

    camera: Key
    queries: dict[str, tuple[str, ...]]
    """The classes of each."""
    parents: dict[str, ModelRef] = {}
    """By the name of a retrained model."""

    @classmethod
    def subject_of(cls, camera: Key) -> Hashable:
        return cls.path, camera

    @property
    def subject(self) -> Hashable:
        return self.subject_of(self.camera)
