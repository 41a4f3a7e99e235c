"""Measures models in service on the random frames that pods upload, and withdraws one that does worse."""

import time

from gecko_core.api.base import Key
from gecko_core.protocol.calls import Audit, AuditRequest
from gecko_core.storage.zoo import layout
from gecko_core.storage.zoo.records import AuditedFrame, AuditLog, Example, ModelRecord
from gecko_core.vision.scores import Tally, tally_by_family
from gecko_functions.model_cache import ModelCache
from gecko_functions.retraining.promotion import is_clear_gain

KEPT_FRAMES = 100
MIN_FRAMES_TO_ROLL_BACK = 12
_RECENT_FRAMES = 30


def audit(models: ModelCache, request: AuditRequest) -> Audit:
    zoo, deadline_s = models.zoo, time.monotonic() + models.settings.step_s
    zoo.header()
    waiting, fresh = zoo.store.keys(layout.audits(request.camera)), {}
    for key in waiting:
        example = zoo.read(key, Example)
        fresh[key] = example and _check(models, request, key, example)
        if time.monotonic() > deadline_s:
            break

    def extended(old: AuditLog | None) -> AuditLog:
        frames = {
            each.key: each for each in (*(old.frames if old else ()), *fresh.values()) if each
        }
        return AuditLog(frames=tuple(frames.values())[-KEPT_FRAMES:])

    log = zoo.update(layout.audit_log(request.camera), AuditLog, extended)
    for key in fresh:
        zoo.store.delete(key)
    latest = [each for each in log.frames if each.model == log.frames[-1].model]
    tallies = {
        name: [each.by_query[name] for each in latest if name in each.by_query]
        for name in request.queries
    }
    return Audit(
        frames={name: len(each) for name, each in tallies.items() if each},
        tallies={name: Tally.total(each) for name, each in tallies.items() if each},
        rolled_back=tuple(
            name
            for name in request.parents
            if any(fresh.values()) and _withdraw(models, name, request.camera, log)
        ),
        waiting=len(waiting) - len(fresh),
    )


def _check(models: ModelCache, request: AuditRequest, key: str, example: Example) -> AuditedFrame:
    classes, found = models.labellable(example.classes), example.found.detections
    golden, parent = models.label(example, classes), request.parents.get(example.model)
    return AuditedFrame(
        key=key,
        time_s=example.time_s,
        model=example.model,
        by_query={
            name: Tally.of(found, golden, own)
            for name, own in request.queries.items()
            if set(own) <= set(classes)
        },
        own=tally_by_family(found, golden, classes),
        parents=parent
        and tally_by_family(models.detect(parent, example, classes), golden, classes),
    )


def _withdraw(models: ModelCache, model: str, camera: Key, log: AuditLog) -> bool:
    """The test is promotion's, the other way round. A model that then has no camera left is rolled back."""
    pairs = [
        (each.own, each.parents) for each in log.frames if each.model == model and each.parents
    ][-_RECENT_FRAMES:]
    own, parents = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    if (
        len(pairs) < MIN_FRAMES_TO_ROLL_BACK
        or not is_clear_gain(own, parents, confidence=0.95)
        or not (record := models.zoo.model(model))
    ):
        return False
    figures = f"F1 {Tally.total(own).f1:.2f} against its parent's {Tally.total(parents).f1:.2f}"
    note = f"in service it had {figures}, on {len(pairs)} random frames"

    def withdrawn(stored: ModelRecord | None) -> ModelRecord:
        old = stored or record
        cameras = {*old.withdrawn_from, str(camera)}
        if old.learned and any(each.camera not in cameras for each in old.learned.cameras):
            return old.model_copy(update={"withdrawn_from": tuple(sorted(cameras))})
        return old.model_copy(update={"stage": "RolledBack", "note": note})

    models.zoo.update(layout.model(model), ModelRecord, withdrawn)
    return True
