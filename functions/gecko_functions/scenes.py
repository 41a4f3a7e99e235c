"""What is needed of each scene to choose among them, without its pictures."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from gecko_core.api.base import Key
from gecko_core.storage.zoo import Zoo, layout
from gecko_core.storage.zoo.records import Scene
from gecko_core.vision.features import Features


class Evidence(NamedTuple):
    """What a scene's held-out frames hold, which decides how far the F1s on them can be trusted."""

    objects: int
    object_size: float | None = None
    """The median object's side, as a share of the frame's longer side."""
    self_taught: bool = False
    """Whether the generic model labelled them."""

    @classmethod
    def of(cls, scene: Scene) -> "Evidence":
        return cls(scene.objects, scene.object_size, scene.self_taught)


class KnownScene(NamedTuple):
    id: str
    camera: Key | None
    created_s: float
    classes: tuple[str, ...]
    frames: tuple[Features, ...]
    evidence: Evidence


class KnownScenes:
    """Only an erasure changes a scene, and hardly what is known here. So each is read once."""

    def __init__(self, zoo: Zoo) -> None:
        self._zoo = zoo
        self._known = lru_cache(maxsize=1024)(self._read)

    def of(self, scope: str) -> list[KnownScene]:
        """Oldest first."""
        known = map(self._known, self._zoo.store.keys(layout.scenes(scope)))
        return sorted(filter(None, known), key=lambda each: each.created_s)

    def _read(self, key: str) -> KnownScene | None:
        if not (scene := self._zoo.read(key, Scene)):
            return None
        return KnownScene(
            scene.id,
            scene.camera,
            scene.created_s,
            scene.classes,
            scene.features,
            Evidence.of(scene),
        )


def nearest(scenes: Iterable[KnownScene], features: Features) -> tuple[KnownScene, Features] | None:
    """The known frame that is most like this one, with its scene."""
    pairs = ((scene, frame) for scene in scenes for frame in scene.frames)
    return min(pairs, key=lambda pair: features.distance(pair[1]), default=None)
