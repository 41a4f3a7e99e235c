"""Loads models from the zoo, keeps them between requests, and runs them on examples."""

import tempfile
import threading
from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from pathlib import Path

import cv2
import numpy as np

from gecko_core.api.model import Weights
from gecko_core.errors import CannotLearnError
from gecko_core.protocol.calls import ModelRef
from gecko_core.storage.weights import fetch_weights
from gecko_core.storage.zoo import Zoo, layout
from gecko_core.storage.zoo.records import Example
from gecko_core.vision.detections import Detections
from gecko_core.vision.detectors import Detector, Image
from gecko_core.vision.detectors.loading import load_golden
from gecko_core.vision.detectors.yolox import YoloxDetector
from gecko_core.vision.extraction import Extractor
from gecko_core.vision.scores import REPORTED_SCORE
from gecko_functions.settings import FunctionSettings
from gecko_functions.training.sizes import scaled


class ModelCache:
    def __init__(
        self,
        zoo: Zoo,
        cache: Path,
        settings: FunctionSettings,
        locate: Callable[[Weights], Path] | None = None,
    ) -> None:
        """`locate` finds weights in place of fetching them into `cache`."""
        self.locate = locate or partial(fetch_weights, cache=cache)
        self.zoo, self.cache, self.settings = zoo, cache, settings
        self.detector = lru_cache(maxsize=4)(self._detector)
        self._extractor = lru_cache(maxsize=1)(self._load_extractor)
        self._labelling = threading.Lock()

    def label(self, example: Example, classes: tuple[str, ...]) -> Detections:
        with self._labelling:
            golden = self._golden
            if unknown := set(classes) - set(golden.classes):
                raise CannotLearnError(
                    f"the golden model {self.settings.golden_model} knows no {min(unknown)}"
                )
            if not isinstance(golden, YoloxDetector):
                return golden.detect([picture(example)], classes)[0]
            found = golden.detect([scaled(picture(example), golden.input_px)], classes)[0]
            return found[found.scores >= REPORTED_SCORE]

    def labellable(self, classes: tuple[str, ...]) -> tuple[str, ...]:
        """Those of `classes` that the golden model knows."""
        with self._labelling:
            return tuple(each for each in classes if each in self._golden.classes)

    def detect(self, model: ModelRef, example: Example, classes: tuple[str, ...]) -> Detections:
        detector = self.detector(model)
        return detector.detect([scaled(picture(example), detector.input_px)], classes)[0]

    def extractor(self) -> Extractor:
        embedding = self.zoo.header().embedding
        return self._extractor(embedding.sha256 if embedding else None)

    def _load_extractor(self, sha256: str | None) -> Extractor:
        return Extractor(self.locate(self.zoo.weights(sha256)), sha256) if sha256 else Extractor()

    def _detector(self, model: ModelRef) -> Detector:
        return YoloxDetector(self.locate(model.weights), model.classes, "cpu")

    @cached_property
    def _golden(self) -> Detector:
        """From the zoo if it was pushed there, and otherwise by its name."""
        name, store = self.settings.golden_model, self.zoo.store
        if not (keys := store.keys(layout.golden(name))):
            return load_golden(name)
        self.cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.cache) as folder:
            files = [Path(folder, key.rsplit("/", 1)[1]) for key in keys]
            for key, file in zip(keys, files, strict=True):
                file.write_bytes(stored.content if (stored := store.get(key)) else b"")
            return load_golden(str(files[0]) if files[0].suffix == ".onnx" else folder)


def picture(example: Example) -> Image:
    return np.asarray(cv2.imdecode(np.frombuffer(example.jpeg, np.uint8), cv2.IMREAD_COLOR))
