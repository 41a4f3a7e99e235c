"""The queue of retrainings, and the audits that measure accuracy (§III-D)."""

from collections.abc import Iterator

from gecko_core.api.base import Key
from gecko_core.planner.builder import Draft, StreamDraft
from gecko_core.planner.memory import Retraining
from gecko_core.protocol.calls import Audit, AuditRequest, ModelRef, Progress, RetrainRequest
from gecko_core.storage.zoo.layout import Topic
from gecko_core.vision.labels import whole_families

RECOUNT_S = 45.0
"""Until a pod has counted the zoo's examples again, its figure includes those that were just used."""
REST_AFTER_NO_GAIN_S = 6 * 3600.0
AUDIT_BATCH = 3


def retrain(draft: Draft) -> Iterator[RetrainRequest]:
    """A retraining that has begun goes on after its stream has moved, as to the model that it made."""
    assert draft.snapshot.learning
    queue, draft.memory.retrainings = draft.memory.retrainings, {}
    _enqueue(draft, queue)
    places, ahead = draft.snapshot.learning.max_retrainings, 0
    for topic, entry in queue.items():
        stream, answer = draft.streams.get(entry.binding), draft.answer(topic)
        if not stream or not stream.need.mines or topic.model not in draft.snapshot.models:
            continue
        progress = (
            answer.value
            if isinstance(answer.value, Progress) and answer.asked_s >= entry.queued_s
            else None
        )
        if progress and progress.step == "Done":
            _tell_of_outcome(draft, stream, progress)
            continue
        draft.memory.retrainings[topic] = entry
        stream.hindrance = stream.hindrance or answer.fault
        assert stream.need.learning
        hours = stream.need.learning.retraining.schedule
        if hours and not hours.is_open(draft.now_s):
            stream.retraining = "Queued: waiting for the allowed hours"
        elif draft.now_s < answer.retry_at_s:
            stream.retraining = "Queued: waiting to try again"
        elif places:
            places -= 1
            stream.retraining = f"Retraining: {progress.step if progress else 'Labelling'}"
            yield entry.request
        else:
            ahead += 1
            stream.retraining = f"Queued: number {ahead}"


def audit(draft: Draft) -> Iterator[AuditRequest]:
    models = draft.snapshot.models
    for stream in draft.streams.values():
        if not stream.owner or not (report := draft.learning_report(stream)):
            continue
        need, model = stream.need, models.get(stream.owner.model)
        answer = draft.answer(AuditRequest.subject_of(need.camera.key))
        if isinstance(answer.value, Audit):
            due = answer.value.waiting or (
                report.audits >= AUDIT_BATCH and draft.now_s > answer.at_s + RECOUNT_S
            )
        else:  # after a restart, the figures that status shows have to be fetched again
            due = report.audits >= AUDIT_BATCH or any(
                query.status.accuracy for query in need.queries
            )
        if due and model and draft.now_s >= answer.retry_at_s:
            parent = models.get(model.spec.parent or "") if model.spec.learned else None
            yield AuditRequest(
                camera=need.camera.key,
                queries={query.name: draft.labels_of(query, stream) for query in need.queries},
                parents={model.name: ModelRef.of(parent)} if parent else {},
            )


def _enqueue(draft: Draft, queue: dict[Topic, Retraining]) -> None:
    models = draft.snapshot.models
    undecided = {
        Topic(Key(learned.namespace, learned.camera), model.spec.parent or "")
        for model in models.values()
        if (learned := model.spec.learned) and model.status.stage == "Candidate"
    }
    for stream in draft.streams.values():
        need, report = stream.need, draft.learning_report(stream)
        if not (need.mines and need.learning and report and stream.is_on_its_model):
            continue
        topic, settings = Topic(need.camera.key, need.model), need.learning.retraining
        if (
            report.examples < settings.after_examples
            or topic in queue
            or topic in undecided
            or _rests(draft, topic)
        ):
            continue
        request = RetrainRequest(
            camera=topic.camera,
            realm=draft.realm(stream),
            parent=ModelRef.of(models[need.model]),
            generic=ModelRef.of(models[need.candidates[0]]),
            classes=tuple(
                sorted(whole_families(draft.all_labels(stream), models[need.model].spec.classes))
            ),
            after_examples=settings.after_examples,
            require_approval=settings.require_approval,
            in_use=draft.models_in_use(),
        )
        queue[topic] = Retraining(request, stream.key, draft.now_s)


def _rests(draft: Draft, topic: Topic) -> bool:
    answer = draft.answer(topic)
    if not isinstance(answer.value, Progress) or answer.value.step != "Done":
        return False
    no_gain = answer.value.outcome and not answer.value.outcome.model
    return draft.now_s < answer.at_s + (REST_AFTER_NO_GAIN_S if no_gain else RECOUNT_S)


def _tell_of_outcome(draft: Draft, stream: StreamDraft, progress: Progress) -> None:
    if outcome := progress.outcome:
        stream.retrained = f"Retrained: {outcome.message}"
        draft.tell_of_stream(stream, "Retrained" if outcome.model else "NoGain", outcome.message)
