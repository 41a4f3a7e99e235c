"""Keeps the zoo and its EdgeModels alike. Models and their stages come from it; decisions go to it."""

from collections.abc import Iterator

from gecko_core.api import EdgeModel
from gecko_core.api.base import ObjectMeta
from gecko_core.api.model import EdgeModelSpec, Stage
from gecko_core.names import ZOO_LABEL
from gecko_core.planner.builder import PlanBuilder
from gecko_core.planner.candidates import is_from_zoo
from gecko_core.protocol.calls import Audit, CatalogRequest, Progress
from gecko_core.storage.zoo.catalog import Catalog, CatalogEntry
from gecko_core.storage.zoo.records import BY_DECISION, ModelRecord

REFRESH_S = 600.0
"""Long enough for the function to scale to zero in between."""


def refresh(builder: PlanBuilder) -> Iterator[CatalogRequest]:
    assert builder.snapshot.learning
    answer = builder.answer(CatalogRequest.path)
    decisions = {
        name: stage
        for name, entry in builder.catalog.items()
        if name in builder.snapshot.models
        and (stage := _decision(builder.snapshot.models[name], entry.record))
    }
    outdated = any(
        each.at_s > answer.asked_s and _changed_the_zoo(each.value)
        for each in builder.snapshot.learning.answers.values()
    )
    if decisions or outdated or not answer.value or builder.now_s > answer.at_s + REFRESH_S:
        yield CatalogRequest(decisions=decisions)


def new_models(builder: PlanBuilder) -> Iterator[EdgeModel]:
    return (
        edge_model(entry)
        for name, entry in builder.catalog.items()
        if name not in builder.snapshot.models
    )


def dropped_models(builder: PlanBuilder) -> Iterator[EdgeModel]:
    if isinstance(builder.answer(CatalogRequest.path).value, Catalog):
        yield from (
            model
            for name, model in builder.snapshot.models.items()
            if is_from_zoo(model) and name not in builder.catalog
        )


def edge_model(entry: CatalogEntry) -> EdgeModel:
    record = entry.record
    return EdgeModel(
        metadata=ObjectMeta(name=record.name, labels={ZOO_LABEL: "true"}),
        spec=EdgeModelSpec(
            weights=entry.weights,
            classes=record.classes,
            format=record.format,
            parent=record.parent,
            learned=record.learned,
        ),
    )


def _decision(model: EdgeModel, record: ModelRecord) -> Stage | None:
    """An approval that still stands does not undo what an audit found."""
    if model.spec.decision == "RollBack" and record.stage != "RolledBack":
        return "RolledBack"
    undoes_own = record.stage == "RolledBack" and record.note == BY_DECISION
    if model.spec.decision == "Approve" and (record.stage == "Candidate" or undoes_own):
        return "Promoted"
    return None


def _changed_the_zoo(answer: object) -> bool:
    if isinstance(answer, Progress):
        return answer.step == "Done" or (answer.step == "Scoring" and bool(answer.findings))
    return isinstance(answer, Audit) and bool(answer.rolled_back)
