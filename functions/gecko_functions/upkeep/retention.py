"""Keeps the zoo bounded, and lets no camera's frames lie in it for ever without a use."""

from collections import defaultdict
from collections.abc import Collection
from itertools import combinations

from gecko_core.storage.zoo import Zoo, layout
from gecko_core.storage.zoo.records import ModelRecord, Scores
from gecko_functions.scenes import KnownScene, KnownScenes
from gecko_functions.selection.choice import NEAR_TIE, cost_of

MAX_MODELS = 48
MAX_SCENES = 256
"""Both for each scope."""
MAX_SCENES_OF_A_CAMERA = 4
KEPT_NEWEST = 20
"""Enough to roll back to the retraining before the last."""
_LIKE_COST = 1.15
UNUSED_FRAMES_S = 30 * 86400.0
_ORPHAN_S = 86400.0  # a retraining stores its weights before their record


def prune(zoo: Zoo, scenes: KnownScenes, scope: str, in_use: Collection[str], now_s: float) -> None:
    store, records = zoo.store, zoo.models()
    learned = [each for each in records if each.learned and each.serves(scope)]
    scores = zoo.read(layout.scores(scope), Scores) or Scores()
    for record in _surplus(learned, scores, in_use):
        store.delete(layout.model(record.name))
        for key in store.keys(layout.history(record.name)):
            store.delete(key)
        records.remove(record)
    embedding = zoo.header().embedding
    needed = {layout.weights(each.sha256) for each in (*records, embedding) if each}
    # The weights of a record that cannot be read may yet be wanted.
    if len(store.keys(layout.MODELS)) == len(records):
        for key in set(store.keys(layout.WEIGHTS, now_s - _ORPHAN_S)) - needed:
            store.delete(key)
    _prune_scenes(zoo, scenes.of(scope), scope)


def prune_frames(zoo: Zoo, now_s: float) -> None:
    """Of cameras that are gone, or that never gave enough to learn from. Contact sheets go with them."""
    for folder in layout.CAMERAS, layout.FINDINGS:
        for key in zoo.store.keys(folder, now_s - UNUSED_FRAMES_S):
            zoo.store.delete(key)


def _surplus(
    learned: list[ModelRecord], scores: Scores, in_use: Collection[str]
) -> list[ModelRecord]:
    """Outdone models, and then the oldest. What is in use stays, and so does its parent, to roll back to."""
    parents = {each.name: each.parent for each in learned}
    protected = {*in_use, *(parents.get(name) for name in in_use)}
    outdone = {
        each.name for each in learned[:-KEPT_NEWEST] if _is_outdone(each, learned, scores)
    } - protected
    spare = sorted(
        (each for each in learned if each.name not in protected),
        key=lambda each: each.name not in outdone,
    )
    return spare[: max(len(learned) - MAX_MODELS, len(outdone))]


def _is_outdone(record: ModelRecord, learned: list[ModelRecord], scores: Scores) -> bool:
    """On each of its scenes, a newer model in service is as accurate and about as cheap."""
    rivals = [
        each.name
        for each in learned
        if each.created_s > record.created_s
        and each.stage == "Promoted"
        and cost_of(each) <= _LIKE_COST * cost_of(record)
    ]
    rows = [row for row in scores.f1.values() if record.name in row]
    return bool(rows) and all(
        any(row.get(name, -1) >= row[record.name] - NEAR_TIE for name in rivals) for row in rows
    )


def _prune_scenes(zoo: Zoo, scenes: list[KnownScene], scope: str) -> None:
    by_camera = defaultdict(list)
    for scene in scenes:
        by_camera[scene.camera or scene.id, scene.classes].append(scene)
    for own in by_camera.values():
        while len(own) > MAX_SCENES_OF_A_CAMERA:
            own.remove(_least_distinct(own))
    # A camera's newest scene is the last to go.
    ranked = sorted(
        ((place, each) for own in by_camera.values() for place, each in enumerate(reversed(own))),
        key=lambda pair: (pair[0], -pair[1].created_s),
    )
    dropped = {each.id for each in scenes} - {each.id for _, each in ranked[:MAX_SCENES]}
    for scene_id in dropped:
        for kind in ("labelled", "unlabelled"):
            for key in zoo.store.keys(layout.frames(scope, scene_id, kind)):
                zoo.store.delete(key)
        zoo.store.delete(layout.scene(scope, scene_id))

    def without_dropped(old: Scores | None) -> Scores:
        rows = old.f1.items() if old else ()
        return Scores(f1={scene: row for scene, row in rows if scene not in dropped})

    if dropped:
        zoo.update(layout.scores(scope), Scores, without_dropped)


def _least_distinct(scenes: list[KnownScene]) -> KnownScene:
    """The older of the two that are most alike, so that many days do not push the one night out."""

    def distance(pair: tuple[KnownScene, ...]) -> float:
        older, newer = (each.frames[len(each.frames) // 2] for each in pair)
        return older.distance(newer)

    return min(combinations(scenes, 2), key=distance)[0]
