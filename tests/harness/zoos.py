"""Zoos for tests, made of real weights and real frames at little cost."""

import time

from gecko_core.api.base import Key
from gecko_core.api.model import Learned, Weights
from gecko_core.protocol.calls import ModelRef, RetrainRequest
from gecko_core.storage.weights import sha256_of
from gecko_core.storage.zoo import layout
from gecko_core.storage.zoo.records import Boxes, Example, ModelRecord, Scene
from gecko_core.vision.detections import Detections
from gecko_core.vision.detectors.model_file import ModelFile
from gecko_core.vision.extraction import Extractor
from gecko_core.vision.labels import COCO_CLASSES
from gecko_edge.media.snapshots import encode_jpeg
from tests.harness import data, media

TIMIDITY = 2.5
QUICK_RECIPE = {
    "steps": 2,
    "batch": 1,
    "crop_px": 96,
    "learning_rate": 1e-5,
    "max_cost": 1,
    "labelled_frames": 12,
    "objectness_shift": TIMIDITY,
    "sharpness": 1,
    "tuned_share": 1,
    "teacher_inputs": (),
    "student_inputs": (),
}
"""It undoes `timid_model`'s fault, so that a retraining gains at once."""


def timid_model(path, timidity=TIMIDITY):
    """The stock model with its scores lowered, so that it misses many objects."""
    from gecko_functions.training.network import Network

    path.write_bytes(Network.of(ModelFile.read(data.model())).shifted(-timidity).to_onnx(416))
    return path


def reference(name, path):
    return ModelRef(
        name=name, weights=Weights(uri=str(path), sha256=sha256_of(path)), classes=COCO_CLASSES
    )


def example(image, time_s, model="generic", kind="Hard", found=None):
    return Example(
        kind=kind,
        time_s=time_s,
        model=model,
        size=image.shape[1::-1],
        classes=("person",),
        found=Boxes.of(found or Detections.empty()),
        jpeg=encode_jpeg(image),
    )


def mined(zoo, images, parent, camera="gate", **fields):
    """Uploads the images, and gives the request that would retrain on them."""
    request = RetrainRequest(
        **{
            "camera": Key("default", camera),
            "scope": "default",
            "parent": parent,
            "generic": parent,
            "classes": ("person",),
            "after_examples": 8,
        }
        | fields
    )
    for time_s, image in enumerate(images):
        zoo.add_example(
            layout.pending(request.camera, request.descriptions),
            example(image, time_s, parent.name),
        )
    return request


def features(clip, count=4, start=0):
    return [
        Extractor().extract(image, image.shape[1::-1], Detections.empty())
        for image in media.read(clip, 3 * count, start=start)[::3]
    ]


def learned(namespace="default", camera="gate", checked=(("person",),), **fields):
    return Learned(
        namespace=namespace,
        camera=camera,
        checked=checked,
        f1=0.9,
        parent_f1=0.7,
        held_out_frames=12,
        **fields,
    )


def add_expert(zoo, clip, f1, **fields):
    """The stock weights under the clip's name, and the clip's scene with these scores."""
    from gecko_functions.selection import scoring

    sha256 = zoo.add_weights(data.model().read_bytes())
    record = ModelRecord(
        name=clip,
        sha256=sha256,
        created_s=time.time(),
        parent="yolox-nano",
        learned=learned(camera=clip, **fields),
    )
    zoo.write(layout.model(clip), record)
    scene = Scene(
        id=clip, created_s=time.time(), classes=("person",), features=features(clip), held_out=()
    )
    zoo.write(layout.scene("default", clip), scene)
    scoring.note(zoo, "default", {clip: f1})
    return record
