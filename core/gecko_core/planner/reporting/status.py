"""Says in each resource's status whether it works, and if not, why.

No figure that drifts goes into a status, so a steady cluster causes no writes.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, TypeVar

from gecko_core.api import AnyResource, Camera, EdgeModel, StreamBinding, VideoQuery
from gecko_core.api.base import Key, ObjectMeta
from gecko_core.api.binding import StreamBindingSpec
from gecko_core.api.model import Replica
from gecko_core.names import CAMERA_LABEL, shorten
from gecko_core.planner.builder import Draft, StreamDraft
from gecko_core.planner.candidates import is_from_zoo
from gecko_core.planner.desired_state import secret_fault
from gecko_core.planner.previews import is_preview
from gecko_core.planner.reporting import learning_status, sinks
from gecko_core.planner.reporting.conditions import Verdict, conditions
from gecko_core.planner.scheduling.demand import DROPPING, dropped_share, learned_demand

OVERLOADED_AFTER_S = 5.0
OVERLOADED_FOR_S = 15.0

R = TypeVar("R", Camera, VideoQuery, EdgeModel, StreamBinding)
_IDLE = {"streaming": 0, "retraining": 0, "queued": 0}
_STREAMING = Verdict(True, "Streaming", "frames are being analysed")
_CONNECTING = Verdict(False, "Connecting", "waiting for the first frame")
_OVERLOADED = Verdict(True, "Overloaded", "the model cannot keep up, so fewer frames are analysed")


def changed_bindings(draft: Draft) -> Iterator[StreamBinding]:
    _note_overloads(draft)
    for key, stream in draft.streams.items():
        need = stream.need
        spec = StreamBindingSpec(
            camera=need.camera.name,
            slot=need.slot,
            queries=tuple(query.name for query in need.queries),
        )
        labels = {CAMERA_LABEL: shorten(need.camera.name)}
        binding = stream.binding or StreamBinding(
            metadata=ObjectMeta(name=key.name, namespace=key.namespace, labels=labels), spec=spec
        )
        report = draft.report_of(stream, stream.owner.pod if stream.owner else None)
        gap_s = report.takeover_gap_s if report and report.epoch == stream.epoch else None
        updated = _with_status(
            draft,
            binding.model_copy(update={"spec": spec}),
            _stream_verdict(draft, stream),
            owner=stream.owner,
            epoch=stream.epoch,
            handover=stream.handover,
            takeover_gap_seconds=None if gap_s is None else round(gap_s, 2),
            selected=stream.selected,
            learning=learning_status.of_stream(draft, stream),
        )
        if updated != stream.binding:
            yield updated


def changed_statuses(draft: Draft) -> Iterator[AnyResource]:
    by_camera: defaultdict[Key, list[StreamDraft]] = defaultdict(list)
    by_query: dict[tuple[Key, Key], StreamDraft] = {}
    for stream in draft.streams.values():
        by_camera[stream.need.camera.key].append(stream)
        by_query |= {(query.key, stream.need.camera.key): stream for query in stream.need.queries}
    snapshot, by_pod = draft.snapshot, draft.streams_by_pod()
    counts = {
        name: Counter(each.learned or view.pod.model for each in by_pod[name])
        for name, view in draft.pods.items()
    }
    pairs: list[tuple[AnyResource, AnyResource]] = [
        *((query, _query(draft, query, by_query)) for query in snapshot.queries.values()),
        *((model, _model(draft, model, counts)) for model in snapshot.models.values()),
        *(
            (camera, _camera(draft, camera, by_camera[key]))
            for key, camera in snapshot.cameras.items()
        ),
    ]
    return (after for before, after in pairs if after.status != before.status)


def _note_overloads(draft: Draft) -> None:
    memory = draft.memory
    for name, view in draft.pods.items():
        dropping = view.report and dropped_share(view.report) > DROPPING
        if dropping and memory.held_s(("dropping", name), draft.now_s) >= OVERLOADED_AFTER_S:
            memory.overloaded_s[name] = draft.now_s
    memory.overloaded_s = {
        name: at_s
        for name, at_s in memory.overloaded_s.items()
        if draft.now_s < at_s + OVERLOADED_FOR_S
    }


def _stream_verdict(draft: Draft, stream: StreamDraft, query: VideoQuery | None = None) -> Verdict:
    if not stream.owner:
        return (
            Verdict.of(stream.waiting)
            if stream.waiting
            else Verdict(False, "Pending", "waiting for a place")
        )
    if draft.pods[stream.owner.pod].state != "Serving":
        return Verdict(
            False, "ModelStarting", f"model {stream.owner.model} is starting on {stream.owner.node}"
        )
    report = draft.report_of(stream, stream.owner.pod)
    if (
        not report
        or report.state == "Connecting"
        or report.camera_generation != stream.need.camera.metadata.generation
    ):
        return _CONNECTING
    if report.state == "Failed" and report.fault:
        return Verdict.of(report.fault)
    if query and report.queries.get(query.metadata.uid) != query.metadata.generation:
        return _CONNECTING
    return _OVERLOADED if stream.owner.pod in draft.memory.overloaded_s else _STREAMING


def _worst(verdicts: list[Verdict]) -> int:
    return min(
        range(len(verdicts)),
        key=lambda i: (verdicts[i].ready, verdicts[i] in (_STREAMING, _CONNECTING)),
    )


def _query(
    draft: Draft, query: VideoQuery, streams: dict[tuple[Key, Key], StreamDraft]
) -> VideoQuery:
    known, key = draft.resolution, query.key
    cameras = known.matches[key]
    figures = {"cameras": len(cameras), "sinks": sinks.statuses(query, draft.snapshot)}
    if fault := known.query_faults.get(key):
        return _with_status(draft, query, Verdict.of(fault), **figures, **_IDLE)
    if not cameras:
        verdict = Verdict(
            False, "NoCameras", f"cameraSelector matches no Camera in namespace {key.namespace}"
        )
        return _with_status(draft, query, verdict, **figures, **_IDLE)
    verdicts = [
        Verdict.of(fault)
        if (fault := known.camera_faults.get((key, camera)))
        else _stream_verdict(draft, streams[key, camera], query)
        for camera in cameras
    ]
    verdict = verdicts[worst := _worst(verdicts)]
    if verdict != _STREAMING:
        verdict = Verdict(
            verdict.ready, verdict.reason, f"camera {cameras[worst].name}: {verdict.message}"
        )
    if verdict.ready and draft.snapshot.console and (fault := draft.snapshot.console.store_fault):
        verdict = Verdict(True, fault.reason, fault.message)
    own = [streams[key, camera] for camera in cameras if (key, camera) in streams]
    return _with_status(
        draft,
        query,
        verdict,
        **figures,
        streaming=sum(each.ready for each in verdicts),
        **learning_status.of_query(draft, query, own),
    )


def _camera(draft: Draft, camera: Camera, streams: list[StreamDraft]) -> Camera:
    if not streams:
        fault = secret_fault(camera, draft.snapshot)
        verdict = (
            Verdict.of(fault)
            if fault
            else Verdict(True, "Unused", "no query selects it, so it is not connected")
        )
        return _with_status(draft, camera, verdict, queries=0, resolution=None)
    verdicts = [_stream_verdict(draft, stream) for stream in streams]
    report = draft.report_of(streams[0], streams[0].owner.pod if streams[0].owner else None)
    return _with_status(
        draft,
        camera,
        verdicts[_worst(verdicts)],
        queries=sum(not is_preview(query) for stream in streams for query in stream.need.queries),
        resolution=f"{report.width}x{report.height}" if report and report.width else None,
    )


def _model(draft: Draft, model: EdgeModel, counts: dict[str, Counter[str]]) -> EdgeModel:
    views = [
        view
        for name, view in sorted(draft.pods.items())
        if (view.pod.model == model.name or model.name in counts[name])
        and view.state != "Dead"
        and not view.pod.terminating
    ]
    replicas = tuple(
        Replica(
            pod=view.pod.name,
            node=view.pod.node,
            streams=counts[view.pod.name][model.name],
            provider=view.report.provider if view.report else None,
        )
        for view in views
    )
    record = (
        draft.catalog[model.name].record
        if model.name in draft.catalog and is_from_zoo(model)
        else None
    )
    if record and record.stage == "RolledBack" != model.status.stage:
        draft.tell_of_model(model.name, "RolledBack", record.note, warning=True)
    if failing := next((view for view in views if view.fault), None):
        assert failing.fault
        verdict = Verdict(
            False, failing.fault.reason, f"on {failing.pod.node}: {failing.fault.message}"
        )
    elif any(view.state == "Serving" for view in views):
        verdict = Verdict(True, "Serving", "the model is running")
    elif views:
        verdict = Verdict(False, "ModelStarting", "the model is starting")
    elif record and record.stage != "Promoted":
        reason = "AwaitingApproval" if record.stage == "Candidate" else record.stage
        verdict = Verdict(True, reason, record.note)
    else:
        verdict = Verdict(True, "Unused", "no stream needs it, so it has no pod")
    streams = sum(replica.streams for replica in replicas)
    return _with_status(
        draft,
        model,
        verdict,
        stage=record.stage if record else model.status.stage,
        replicas=replicas,
        pods=len(replicas),
        streams=streams,
        learned_demand=learned_demand(draft, model),
    )


def _with_status(draft: Draft, resource: R, verdict: Verdict, **fields: Any) -> R:
    generation, before = resource.metadata.generation, resource.status
    fields |= {
        "observed_generation": generation,
        "conditions": conditions(verdict, before, generation, draft.now_s),
    }
    return resource.model_copy(update={"status": before.model_copy(update=fields)})
