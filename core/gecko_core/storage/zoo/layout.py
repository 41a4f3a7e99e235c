"""Where things lie in the zoo."""

from typing import NamedTuple

from gecko_core.api.base import Key
from gecko_core.names import shorten

HEADER = "zoo.json"
MODELS = "models"
WEIGHTS = "weights"
CAMERAS = "cameras"
REALMS = "realms"
SHARED = "_shared"
"""The realm of all namespaces, where the chart lets them share what they learn."""


class Topic(NamedTuple):
    """What one retraining is about: a model, as one camera has shown it wanting."""

    camera: Key
    model: str


def model(name: str) -> str:
    return f"{MODELS}/{shorten(name)}.json"


def weights(sha256: str) -> str:
    return f"{WEIGHTS}/{sha256}.onnx"


def golden(name: str) -> str:
    return f"golden/{shorten(name)}"


def pending(topic: Topic) -> str:
    return f"{_camera(topic.camera)}/pending/{shorten(topic.model)}"


def run(topic: Topic) -> str:
    return f"{_camera(topic.camera)}/runs/{shorten(topic.model)}.json"


def checkpoints(topic: Topic) -> str:
    return f"{_camera(topic.camera)}/checkpoints/{shorten(topic.model)}"


def history(model: str) -> str:
    """Some of the examples that it was trained on."""
    return f"history/{shorten(model)}"


def audits(camera: Key) -> str:
    return f"{_camera(camera)}/audits"


def audit_log(camera: Key) -> str:
    return f"{_camera(camera)}/accuracy.json"


def scenes(realm: str) -> str:
    return f"{REALMS}/{realm}/scenes"


def scene(realm: str, id_: str) -> str:
    return f"{scenes(realm)}/{id_}.json"


def scores(realm: str) -> str:
    return f"{REALMS}/{realm}/scores.json"


def predictor(realm: str) -> str:
    return f"{REALMS}/{realm}/predictor.safetensors"


def example_name(time_s: float, digest: str) -> str:
    """Names sort by time."""
    return f"{round(time_s * 1000):015d}-{digest}.json"


def _camera(camera: Key) -> str:
    return f"{CAMERAS}/{camera.namespace}/{shorten(camera.name)}"
