"""The queue of retrainings, and the audits that measure accuracy (§III-D)."""

from collections.abc import Iterator

from gecko_core.api.base import Key
from gecko_core.planner.builder import PlanBuilder, PlannedStream
from gecko_core.planner.memory import QueuedRetraining
from gecko_core.protocol.calls import Audit, AuditRequest, ModelRef, Progress, RetrainRequest
from gecko_core.storage.zoo.layout import TrainingKey
from gecko_core.vision.labels import whole_families

RECOUNT_S = 45.0
"""Until a pod has counted the zoo's examples again, its figure includes those that were just used."""
PAUSE_AFTER_NO_GAIN_S = 6 * 3600.0
AUDIT_BATCH = 3


def retrain(builder: PlanBuilder) -> Iterator[RetrainRequest]:
    """A retraining that has begun goes on after its stream has moved, as to the model that it made."""
    assert builder.snapshot.learning
    queue, builder.memory.retrainings = builder.memory.retrainings, {}
    _enqueue(builder, queue)
    places, ahead = builder.snapshot.learning.max_retrainings, 0
    for training_key, entry in queue.items():
        stream, answer = builder.streams.get(entry.binding), builder.answer(training_key)
        if (
            not stream
            or not stream.desired.mines
            or training_key.model not in builder.snapshot.models
        ):
            continue
        progress = (
            answer.value
            if isinstance(answer.value, Progress) and answer.asked_s >= entry.queued_s
            else None
        )
        if progress and progress.step == "Done":
            _notify_outcome(builder, stream, progress)
            continue
        builder.memory.retrainings[training_key] = entry
        stream.learning_fault = stream.learning_fault or answer.fault
        assert stream.desired.learning
        hours = stream.desired.learning.retraining.schedule
        if hours and not hours.is_open(builder.now_s):
            stream.retraining = "Queued: waiting for the allowed hours"
        elif builder.now_s < answer.retry_at_s:
            stream.retraining = "Queued: waiting to try again"
        elif places:
            places -= 1
            stream.retraining = f"Retraining: {progress.step if progress else 'Labelling'}"
            yield _request(builder, stream, training_key.model)
        else:
            ahead += 1
            stream.retraining = f"Queued: number {ahead}"


def audit(builder: PlanBuilder) -> Iterator[AuditRequest]:
    models = builder.snapshot.models
    for stream in builder.streams.values():
        if not stream.owner or not (report := builder.learning_report(stream)):
            continue
        desired, model = stream.desired, models.get(stream.owner.model)
        answer = builder.answer(AuditRequest.subject_of(desired.camera.key))
        if isinstance(answer.value, Audit):
            due = answer.value.waiting or (
                report.audits >= AUDIT_BATCH and builder.now_s > answer.at_s + RECOUNT_S
            )
        else:  # after a restart, the figures that status shows have to be fetched again
            due = report.audits >= AUDIT_BATCH or any(
                query.status.accuracy for query in desired.queries
            )
        if due and model and builder.now_s >= answer.retry_at_s:
            parent = models.get(model.spec.parent or "") if model.spec.learned else None
            yield AuditRequest(
                camera=desired.camera.key,
                queries={query.name: builder.labels_of(query, stream) for query in desired.queries},
                parents={model.name: ModelRef.of(parent)} if parent else {},
            )


def _enqueue(builder: PlanBuilder, queue: dict[TrainingKey, QueuedRetraining]) -> None:
    models = builder.snapshot.models
    undecided = {
        TrainingKey(Key(learned.namespace, learned.camera), model.spec.parent or "")
        for model in models.values()
        if (learned := model.spec.learned) and model.status.stage == "Candidate"
    }
    for stream in builder.streams.values():
        desired, report = stream.desired, builder.learning_report(stream)
        if not (desired.mines and desired.learning and report and stream.is_on_its_model):
            continue
        training_key, settings = (
            TrainingKey(desired.camera.key, desired.model),
            desired.learning.retraining,
        )
        if (
            report.examples < settings.after_examples
            or training_key in queue
            or training_key in undecided
            or _is_paused(builder, stream, training_key)
        ):
            continue
        queue[training_key] = QueuedRetraining(stream.key, builder.now_s)


def _request(builder: PlanBuilder, stream: PlannedStream, parent: str) -> RetrainRequest:
    """Made afresh for each call, as queries may change and models be pinned while a retraining waits."""
    desired, models = stream.desired, builder.snapshot.models
    assert desired.learning
    return RetrainRequest(
        camera=desired.camera.key,
        scope=builder.scope(stream),
        parent=ModelRef.of(models[parent]),
        generic=ModelRef.of(models[desired.candidates[0]]),
        classes=_classes(builder, stream, parent),
        after_examples=desired.learning.retraining.after_examples,
        require_approval=desired.learning.retraining.require_approval,
        in_use=builder.models_in_use(),
    )


def _classes(builder: PlanBuilder, stream: PlannedStream, parent: str) -> tuple[str, ...]:
    known = builder.snapshot.models[parent].spec.classes
    return tuple(sorted(whole_families(builder.all_labels(stream), known)))


def _is_paused(builder: PlanBuilder, stream: PlannedStream, training_key: TrainingKey) -> bool:
    answer = builder.answer(training_key)
    if not isinstance(answer.value, Progress) or answer.value.step != "Done":
        return False
    outcome = answer.value.outcome
    would_repeat = (
        outcome
        and not outcome.model
        and outcome.classes in ((), _classes(builder, stream, training_key.model))
    )
    return builder.now_s < answer.at_s + (PAUSE_AFTER_NO_GAIN_S if would_repeat else RECOUNT_S)


def _notify_outcome(builder: PlanBuilder, stream: PlannedStream, progress: Progress) -> None:
    if not (outcome := progress.outcome):
        return
    if outcome.failed:
        stream.retrained = f"RetrainingFailed: {outcome.message}"
        builder.notify_stream(stream, "RetrainingFailed", outcome.message, warning=True)
    else:
        stream.retrained = f"Retrained: {outcome.message}"
        builder.notify_stream(stream, "Retrained" if outcome.model else "NoGain", outcome.message)
