"""Finds the models for a run on this machine."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

import platformdirs

from gecko_core.api import EdgeModel
from gecko_core.api.base import ObjectMeta
from gecko_core.api.model import EdgeModelSpec, Weights
from gecko_core.errors import WeightsUnavailableError
from gecko_core.storage.weights import GENERIC_WEIGHTS, fetch_weights
from gecko_core.vision.detectors import GOLDEN_MODEL, Detector
from gecko_core.vision.detectors.loading import load_golden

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
        from gecko_core.vision.detectors.yolox import YoloxDetector

        generic = model.spec.weights == GENERIC_WEIGHTS
        try:
            path = self.locate(model.spec.weights)
        except WeightsUnavailableError as error:
            if not generic:
                raise
            golden = golden_name()
            advice = "put yolox_nano.onnx in $GECKO_MODELS, or give --model"
            if not golden.endswith(".onnx") and not find_spec("torch"):
                raise WeightsUnavailableError(
                    f"{error}; {advice}, or install Gecko's extra golden to run the much slower {golden}"
                ) from None
            warn(f"{error}, so the much slower {golden} runs instead; {advice}")
            return golden, load_golden(golden)
        name = path.stem if path is self.path else model.name
        return name, YoloxDetector(path, model.spec.classes, self.provider, self.threads)

    def locate(self, weights: Weights) -> Path:
        """A file in `GECKO_MODELS` is the user's own choice, so it is not held to the hash."""
        if self.path and weights == GENERIC_WEIGHTS:
            return self.path
        name = PurePosixPath(urlsplit(weights.uri).path).name
        if (folder := os.environ.get("GECKO_MODELS")) and Path(folder, name).is_file():
            return Path(folder, name)
        return fetch_weights(weights, cache_folder())


def golden_name() -> str:
    return os.environ.get("GECKO_GOLDEN_MODEL", GOLDEN_MODEL)


def cache_folder() -> Path:
    return platformdirs.user_cache_path("gecko") / "models"
