"""StreamBinding: one attachment of a camera to a model pod. Only the operator writes it."""

from typing import Literal

from pydantic import Field

from gecko_core.api.base import ApiModel, Check, Column, ObjectName, Resource, Status

MoveReason = Literal["Fork", "Join", "Drain", "Rollout", "Transfer"]
Basis = Literal["Predictor", "NearestScene", "Shared", "Generic"]


class StreamBindingSpec(ApiModel):
    camera: ObjectName
    """The Camera that is attached."""
    slot: int = Field(default=0, ge=0)
    """Tells a camera's bindings apart. It has several only when no one model covers its queries."""
    queries: tuple[ObjectName, ...]
    """The VideoQueries that share this attachment."""
    descriptions: dict[str, str] = {}
    """The classes defined in words, if this attachment is for such."""

    checks = (
        Check(
            "a binding serves at least one query",
            "size(self.queries) > 0",
            lambda self: self.queries,
        ),
    )


class Owner(ApiModel):
    pod: str
    """The model pod's name, in the operator's namespace."""
    node: str
    """The node that it runs on."""
    model: str
    """The EdgeModel that it runs for this stream."""
    boot_id: str | None = None
    """The start of the pod's process that the epoch was granted to; absent until it reports."""


class Handover(ApiModel):
    id: str
    """Tells this attempt from earlier ones."""
    to: str
    """The destination pod."""
    reason: MoveReason
    """Why the stream moves."""
    step: Literal["Warming", "Cutting"]
    """Warming until the destination acknowledges; Cutting until the source has checkpointed."""


class Selected(ApiModel):
    id: str
    """The pod's request that this answers."""
    model: str
    """The EdgeModel that suits the scene best. The stream's pod loads it when there is memory."""
    basis: Basis
    """What the choice rests on. Shared is the namespace's common model, for a scene not yet known."""
    f1: float | None = None
    """What the model is expected to reach on this scene; absent if that has not been measured."""
    target_accuracy: float | None = None
    """The F1 that it was selected to reach, if all the stream's queries have a target."""


class StreamBindingStatus(Status):
    owner: Owner | None = None
    """The one pod whose events count; absent while the stream waits for a place."""
    epoch: int = 0
    """Grows with each new owner. Track ids are minted from it, and it fences old owners off."""
    handover: Handover | None = None
    """The move that is under way."""
    takeover_gap_seconds: float | None = None
    """The time between the last frame that the previous owner analysed and this owner's first."""
    selected: Selected | None = None
    """The latest selection of a model."""
    learning: str | None = None
    """The retraining that is queued or under way, how the last one ended, or what hinders it."""


class StreamBinding(Resource):
    """One attachment of a camera, shared by every query that it serves."""

    plural = "streambindings"
    short_name = "sb"
    columns = (
        Column("Model", ".status.owner.model"),
        Column("Node", ".status.owner.node"),
        Column("Epoch", ".status.epoch", "integer"),
        Column("Moving", ".status.handover.reason"),
    )

    kind: Literal["StreamBinding"] = "StreamBinding"
    spec: StreamBindingSpec
    """The camera, and the queries that share it."""
    status: StreamBindingStatus = StreamBindingStatus()
    """Who serves the stream."""
