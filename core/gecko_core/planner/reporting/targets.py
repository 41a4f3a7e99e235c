"""Says when a query's target accuracy is missed on a camera, or cannot be checked yet."""

from collections.abc import Sequence

from gecko_core.api import VideoQuery
from gecko_core.planner.builder import PlanBuilder, PlannedStream
from gecko_core.planner.reporting.conditions import Readiness
from gecko_core.planner.scheduling.accuracy import estimate

_UNKNOWN = "AccuracyUnknown"


def of_query(
    builder: PlanBuilder, query: VideoQuery, streams: Sequence[PlannedStream]
) -> Readiness | None:
    """None if every camera meets the target. A miss comes before a camera that is not measured."""
    doubts = [(each, doubt) for each in streams if (doubt := _doubt(builder, each, query))]
    if not doubts:
        return None
    stream, worst = min(doubts, key=lambda pair: pair[1].reason == _UNKNOWN)
    others = sum(doubt.reason == worst.reason for _, doubt in doubts) - 1
    cameras = f"camera {stream.desired.camera.name}" + (f" (and {others} more)" if others else "")
    return Readiness(True, worst.reason, f"{cameras}: {worst.message}")


def notify(builder: PlanBuilder) -> None:
    """Tells of each doubt once, when the stream has settled on a model."""
    told, builder.memory.doubts = builder.memory.doubts, {}
    for stream in builder.streams.values():
        for query in stream.desired.queries:
            if not (doubt := _doubt(builder, stream, query)):
                continue
            key = stream.key, query.name
            if key in told:
                builder.memory.doubts[key] = told[key]
            if told.get(key) != doubt.reason and _has_settled(builder, stream):
                builder.memory.doubts[key] = doubt.reason
                message = f"query {query.name}: {doubt.message}"
                builder.notify_stream(
                    stream, doubt.reason, message, warning=doubt.reason != _UNKNOWN
                )


def _doubt(builder: PlanBuilder, stream: PlannedStream, query: VideoQuery) -> Readiness | None:
    if (target := query.spec.target_accuracy) is None or not stream.owner:
        return None
    model = stream.owner.model
    if not (found := estimate(builder, stream, query)):
        message = (
            f"the F1 of {model} is not measured here yet, "
            f"so the target of {target:g} may not be met"
        )
        return Readiness(True, "AccuracyUnknown", message)
    if found.f1 >= target:
        return None
    if found.source == "Audits":
        message = f"audits measure an F1 of {found.f1:g}, below the target of {target:g}"
    elif _is_selected_for_its_target(stream):
        message = f"no model meets the target of {target:g}; {model} has an F1 of {found.f1:g}"
    else:
        message = f"{model} has an F1 of {found.f1:g}, and none is selected for {target:g} yet"
    return Readiness(True, "BelowTarget", message)


def _has_settled(builder: PlanBuilder, stream: PlannedStream) -> bool:
    """Whether it is analysed by the model that it will keep for now."""
    report = builder.report_of(stream, stream.owner.pod if stream.owner else None)
    if not report or not report.queries or not stream.is_on_its_model:
        return False
    if not (stream.desired.learning and stream.desired.candidates[1:]):
        return True
    ask = report.learning.ask if report.learning else None
    stored = stream.binding.status.selected if stream.binding else None
    answered = ask and stored and stored.id == ask.id and _is_selected_for_its_target(stream)
    return bool(answered or stream.learning_fault)


def _is_selected_for_its_target(stream: PlannedStream) -> bool:
    return stream.selected is not None and stream.selected.target_accuracy == stream.target_accuracy
