"""What the baselines share. It imports nothing of Gecko's, as Roboflow's has its own environment."""

import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnxruntime

FPS = 5
_SIDE = 416
_GRID = np.array(
    [(x, y, s) for s in (8, 16, 32) for y in range(_SIDE // s) for x in range(_SIDE // s)]
)

cv2.setNumThreads(0)


def read_plan() -> dict[str, Any]:
    return json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))


def journal(camera: str, count: int, arrived_s: float, boxes: Any, **more: object) -> None:
    """`count` numbers the frames of one connection from 0."""
    entry = {"camera": camera, "count": count, "arrived_s": arrived_s, "done_s": time.time()}
    sys.stdout.write(json.dumps(entry | more | {"boxes": np.asarray(boxes).tolist()}) + "\n")
    sys.stdout.flush()


def sampled(url: str) -> Iterator[tuple[int, float, Any]]:
    """Decodes every frame, as OpenCV must, but converts only five a second."""
    capture = cv2.VideoCapture(url, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    count, due_s = -1, 0.0
    while capture.grab():
        count, now_s = count + 1, time.time()
        if now_s >= due_s:
            due_s = max(due_s + 1 / FPS, now_s + 0.5 / FPS)
            yield count, now_s, capture.retrieve()[1]


class StockModel:
    """YOLOX-Nano as it is published, on one thread."""

    def __init__(self, path: str, provider: str = "cpu") -> None:
        options, name = onnxruntime.SessionOptions(), f"{provider.upper()}ExecutionProvider"
        options.intra_op_num_threads = 1
        if provider == "cuda":
            onnxruntime.preload_dlls()
        self._session = onnxruntime.InferenceSession(path, options, [name])
        assert name in self._session.get_providers()

    def detect(self, image: Any, columns: list[int]) -> tuple[Any, Any]:
        scale = _SIDE / max(image.shape[:2])
        small = cv2.resize(image, (int(image.shape[1] * scale), int(image.shape[0] * scale)))
        blob = np.full((1, 3, _SIDE, _SIDE), 114, np.float32)
        blob[0, :, : small.shape[0], : small.shape[1]] = small.transpose(2, 0, 1)
        rows = self._session.run(None, {"images": blob})[0][0]
        scores = rows[:, 4] * rows[:, 5 + np.array(columns)].max(axis=1)
        rows, grid, scores = rows[scores >= 0.25], _GRID[scores >= 0.25], scores[scores >= 0.25]
        centres, halves = (
            (rows[:, :2] + grid[:, :2]) * grid[:, 2:],
            np.exp(rows[:, 2:4]) * grid[:, 2:] / 2,
        )
        boxes = (np.hstack([centres - halves, centres + halves]) / scale).clip(
            0, image.shape[1::-1] * 2
        )
        return suppress(boxes, scores)


def suppress(boxes: Any, scores: Any) -> tuple[Any, Any]:
    corners_and_sizes = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
    kept = list(cv2.dnn.NMSBoxes(corners_and_sizes.tolist(), scores.tolist(), 0, 0.45))
    return boxes[kept], scores[kept]
