"""The keys under which the zoo stores things.

A scope is a namespace, or `SHARED`. Scenes, scores and data sets each belong to one.
"""

from typing import Literal, NamedTuple

from gecko_core.api.base import Key
from gecko_core.names import digest, shorten

HEADER = "zoo.json"
MODELS = "models"
WEIGHTS = "weights"
CAMERAS = "cameras"
SCOPES = "realms"
SHARED = "_shared"
"""The scope of all namespaces, where the chart lets them share what they learn."""


class DataSetKey(NamedTuple):
    """Names the cameras that learn together: those of one scope that look for the same classes."""

    scope: str
    classes: tuple[str, ...]


def model(name: str) -> str:
    return f"{MODELS}/{shorten(name)}.json"


def weights(sha256: str) -> str:
    return f"{WEIGHTS}/{sha256}.onnx"


def golden(name: str) -> str:
    return f"golden/{shorten(name)}"


def pending(camera: Key) -> str:
    """A camera's examples that wait for a retraining."""
    return f"{_camera(camera)}/pending"


def run(data_set: DataSetKey) -> str:
    return f"{_data_set(data_set)}/run.json"


def checkpoints(data_set: DataSetKey) -> str:
    return f"{_data_set(data_set)}/checkpoints"


def frames(scope: str, scene_id: str, kind: Literal["labelled", "unlabelled"]) -> str:
    """A scene's examples to train on, with the golden model's labels or without."""
    return f"{SCOPES}/{scope}/frames/{scene_id}/{kind}"


def history(model: str) -> str:
    """Some of the examples that an older model, of one camera, was trained on."""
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


def example_name(time_s: float, digest: str) -> str:
    """Names sort by time."""
    return f"{round(time_s * 1000):015d}-{digest}.json"


def _data_set(data_set: DataSetKey) -> str:
    return f"{SCOPES}/{data_set.scope}/datasets/{digest(data_set.classes)}"


def _camera(camera: Key) -> str:
    return f"{CAMERAS}/{camera.namespace}/{shorten(camera.name)}"
