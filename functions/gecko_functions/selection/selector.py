"""`select`: the model that should serve a frame with these features (§III-B).

Departure: the paper predicts each model's accuracy with a network. Every model is measured on every
known scene here, and those measurements choose as well as a network that is trained on them.
"""

from collections.abc import Mapping, Sequence
from statistics import mean

from gecko_core.protocol.calls import Selection, SelectRequest
from gecko_core.storage.zoo import Zoo, layout
from gecko_core.storage.zoo.records import Scores
from gecko_functions.scenes import KnownScenes, nearest
from gecko_functions.selection.choice import FEW_OBJECTS, Offer, choose

KNOWN_SCENE_DISTANCE = 0.45
"""The measurements of a scene say little about a picture that is further from it."""


class Selector:
    def __init__(self, zoo: Zoo, scenes: KnownScenes) -> None:
        self._zoo, self._scenes = zoo, scenes

    def select(self, request: SelectRequest) -> Selection:
        zoo, generic = self._zoo, request.generic
        zoo.header()
        learned = {name: zoo.model(name) for name in request.candidates if name != generic}
        general = [name for name, record in learned.items() if record and record.is_general]
        table = {
            scene: {name: f1 for name, f1 in row.items() if name in request.candidates}
            for scene, row in (
                zoo.read(layout.scores(request.scope), Scores) or Scores()
            ).f1.items()
            if row.keys() & learned.keys()
        }
        scenes = self._scenes.of(request.scope)
        measured = (each for each in scenes if table.get(each.id, {}).keys() - general)
        found = nearest(measured, request.features)
        if not found or request.features.is_far(found[1], KNOWN_SCENE_DISTANCE):
            model = _best_shared(general, table, generic)
            basis = "Generic" if model == generic else "Shared"
            return Selection(id=request.id, model=model, basis=basis)
        scene, f1 = found[0], table[found[0].id]
        offers = {
            name: Offer.of(each, learned.get(name))
            for name, each in f1.items()
            if name not in general
        }
        # An older model's name ends in the id of the one scene that it was trained on.
        has_few = 0 < scene.evidence.objects < FEW_OBJECTS
        own = [name for name in f1 if has_few and name.endswith(scene.id)]
        model = next(iter(own), None) or choose(
            offers, generic, scene.evidence, request.target_accuracy, request.running
        )
        return Selection(id=request.id, model=model, basis="NearestScene", f1=f1)


def _best_shared(
    general: Sequence[str], table: Mapping[str, Mapping[str, float]], generic: str
) -> str:
    """Nothing is measured on a new scene, so it gets the general model that gains most on all scenes."""
    gains = {generic: 0.0}
    for name in general:
        if rows := [row for row in table.values() if name in row and generic in row]:
            gains[name] = mean(row[name] - row[generic] for row in rows)
    return max(gains, key=gains.__getitem__)
