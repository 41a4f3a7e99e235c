"""`select`: the model that should do best on a frame with these features (§III-B)."""

from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from gecko_core.api.binding import Basis
from gecko_core.protocol.calls import Selection, SelectRequest
from gecko_core.storage.zoo import Zoo, layout
from gecko_core.storage.zoo.records import Scene, Scores
from gecko_core.vision.features import Features

if TYPE_CHECKING:
    from gecko_functions.selection.predictor import Predictor

NEAR_TIE = 0.01
KNOWN_SCENE_DISTANCE = 0.45
"""Of a scene that is further from all known ones, the predictor can only guess."""
FEW_OBJECTS = 10
"""Held-out frames with fewer cannot tell models apart, so the one that was trained there is trusted."""


class _KnownScene(NamedTuple):
    id: str = ""
    frames: tuple[Features, ...] = ()
    shows_little: bool = False


class Selector:
    def __init__(self, zoo: Zoo) -> None:
        self._zoo = zoo
        self._known = lru_cache(maxsize=1024)(self._read_scene)
        self._predictor = lru_cache(maxsize=8)(self._read_predictor)

    def select(self, request: SelectRequest) -> Selection:
        self._zoo.header()
        basis, expected = self.expect(request.scope, request.features, request.candidates)
        expected = {name: f1 for name, f1 in expected.items() if name in request.candidates}
        if not expected.keys() - {request.generic}:
            return Selection(id=request.id, model=request.generic, basis="Generic")
        best = max(expected, key=expected.__getitem__)
        near = (
            name for name in request.running if expected.get(name, -1) >= expected[best] - NEAR_TIE
        )
        return Selection(id=request.id, model=next(near, best), basis=basis, f1=expected)

    def expect(
        self, scope: str, features: Features, candidates: tuple[str, ...]
    ) -> tuple[Basis, Mapping[str, float]]:
        scene, frame = self.nearest(scope, features)
        if not frame or features.is_far(frame, KNOWN_SCENE_DISTANCE):
            return "Generic", {}
        scores = self._zoo.read(layout.scores(scope), Scores) or Scores()
        measured, predictor = scores.f1.get(scene, {}), self.predictor(scope, scores)
        own = {
            name: f1 for name, f1 in measured.items() if name in candidates and name.endswith(scene)
        }
        if own and self._known(layout.scene(scope, scene)).shows_little:
            return "NearestScene", own
        # While a retraining is still teaching it a new scene or model, the measurements know more.
        if (
            predictor
            and predictor.takes(features)
            and scene in predictor.scenes
            and measured.keys() & candidates <= set(predictor.models)
        ):
            return "Predictor", predictor.predict(features)
        return "NearestScene", measured

    def nearest(self, scope: str, features: Features) -> tuple[str, Features | None]:
        """The nearest known frame, and the id of its scene."""
        known = (self._known(key) for key in self._zoo.store.keys(layout.scenes(scope)))
        pairs = [(scene.id, frame) for scene in known for frame in scene.frames]
        return min(pairs, key=lambda pair: features.distance(pair[1])) if pairs else ("", None)

    def predictor(self, scope: str, scores: Scores) -> "Predictor | None":
        """It is 10 MB, so it is read again only while it lags behind the scores."""
        predictor = self._predictor(scope)
        if not predictor or set(predictor.scenes) != scores.f1.keys():
            self._predictor.cache_clear()
            predictor = self._predictor(scope)
        return predictor

    def _read_scene(self, key: str) -> _KnownScene:
        if not (scene := self._zoo.read(key, Scene)):
            return _KnownScene()
        counts = [len(each.golden.detections) for each in scene.held_out if each.golden]
        return _KnownScene(scene.id, scene.features, bool(counts) and sum(counts) < FEW_OBJECTS)

    def _read_predictor(self, scope: str) -> "Predictor | None":
        if not (stored := self._zoo.store.get(layout.predictor(scope))):
            return None
        from gecko_functions.selection.predictor import Predictor

        return Predictor.from_bytes(stored.content)
