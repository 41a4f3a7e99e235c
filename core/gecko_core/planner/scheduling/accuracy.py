"""A stream's accuracy, as far as it is known, and how much of it the queries' target leaves to spare."""

from typing import Literal, NamedTuple

from gecko_core.api import VideoQuery
from gecko_core.planner.builder import PlanBuilder, PlannedStream
from gecko_core.protocol.calls import Audit, AuditRequest

MIN_AUDITED_FRAMES = 12
MIN_AUDITED_OBJECTS = 10
"""Audits with less than this say too little, as an empty scene scores 1 with any model."""


class Estimate(NamedTuple):
    f1: float
    source: Literal["Selection", "Audits"]


def estimate(builder: PlanBuilder, stream: PlannedStream, query: VideoQuery) -> Estimate | None:
    """The lower of what the selection expects of the running model, and what audits have found."""
    known, selected = [], stream.selected
    if selected and selected.f1 is not None and stream.is_on_its_selected_model:
        known.append(Estimate(selected.f1, "Selection"))
    audit = builder.answer(AuditRequest.subject_of(stream.desired.camera.key)).value
    if (
        isinstance(audit, Audit)
        and audit.frames.get(query.name, 0) >= MIN_AUDITED_FRAMES
        and not stream.desired.descriptions
    ):
        tally = audit.tallies[query.name]
        if max(tally.reference, tally.reported) >= MIN_AUDITED_OBJECTS:
            known.append(Estimate(round(tally.f1, 3), "Audits"))
    return min(known, default=None)


def spare_f1(builder: PlanBuilder, stream: PlannedStream) -> float:
    """What every query of the stream can do without."""
    if stream.target_accuracy is None:
        return 0.0
    margins = [
        found.f1 - (query.spec.target_accuracy or 0)
        if (found := estimate(builder, stream, query))
        else 0.0
        for query in stream.desired.queries
    ]
    return max(0.0, round(min(margins), 3))
