"""Finds the models for a run on this machine."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

import platformdirs

from gecko_core.api import EdgeModel
from gecko_core.api.base import ObjectMeta
from gecko_core.api.model import EdgeModelSpec, Weights
from gecko_core.detectors import Detector
from gecko_core.errors import WeightsUnavailableError
from gecko_core.weights import GENERIC_WEIGHTS, fetch_weights

GOLDEN_MODEL = "facebook/detr-resnet-50"
GENERIC_MODEL = EdgeModel(
    metadata=ObjectMeta(name="yolox-nano"), spec=EdgeModelSpec(weights=GENERIC_WEIGHTS)
)


@dataclass(frozen=True)
class ModelChoice:
    path: Path | None = None
    """Stands in for the generic model."""
    provider: str = "auto"
    threads: int = 1

    def load(self, model: EdgeModel, warn: Callable[[str], None]) -> tuple[str, Detector]:
        """The name that events should carry, and the detector."""
        from gecko_core.detectors.yolox import YoloxDetector

        generic = model.spec.weights == GENERIC_WEIGHTS
        try:
            path = self.path if generic and self.path else _local_copy(model.spec.weights)
        except WeightsUnavailableError as error:
            if not generic:
                raise
            golden = os.environ.get("GECKO_GOLDEN_MODEL", GOLDEN_MODEL)
            warn(
                f"{error}, so the much slower {golden} runs instead; "
                "put yolox_nano.onnx in $GECKO_MODELS, or give --model"
            )
            return golden, self._golden(golden, model)
        name = path.stem if path is self.path else model.name
        return name, YoloxDetector(path, model.spec.classes, self.provider, self.threads)

    def _golden(self, name: str, generic: EdgeModel) -> Detector:
        if name.endswith(".onnx"):
            from gecko_core.detectors.yolox import YoloxDetector

            return YoloxDetector(Path(name), generic.spec.classes, self.provider, self.threads)
        from gecko_core.detectors.golden import GoldenDetector

        return GoldenDetector(name)


def _local_copy(weights: Weights) -> Path:
    """A file in `GECKO_MODELS` is the user's own choice, so it is not held to the hash."""
    name = PurePosixPath(urlsplit(weights.uri).path).name
    if (folder := os.environ.get("GECKO_MODELS")) and Path(folder, name).is_file():
        return Path(folder, name)
    return fetch_weights(weights, platformdirs.user_cache_path("gecko") / "models")
