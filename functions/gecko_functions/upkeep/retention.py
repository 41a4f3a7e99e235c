"""Keeps the zoo bounded, and lets no camera's frames lie in it for ever without a use."""

from collections.abc import Collection

from gecko_core.storage.zoo import Zoo, layout
from gecko_core.storage.zoo.records import ModelRecord, Scene, Scores

MAX_MODELS = 48
MAX_SCENES = 64
"""Both for each scope."""
KEPT_GENERATIONS = 3
UNUSED_FRAMES_S = 30 * 86400.0
_ORPHAN_S = 86400.0  # a retraining stores its weights before their record


def prune(zoo: Zoo, scope: str, in_use: Collection[str], now_s: float) -> None:
    store, records = zoo.store, zoo.models()
    learned = [each for each in records if each.learned and each.serves(scope)]
    for record in _surplus(learned, in_use):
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
    _prune_scenes(zoo, scope)


def prune_frames(zoo: Zoo, now_s: float) -> None:
    """Of cameras that are gone, or that never gave enough to learn from."""
    for key in zoo.store.keys(layout.CAMERAS, now_s - UNUSED_FRAMES_S):
        zoo.store.delete(key)


def _surplus(learned: list[ModelRecord], in_use: Collection[str]) -> list[ModelRecord]:
    """Far ancestors, and then the oldest. What is in use stays, and so does its parent, to roll back to."""
    parents = {each.name: each.parent for each in learned}
    superseded = set()
    for record in learned:
        name: str | None = record.name
        for _ in range(KEPT_GENERATIONS):
            name = parents.get(name or "")
        if record.stage == "Promoted":
            superseded.add(name)
    protected = {*in_use, *(parents.get(name) for name in in_use)}
    spare = sorted(
        (each for each in learned if each.name not in protected),
        key=lambda each: each.name not in superseded,
    )
    return spare[: max(len(learned) - MAX_MODELS, sum(each.name in superseded for each in spare))]


def _prune_scenes(zoo: Zoo, scope: str) -> None:
    if len(zoo.store.keys(layout.scenes(scope))) <= MAX_SCENES:
        return
    # A model's name ends in the id of its own scene, without which it would never be selected.
    own = {each.name.rsplit("-", 1)[-1] for each in zoo.models()}
    scenes = sorted(
        zoo.read_all(layout.scenes(scope), Scene), key=lambda each: (each.id in own, each.created_s)
    )
    dropped = {each.id for each in scenes[:-MAX_SCENES]}
    for scene in dropped:
        zoo.store.delete(layout.scene(scope, scene))
    zoo.update(
        layout.scores(scope),
        Scores,
        lambda old: Scores(
            f1={
                scene: row for scene, row in (old.f1 if old else {}).items() if scene not in dropped
            }
        ),
    )
