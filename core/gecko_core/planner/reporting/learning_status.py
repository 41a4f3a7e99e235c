"""What bindings and queries say of their retraining and their accuracy."""

from collections.abc import Sequence

from gecko_core.api import VideoQuery
from gecko_core.api.learning import Accuracy
from gecko_core.planner.builder import PlanBuilder, PlannedStream
from gecko_core.protocol.calls import Audit, AuditRequest, CatalogRequest
from gecko_core.vision.scores import Tally


def of_stream(builder: PlanBuilder, stream: PlannedStream) -> str | None:
    if not stream.desired.learning:
        return None
    report = builder.learning_report(stream)
    faults = (
        stream.learning_fault,
        report.fault if report else None,
        builder.answer(CatalogRequest.path).fault,
        builder.answer(AuditRequest.subject_of(stream.desired.camera.key)).fault,
    )
    if fault := next(filter(None, faults), None):
        return f"{fault.reason}: {fault.message}"
    before = stream.binding.status.learning if stream.binding else None
    outcome = before if before and before.startswith(("Retrained", "RetrainingFailed")) else None
    return stream.retraining or stream.retrained or outcome


def of_query(
    builder: PlanBuilder, query: VideoQuery, streams: Sequence[PlannedStream]
) -> dict[str, object]:
    steps = [stream.retraining for stream in streams if stream.retraining]
    cameras = {stream.desired.camera.key for stream in streams}
    answers = (builder.answer(AuditRequest.subject_of(camera)).value for camera in cameras)
    audits = [each for each in answers if isinstance(each, Audit) and query.name in each.tallies]
    accuracy = query.status.accuracy
    if audits:
        tally = Tally.total(each.tallies[query.name] for each in audits)
        frames = sum(each.frames[query.name] for each in audits)
        accuracy = Accuracy(f1=round(tally.f1, 3), frames=frames, objects=tally.reference)
    queued = sum(step.startswith("Queued") for step in steps)
    return {"accuracy": accuracy, "retraining": len(steps) - queued, "queued": queued}
