"""The operator's side of the one way to move a stream (§III-C).

    Warming   the destination attaches and analyses, and says so: the paper's ACK
    Cutting   the source checkpoints, and holds back what follows
    commit    one status write names the new owner and the next epoch

Each step is stored in the binding's status before any pod hears of it. Until the commit, dropping
the handover undoes it; so whichever process dies, the stream ends with one owner.
"""

from gecko_core.api.binding import Handover, MoveReason
from gecko_core.names import digest
from gecko_core.planner.builder import PlanBuilder, PlannedStream
from gecko_core.planner.pods import PodView
from gecko_core.planner.snapshot import Pod

ATTACH_TIMEOUT_S = 60.0
CUT_TIMEOUT_S = 10.0
SECOND_CLIENT_S = 2.0
_NO_WAY_THERE = ("HostUnreachable", "UnknownHost")


def begin(builder: PlanBuilder, stream: PlannedStream, to: Pod, reason: MoveReason) -> None:
    if stream.owner and stream.owner.boot_id:
        stream.handover = Handover(
            id=digest(stream.uid, builder.now_s), to=to.name, reason=reason, step="Warming"
        )
    else:
        stream.give_to(to)  # it has not started, so there is nothing to hand over


def settle_owners(builder: PlanBuilder) -> None:
    """Takes streams from pods that are gone, and advances the handovers under way."""
    for stream in builder.streams.values():
        if stream.desired.fault:
            stream.owner = stream.handover = None
        if stream.owner and not _holds(builder.pods.get(stream.owner.pod), stream.owner.boot_id):
            if stream.owner.boot_id:
                message = f"pod {stream.owner.pod} on {stream.owner.node} has died or restarted"
                builder.notify_stream(stream, "OwnerLost", message, warning=True)
            stream.owner = None
        if stream.handover:
            _advance(builder, stream, stream.handover)


def grant_epochs(builder: PlanBuilder) -> None:
    """An epoch goes to one boot of one pod, so a restarted process never repeats a track id."""
    for stream in builder.streams.values():
        if stream.owner and not stream.owner.boot_id:
            view = builder.pods[stream.owner.pod]
            if view.report and view.state == "Serving":
                stream.owner = stream.owner.model_copy(update={"boot_id": view.report.boot_id})
                stream.epoch += 1


def _holds(view: PodView | None, boot_id: str | None) -> bool:
    return bool(
        view
        and view.alive
        and (boot_id is None or (view.report and view.report.boot_id == boot_id))
    )


def _advance(builder: PlanBuilder, stream: PlannedStream, handover: Handover) -> None:
    target = builder.pods.get(handover.to)
    if not target or not target.takes_streams:
        cause = target.fault.message if target and target.fault else "the destination is gone"
        _roll_back(builder, stream, None, cause)
    elif not stream.owner:
        stream.give_to(target.pod)
    elif target.state == "Serving":
        waited_s = builder.memory.held_s((handover.id, handover.step), builder.now_s)
        if handover.step == "Warming":
            _await_ack(builder, stream, handover, target.pod, waited_s)
        else:
            _await_cut(builder, stream, handover, target.pod, waited_s)


def _await_ack(
    builder: PlanBuilder, stream: PlannedStream, handover: Handover, target: Pod, waited_s: float
) -> None:
    assert stream.owner
    there, here = (
        builder.report_of(stream, target.name),
        builder.report_of(stream, stream.owner.pod),
    )
    cutting = handover.model_copy(update={"step": "Cutting"})
    fault = there.fault if there and there.state == "Failed" else None
    if (there and there.state == "Streaming") or (fault and here and here.state == "Failed"):
        stream.handover = cutting
    elif fault and fault.reason in _NO_WAY_THERE:
        _roll_back(builder, stream, target, f"{target.node} cannot reach the camera")
    elif (
        fault and builder.memory.held_s((handover.id, "refused"), builder.now_s) >= SECOND_CLIENT_S
    ):
        message = (
            "the camera takes no second client, so it is detached "
            "before it is attached; see takeoverGapSeconds"
        )
        builder.notify_stream(stream, "DetachThenAttach", message, warning=True)
        stream.handover = cutting
    elif waited_s > ATTACH_TIMEOUT_S:
        _roll_back(builder, stream, target, "the destination did not attach in time")


def _await_cut(
    builder: PlanBuilder, stream: PlannedStream, handover: Handover, target: Pod, waited_s: float
) -> None:
    assert stream.owner
    here = builder.report_of(stream, stream.owner.pod)
    if here and here.cut == handover.id and here.checkpoint:
        builder.memory.checkpoints[stream.uid, stream.epoch + 1] = here.checkpoint
        message = (
            f"{handover.reason}: from {stream.owner.node} to "
            f"{target.node}, with {len(here.checkpoint.tracks)} tracks"
        )
        builder.notify_stream(stream, "HandedOver", message)
        stream.give_to(target)
    elif waited_s > CUT_TIMEOUT_S:
        _roll_back(builder, stream, None, "the source did not checkpoint in time")


def _roll_back(
    builder: PlanBuilder, stream: PlannedStream, at_fault: Pod | None, cause: str
) -> None:
    stream.handover = None
    builder.notify_stream(stream, "HandoverRolledBack", cause, warning=True)
    if at_fault:
        builder.avoid(at_fault)
