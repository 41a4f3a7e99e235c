"""Manifests and messages with everything but the point of the test left at its default."""

import json

import numpy as np

from gecko_core.api import Camera, VideoQuery
from gecko_core.names import API_VERSION, CREDENTIALS_LABEL
from gecko_core.protocol.site import Health, QueryView
from gecko_core.protocol.sync import AssignedQuery, AssignedStream
from gecko_core.vision.detections import Detections
from gecko_core.vision.labels import COCO_CLASSES, resolve_labels


def manifest(kind, name, spec, **metadata):
    return {
        "apiVersion": API_VERSION,
        "kind": kind,
        "metadata": {"name": name, **metadata},
        "spec": spec,
    }


def camera(name, url="rtsp://camera.example/stream", labels=None, **spec):
    return manifest("Camera", name, {"url": str(url), **spec}, labels=labels or {})


def query(name, objects=("person",), select=None, **spec):
    selector = {"matchLabels": select} if select else {}
    return manifest(
        "VideoQuery", name, {"objects": list(objects), "cameraSelector": selector, **spec}
    )


def secret(name, **data):
    metadata = {"name": name, "labels": {CREDENTIALS_LABEL: "true"}}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data}


def write_manifests(path, *bodies):
    path.write_text("\n---\n".join(map(json.dumps, bodies)))
    return path


def model(name, uri="https://models.example/a.onnx", sha256="0" * 64, **spec):
    return manifest("EdgeModel", name, {"weights": {"uri": uri, "sha256": sha256}, **spec})


def assigned(camera_body=None, *query_bodies, epoch=1, **fields):
    source = Camera.model_validate(camera_body or camera("gate"))
    queries = [VideoQuery.model_validate(each) for each in query_bodies or [query("people")]]
    return AssignedStream(
        binding_uid=source.name,
        camera=source.key,
        camera_generation=1,
        spec=source.spec,
        epoch=epoch,
        queries=[
            AssignedQuery(
                name=each.name,
                uid=each.name,
                generation=1,
                spec=each.spec,
                labels=sorted(resolve_labels(each.spec.objects, COCO_CLASSES)),
            )
            for each in queries
        ],
        **fields,
    )


def described_view(name="cone"):
    return QueryView(
        namespace="default",
        name="works",
        objects=[name],
        rule="Present",
        health=Health(reason="Learning", message="Retraining: Training, 40%"),
        cameras=1,
        streaming=1,
        accuracy=None,
        sinks=[],
        descriptions=[{"name": name, "state": "Learning", "frames": 48, "objects": 31}],
        sheet="a.jpg",
    )


def thing(x, y=0.7, label="person", score=0.9, width=0.06, height=0.2):
    """An object whose foot is at (x, y)."""
    return (x - width / 2, y - height, x + width / 2, y), score, label


def detections(*things):
    return Detections(*map(np.array, zip(*things, strict=True))) if things else Detections.empty()
