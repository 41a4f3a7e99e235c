"""Measures every model on every known scene, and trains the accuracy predictor on that table."""

import logging
import time
from collections.abc import Mapping, Sequence

from gecko_core.errors import ModelError, WeightsUnavailableError
from gecko_core.protocol.calls import ModelRef
from gecko_core.storage.zoo import Zoo, layout
from gecko_core.storage.zoo.records import Scene, Scores
from gecko_core.vision.scores import Tally, tally_by_family
from gecko_functions.model_cache import ModelCache
from gecko_functions.selection.predictor import Predictor

MIN_SCENES = 3
"""With fewer, the nearest scene says all that there is to say."""

log = logging.getLogger(__name__)


def note(zoo: Zoo, scope: str, scene: str, measured: Mapping[str, float]) -> Scores:
    def added(old: Scores | None) -> Scores:
        table = old.f1 if old else {}
        return Scores(f1=table | {scene: table.get(scene, {}) | dict(measured)})

    return zoo.update(layout.scores(scope), Scores, added)


def catch_up(models: ModelCache, scope: str, generic: ModelRef, deadline_s: float) -> bool:
    """Does some of what is missing, and tells whether that was all."""
    zoo = models.zoo
    # First, so that the swap fails if what follows is stale.
    stored = zoo.store.get(layout.predictor(scope))
    scenes, scores = (
        zoo.read_all(layout.scenes(scope), Scene),
        zoo.read(layout.scores(scope), Scores) or Scores(),
    )
    candidates = [generic] + [
        ModelRef(name=each.name, weights=zoo.weights(each.sha256), classes=each.classes)
        for each in zoo.models()
        if each.serves(scope) and each.name != generic.name
    ]
    for model in candidates:
        for scene in scenes:
            if model.name not in scores.f1.get(scene.id, {}):
                scores = note(zoo, scope, scene.id, {model.name: _measure(models, model, scene)})
                if time.monotonic() > deadline_s:
                    return False
    predictor = _trained(
        stored and Predictor.from_bytes(stored.content),
        scenes,
        scores,
        [each.name for each in candidates],
    )
    return not predictor or zoo.store.swap(
        layout.predictor(scope), predictor.to_bytes(), stored and stored.version
    )


def _measure(models: ModelCache, model: ModelRef, scene: Scene) -> float:
    try:
        return Tally.total(
            tally_by_family(
                models.detect(model, each, scene.classes), each.golden.detections, scene.classes
            )
            for each in scene.held_out
            if each.golden
        ).f1
    except WeightsUnavailableError:
        models.zoo.header()  # raises if it is the bucket that is away, and not one file
    except ModelError:
        pass
    log.warning("model %s is missing or damaged, and scores 0", model.name)
    return 0.0


def _trained(
    predictor: Predictor | None, scenes: Sequence[Scene], scores: Scores, models: Sequence[str]
) -> Predictor | None:
    """None if there is nothing new to store."""
    if len(scenes) < MIN_SCENES:
        return None
    newest = max(scenes, key=lambda each: each.created_s).features[0]
    if not predictor or not predictor.takes(newest):
        predictor = Predictor.like(newest)
    usable = [each for each in scenes if predictor.takes(each.features[0])]
    ids = [each.id for each in usable]
    if len(usable) < MIN_SCENES or (
        ids == predictor.scenes and set(models) == set(predictor.models)
    ):
        return None
    features = [frame for scene in usable for frame in scene.features]
    predictor.learn(
        features,
        {
            name: [scores.f1[scene.id][name] for scene in usable for _ in scene.features]
            for name in models
        },
    )
    predictor.scenes = ids
    return predictor
