"""What each pod is to do. It follows from stored bindings alone, so no pod acts on an unsaved step."""

from collections import defaultdict

from gecko_core.api import EdgeModel
from gecko_core.names import digest
from gecko_core.planner.builder import Draft, StreamDraft
from gecko_core.planner.previews import is_preview
from gecko_core.protocol.sync import (
    AssignedLearning,
    AssignedQuery,
    AssignedStream,
    Assignment,
    LearnedModel,
)


def for_pods(draft: Draft) -> dict[tuple[str, str], Assignment]:
    boots = {name: view.report.boot_id for name, view in draft.pods.items() if view.report}
    streams: defaultdict[str, list[AssignedStream]] = defaultdict(list)
    checkpoints, draft.memory.checkpoints = draft.memory.checkpoints, {}
    for stream in draft.streams.values():
        if not stream.binding or stream.need.fault:
            continue
        stored = stream.binding.status
        owner, handover = stored.owner, stored.handover
        report = draft.report_of(stream, stream.owner.pod if stream.owner else None)
        if (key := (stream.uid, stream.epoch)) in checkpoints and not (
            report and report.epoch == stream.epoch
        ):
            draft.memory.checkpoints[key] = checkpoints[key]
        if owner and owner.boot_id and owner.boot_id == boots.get(owner.pod):
            cut = handover.id if handover and handover.step == "Cutting" else None
            role = {"cut": cut, "checkpoint": checkpoints.get((stream.uid, stored.epoch))}
            streams[owner.pod].append(
                _assigned(draft, stream, stored.epoch).model_copy(update=role)
            )
        if handover:
            streams[handover.to].append(_assigned(draft, stream, None))
    return {
        (pod, boot_id): Assignment(
            revision=digest(draft.embedding, *map(_version, streams[pod])),
            streams=tuple(streams[pod]),
            embedding=draft.embedding,
        )
        for pod, boot_id in boots.items()
    }


def _assigned(draft: Draft, stream: StreamDraft, epoch: int | None) -> AssignedStream:
    need = stream.need
    queries = tuple(
        AssignedQuery(
            name=query.name,
            uid=query.metadata.uid,
            generation=query.metadata.generation,
            spec=query.spec.model_copy(update={"sinks": ()}),  # pods have no business with them
            silent=is_preview(query),
            labels=draft.labels_of(query, stream),
        )
        for query in need.queries
    )
    return AssignedStream(
        binding_uid=stream.uid,
        camera=need.camera.key,
        slot=need.slot,
        camera_generation=need.camera.metadata.generation,
        spec=need.camera.spec,
        credentials=need.credentials,
        queries=queries,
        epoch=epoch,
        learning=_learning(draft, stream),
        learned=_learned(draft.snapshot.models[stream.learned]) if stream.learned else None,
    )


def _learned(model: EdgeModel) -> LearnedModel:
    return LearnedModel(name=model.name, weights=model.spec.weights, classes=model.spec.classes)


def _learning(draft: Draft, stream: StreamDraft) -> AssignedLearning | None:
    need = stream.need
    if not need.learning or not stream.binding:
        return None
    stored, ask = stream.binding.status, draft.memory.asks.get(stream.key)
    answered = stored.selected.id if stored.selected else None
    arrived = stored.owner and stored.owner.model == need.model and not stored.handover
    return AssignedLearning(
        settings=need.learning,
        model=stored.owner.model if stored.owner else need.model,
        mines=need.mines,
        choices=digest(need.candidates) if need.candidates[1:] else None,
        heard=ask.id if ask else answered,
        settled=ask.id if ask and stream.hindrance else answered if arrived else None,
    )


def _version(stream: AssignedStream) -> tuple[object, ...]:
    queries = [(query.uid, query.generation, query.labels) for query in stream.queries]
    secret = stream.credentials and (stream.credentials.username, stream.credentials.password)
    learning = stream.learning and stream.learning.model_dump(exclude={"settings"})
    return (
        stream.binding_uid,
        stream.camera_generation,
        stream.epoch,
        stream.cut,
        queries,
        secret,
        learning,
        stream.learned,
    )
