"""Describes the result of a retraining, and stores it in the zoo."""

import time
from collections.abc import Sequence

from gecko_core.api.model import Learned
from gecko_core.protocol.calls import ModelRef, Outcome, RetrainRequest
from gecko_core.storage.zoo import layout
from gecko_core.storage.zoo.records import Example, ModelRecord, Scene
from gecko_functions.model_cache import ModelCache, picture
from gecko_functions.retraining import dataset
from gecko_functions.retraining.promotion import Comparison
from gecko_functions.retraining.state import RetrainingRun
from gecko_functions.selection import scoring

HISTORY_FRAMES = 24
SCENE_FRAMES = 24


def outcome_of(
    request: RetrainRequest, child: ModelRef, comparison: Comparison, trained: int, held_out: int
) -> Outcome:
    figures = (
        f"F1 {comparison.after.f1:.2f} against {comparison.before.f1:.2f} "
        f"for {request.parent.name}, on {held_out} held-out frames"
    )
    better = comparison.is_better
    return Outcome(
        model=child.name if better else None,
        message=f"{child.name} has {figures}" if better else f"no clear gain: {figures}",
        before=comparison.before,
        after=comparison.after,
        trained_frames=trained,
        held_out_frames=held_out,
    )


def record_of(
    request: RetrainRequest, child: ModelRef, comparison: Comparison, held_out: int
) -> ModelRecord:
    learned = Learned(
        namespace=request.camera.namespace,
        camera=request.camera.name,
        shared=request.scope == layout.SHARED,
        checked=comparison.checked,
        unseen=comparison.unseen,
        f1=round(comparison.after.f1, 3),
        parent_f1=round(comparison.before.f1, 3),
        held_out_frames=held_out,
    )
    return ModelRecord(
        name=child.name,
        sha256=child.weights.sha256,
        classes=child.classes,
        created_s=time.time(),
        parent=request.parent.name,
        learned=learned,
        stage="Candidate" if request.require_approval else "Promoted",
        note="set spec.decision to Approve to let it serve" if request.require_approval else "",
    )


def publish(
    models: ModelCache,
    request: RetrainRequest,
    run: RetrainingRun,
    training: list[Example],
    held_out: list[Example],
) -> None:
    """Stores the scene, its scores, and last of all the new model, if there is one.

    A scene with no gain is kept too: it teaches the predictor where to keep the parent.
    """
    assert run.outcome
    zoo, extractor = models.zoo, models.extractor()
    features = tuple(
        extractor.extract(picture(each), each.size, each.found.detections)
        for each in _spread(training + held_out, SCENE_FRAMES)
    )
    scene = Scene(
        id=run.id,
        created_s=time.time(),
        classes=run.classes,
        features=features,
        held_out=tuple(held_out),
    )
    zoo.update(layout.scene(request.scope, run.id), Scene, lambda old: old or scene)
    measured = {request.parent.name: run.outcome.before.f1}
    if record := run.record:
        measured[record.name] = run.outcome.after.f1
        learned_from = dataset.with_history(zoo, run, request.parent.name, training)
        for example in _spread(learned_from, HISTORY_FRAMES):
            zoo.add_example(layout.history(record.name), example)
    scoring.note(zoo, request.scope, run.id, measured)
    if record:
        zoo.update(layout.model(record.name), ModelRecord, lambda old: old or record)


def _spread(examples: Sequence[Example], most: int) -> Sequence[Example]:
    return examples[:: -(-len(examples) // most) or 1]
