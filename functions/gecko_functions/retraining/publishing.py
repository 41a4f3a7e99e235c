"""Decides which of a run's new models are kept, describes them, and stores them in the zoo."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence

from gecko_core.api.base import Key
from gecko_core.api.model import CameraAccuracy, Learned
from gecko_core.protocol.calls import CameraOutcome, Outcome, RetrainRequest
from gecko_core.storage.zoo import Zoo, layout
from gecko_core.storage.zoo.records import ModelRecord
from gecko_core.vision.scores import Tally
from gecko_functions.retraining import checking, dataset, promotion
from gecko_functions.retraining.state import Child, RetrainingRun, SceneCheck
from gecko_functions.selection import scoring
from gecko_functions.selection.choice import to_beat


def conclude(request: RetrainRequest, run: RetrainingRun) -> dict[str, object]:
    """The fields of the run that hold its result.

    If any scene gains, the other sizes are kept too: a query's target or a new camera may want them.
    A described class gets no model that costs more than the generic one.
    """
    generic = request.generic.name
    records = {
        child: record
        for child in run.children
        if (child.role != "Group" or checking.wins_as_group(run, child, generic))
        and (record := _record(request, run, child))
        and not (run.descriptions and child.cost > 1)
    }
    if not any(checking.gains(each, list(records), generic) for each in run.checks.values()):
        records = {}
    kept = tuple(records.values())
    return {
        "record": next(iter(kept), None),
        "others": kept[1:],
        "outcome": _outcome(run, list(records), generic),
    }


def publish(zoo: Zoo, scope: str, run: RetrainingRun) -> None:
    """Scores come first, so that no model is offered before it can be chosen."""
    records = [each for each in (run.record, *run.others) if each]
    names = {each.name for each in records}
    measured = {
        scene_id: {name: each.tally.f1 for name, each in scene.measures.items() if name in names}
        for scene_id, scene in run.checks.items()
    }
    scoring.note(zoo, scope, measured)
    for record in records:
        zoo.store.swap(layout.model(record.name), record.model_dump_json().encode(), None)


def _record(request: RetrainRequest, run: RetrainingRun, child: Child) -> ModelRecord | None:
    """None unless it does as well as the generic model on some scene."""
    name, generic = child.model.name, request.generic.name
    served = [
        each
        for each in run.checks.values()
        if name in each.measures
        and each.measures[name].tally.f1
        >= to_beat(each.measures[generic].tally.f1, each.self_taught)
    ]
    before, after = ([each.measures[model] for each in served] for model in (generic, name))
    checked, unseen = promotion.checked_classes(
        before, after, run.classes, any(each.self_taught for each in served)
    )
    if run.descriptions:
        checked, unseen = promotion.agreed_classes(after, run.classes), ()
    if not checked:
        return None
    by_camera: defaultdict[Key, list[SceneCheck]] = defaultdict(list)
    for scene_id in run.scenes["Large"]:
        if (scene := run.checks.get(scene_id)) and scene.camera and name in scene.measures:
            by_camera[scene.camera].append(scene)
    first = next(iter(by_camera), request.camera)
    learned = Learned(
        namespace=first.namespace,
        camera=first.name,
        shared=request.scope == layout.SHARED,
        checked=checked,
        unseen=unseen,
        f1=_f1(served, name),
        parent_f1=_f1(served, generic),
        held_out_frames=sum(len(each.frames) for each in after),
        cost=child.cost,
        role=child.role,
        descriptions=run.descriptions,
        unix_seconds=int(time.time()),
        cameras=tuple(
            CameraAccuracy(camera=str(camera), f1=_f1(own, name), parent_f1=_f1(own, generic))
            for camera, own in by_camera.items()
        ),
    )
    return ModelRecord(
        name=name,
        sha256=child.model.weights.sha256,
        classes=child.model.classes,
        created_s=time.time(),
        parent=generic,
        input_px=child.input_px,
        learned=learned,
        stage="Candidate" if request.require_approval else "Promoted",
        note="set spec.decision to Approve to let it serve" if request.require_approval else "",
    )


def _f1(scenes: Sequence[SceneCheck], model: str) -> float:
    return round(Tally.total(each.measures[model].tally for each in scenes).f1, 3)


def _why_none(run: RetrainingRun) -> str:
    return "no model agreed well enough with the teacher" if run.descriptions else "no clear gain"


def _outcome(run: RetrainingRun, kept: Sequence[Child], generic: str) -> Outcome:
    cameras = tuple(
        CameraOutcome(
            camera=camera,
            trained_frames=len(dataset.split(run, camera)[0]),
            held_out_frames=len(scene.measures[generic].frames),
            before=checking.incumbent_of(scene),
            after=checking.selected(scene, kept, generic),
        )
        for camera in run.cameras
        if (scene := run.checks.get(run.scene_of(camera)))
    )
    chosen = Counter(checking.selected(each, kept, generic).model for each in run.checks.values())
    model = max((each.model.name for each in kept), key=chosen.__getitem__, default=None)
    return Outcome(
        model=model,
        message=f"{len(kept)} new models are kept" if kept else _why_none(run),
        before=Tally.total(each.before.tally for each in cameras),
        after=Tally.total(each.after.tally for each in cameras),
        trained_frames=sum(each.trained_frames for each in cameras),
        held_out_frames=sum(each.held_out_frames for each in cameras),
        cameras=cameras,
    )
