"""Measures every model on every known scene of its classes."""

import logging
import time
from collections.abc import Mapping

from gecko_core.errors import ModelError, WeightsUnavailableError
from gecko_core.protocol.calls import ModelRef
from gecko_core.storage.zoo import Zoo, layout
from gecko_core.storage.zoo.records import Scene, Scores
from gecko_core.vision.scores import Tally, tally_by_family
from gecko_functions.model_cache import ModelCache

log = logging.getLogger(__name__)


def note(zoo: Zoo, scope: str, measured: Mapping[str, Mapping[str, float]]) -> Scores:
    """`measured` is F1 by scene and model."""

    def added(old: Scores | None) -> Scores:
        table = old.f1 if old else {}
        rows = {scene: table.get(scene, {}) | dict(row) for scene, row in measured.items()}
        return Scores(f1=table | rows)

    return zoo.update(layout.scores(scope), Scores, added)


def catch_up(models: ModelCache, scope: str, generic: ModelRef, deadline_s: float) -> bool:
    """Does some of what is missing, and tells whether that was all."""
    zoo = models.zoo
    scenes, scores = models.scenes.of(scope), zoo.read(layout.scores(scope), Scores) or Scores()
    records = [each for each in zoo.models() if each.serves(scope) and each.name != generic.name]
    for record in (None, *records):
        model = models.reference(record) if record else generic
        for known in scenes:
            if (
                model.name not in scores.f1.get(known.id, {})
                and (not record or record.is_meant_for(known.camera))
                and set(known.classes) <= set(model.classes)
                and (scene := zoo.read(layout.scene(scope, known.id), Scene))
            ):
                scores = note(zoo, scope, {scene.id: {model.name: _measure(models, model, scene)}})
                if time.monotonic() > deadline_s:
                    return False
    return True


def _measure(models: ModelCache, model: ModelRef, scene: Scene) -> float:
    try:
        frames = models.try_on(model, scene)
        return Tally.total(tally_by_family(*each, scene.classes) for each in frames).f1
    except WeightsUnavailableError:
        models.zoo.header()  # raises if it is the bucket that is away, and not one file
    except ModelError:
        pass
    log.warning("model %s is missing or damaged, and scores 0", model.name)
    return 0.0
