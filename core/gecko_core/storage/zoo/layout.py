"""The keys under which the zoo stores things.

A scope is a namespace, or `SHARED`. Scenes, scores and the predictor each belong to one.
"""

from typing import NamedTuple

from gecko_core.api.base import Key
from gecko_core.names import shorten

HEADER = "zoo.json"
MODELS = "models"
WEIGHTS = "weights"
CAMERAS = "cameras"
SCOPES = "realms"
SHARED = "_shared"
"""The scope of all namespaces, where the chart lets them share what they learn."""


class TrainingKey(NamedTuple):
    """Names one line of retraining: a camera, and the model whose mistakes on it are collected."""

    camera: Key
    model: str


def model(name: str) -> str:
    return f"{MODELS}/{shorten(name)}.json"


def weights(sha256: str) -> str:
    return f"{WEIGHTS}/{sha256}.onnx"


def golden(name: str) -> str:
    return f"golden/{shorten(name)}"


def pending(training_key: TrainingKey) -> str:
    return f"{_camera(training_key.camera)}/pending/{shorten(training_key.model)}"


def run(training_key: TrainingKey) -> str:
    return f"{_camera(training_key.camera)}/runs/{shorten(training_key.model)}.json"


def checkpoints(training_key: TrainingKey) -> str:
    return f"{_camera(training_key.camera)}/checkpoints/{shorten(training_key.model)}"


def history(model: str) -> str:
    """Some of the examples that it was trained on."""
    return f"history/{shorten(model)}"


def audits(camera: Key) -> str:
    return f"{_camera(camera)}/audits"


def audit_log(camera: Key) -> str:
    return f"{_camera(camera)}/accuracy.json"


def scenes(scope: str) -> str:
    return f"{SCOPES}/{scope}/scenes"


def scene(scope: str, id_: str) -> str:
    return f"{scenes(scope)}/{id_}.json"


def scores(scope: str) -> str:
    return f"{SCOPES}/{scope}/scores.json"


def predictor(scope: str) -> str:
    return f"{SCOPES}/{scope}/predictor.safetensors"


def example_name(time_s: float, digest: str) -> str:
    """Names sort by time."""
    return f"{round(time_s * 1000):015d}-{digest}.json"


def _camera(camera: Key) -> str:
    return f"{CAMERAS}/{camera.namespace}/{shorten(camera.name)}"
