"""What each pod is to do. It follows from stored bindings alone, so no pod acts on an unsaved step."""

from collections import defaultdict

from gecko_core.names import digest
from gecko_core.planner.draft import Draft, StreamDraft
from gecko_core.sync import AssignedQuery, AssignedStream, Assignment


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
            revision=digest(*map(_version, streams[pod])), streams=tuple(streams[pod])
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
            spec=query.spec,
            labels=tuple(sorted(draft.resolution.labels[query.key][need.model])),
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
    )


def _version(stream: AssignedStream) -> tuple[object, ...]:
    queries = [(query.uid, query.generation, query.labels) for query in stream.queries]
    secret = stream.credentials and (stream.credentials.username, stream.credentials.password)
    return stream.binding_uid, stream.camera_generation, stream.epoch, stream.cut, queries, secret
