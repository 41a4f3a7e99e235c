"""Describes a model as Gecko reads it, and tries it on one picture as a model pod would."""

import sys
import time
from pathlib import Path

import numpy as np

from gecko_cli.output.drawing import draw_box
from gecko_cli.output.tables import print_table
from gecko_cli.output.terminal import visible
from gecko_cli.output.video_file import every_frame
from gecko_core.api.camera import CameraSpec
from gecko_core.errors import GeckoError
from gecko_core.storage.weights import sha256_of
from gecko_core.vision.detectors.onnx_detector import OnnxDetector, open_detector
from gecko_core.vision.labels import COCO_CLASSES
from gecko_core.vision.model_formats import LEVELS, Stated
from gecko_core.vision.scores import REPORTED_SCORE
from gecko_edge.ingest.faults import SourceError
from gecko_edge.ingest.frames import Frame, Scaler
from gecko_edge.ingest.source import open_source
from gecko_edge.media.snapshots import encode_jpeg


def inspect_model(path: Path, stated: Stated, picture: Path | None, output: Path | None) -> None:
    detector = open_detector(path, stated)
    (height, width), classes = detector.shape, detector.classes
    size = f"up to {width}x{height}" if detector.resizes else f"{width}x{height}"
    facts = {
        "Family": detector.family,
        "Input": f"{size}, {detector.conventions.fit}",
        "Pixels": LEVELS[detector.pixels].description,
        "Classes": "COCO's 80" if classes == COCO_CLASSES else ", ".join(classes),
        "Runs on": detector.provider,
        "SHA-256": sha256_of(path),
    }
    for name, fact in facts.items():
        print(f"{name:9}{visible(fact)}")
    if picture:
        print()
        _try_on(detector, _first_frame(picture), output)
    if detector.warning:
        print(f"gecko: model {path}: {detector.warning}", file=sys.stderr)


def _try_on(detector: OnnxDetector, frame: Frame, output: Path | None) -> None:
    (found,) = detector.detect([Scaler().image(frame, detector.input_px)], detector.classes)
    found, image = found[found.scores >= REPORTED_SCORE], Scaler().image(frame, max(frame.size))
    image, rows = np.ascontiguousarray(image), []
    boxes = (found.boxes * (frame.size * 2)).round().astype(int).tolist()
    for label, score, box in zip(found.labels.tolist(), found.scores.tolist(), boxes, strict=True):
        rows.append([label, f"{score:.2f}", *box])
        draw_box(image, box, f"{label} {score:.2f}", label)
    if rows:
        print_table(["Label", "Score", "x1", "y1", "x2", "y2"], rows)
    else:
        print(f"Nothing scores {REPORTED_SCORE} or more in this picture.")
    if output:
        output.write_bytes(encode_jpeg(image))


def _first_frame(path: Path) -> Frame:
    try:
        with open_source(CameraSpec(url=str(path.absolute())), None, time.time) as source:
            if frame := next(every_frame(source), None):
                return frame
    except SourceError as error:
        raise GeckoError(f"{path}: {error}") from None
    raise GeckoError(f"{path}: none of its frames can be decoded")
