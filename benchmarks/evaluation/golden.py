"""The golden model's answers, each worked out once, and how long one takes."""

import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from benchmarks.evaluation import HOME
from benchmarks.halves import frames_at
from gecko_core.storage.zoo.records import Boxes
from gecko_core.vision.detections import Detections
from gecko_core.vision.detectors import GOLDEN_MODEL, Detector
from gecko_core.vision.detectors.loading import load_golden
from tests.harness import media

_TIMED_FRAMES = 4


def answer(video: Path, number: int, find: Sequence[str]) -> Detections:
    path = HOME / "golden" / video.parent.name / video.stem / f"{number}.json"
    if not path.exists():
        (found,) = _model().detect([frames_at(video, [number])[number]], find)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(Boxes.of(found).model_dump_json())
    return Boxes.model_validate_json(path.read_bytes()).detections


def latency_s() -> float:
    if not (path := HOME / "golden-latency").exists():
        first, *images = media.read("pets09-campus", _TIMED_FRAMES + 1)
        _model().detect([first], ["person"])
        began_s = time.monotonic()
        _model().detect(images, ["person"])
        path.write_text(str((time.monotonic() - began_s) / _TIMED_FRAMES))
    return float(path.read_text())


@cache
def _model() -> Detector:
    return load_golden(GOLDEN_MODEL)
