"""Detectors in YOLOX's layout, run by ONNX Runtime.

The input is BGR from 0 to 255, padded with 114 at the right and the bottom. The output has a row
for each cell of the grids at strides 8, 16 and 32: offsets, log sizes, objectness, class scores.
"""

import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnxruntime

from gecko_core.errors import ModelError
from gecko_core.vision.detections import Detections
from gecko_core.vision.detectors import Image
from gecko_core.vision.detectors.graph import STRIDES, read_graph
from gecko_core.vision.detectors.session import session_options
from gecko_core.vision.geometry import Floats
from gecko_core.vision.labels import family

MIN_SCORE = 0.1
NMS_IOU = 0.45
_MAX_CANDIDATES = 600
_TRIAL_PX = 64
PAD = 114
_PROVIDERS = {
    "tensorrt": "TensorrtExecutionProvider",
    "cuda": "CUDAExecutionProvider",
    "cpu": "CPUExecutionProvider",
}


class YoloxDetector:
    def __init__(
        self, path: Path, classes: Sequence[str], provider: str = "auto", threads: int = 1
    ) -> None:
        self.classes = tuple(classes)
        self._names = np.array(self.classes)
        self._families = np.unique([family(name) for name in self.classes], return_inverse=True)[1]
        graph = read_graph(path, len(classes))
        self.input_px = graph.input_px
        self.workers = min(threads, os.cpu_count() or 1)
        providers = choose_providers(provider, onnxruntime.get_available_providers(), path.parent)
        if len(providers) > 1:
            onnxruntime.preload_dlls()  # finds the CUDA libraries that pip installed
        try:
            self._session = onnxruntime.InferenceSession(
                graph.content, session_options(), providers
            )
            self._input = self._session.get_inputs()[0].name
            self.provider = self._session.get_providers()[0].removesuffix("ExecutionProvider")
            # TensorRT builds an engine for each input shape, and each can take minutes.
            self._fits_input = graph.resizable and self.provider != "Tensorrt"
            # On a CPU a batch costs as much for each picture, and only delays the first.
            self.max_batch = 8 if self._fits_input and self.provider == "CUDA" else 1
            # A GPU needs warming up. On a CPU, a small picture shows as well that the model runs.
            side = _TRIAL_PX if self.provider == "CPU" else self.input_px
            self.detect([np.zeros((side, side, 3), np.uint8)], self.classes)
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise ModelError(f"model {path} does not run: {str(error).splitlines()[0]}") from None
        if provider not in ("auto", self.provider.lower()):
            raise ModelError(
                f"the {provider} provider did not start; check the driver and libraries"
            )

    def detect(self, images: Sequence[Image], labels: Collection[str]) -> list[Detections]:
        columns = np.array([i for i, name in enumerate(self.classes) if name in labels], np.intp)
        by_shape: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
        for index, image in enumerate(images):
            by_shape[self._input_shape(image)].append(index)
        found = {}
        for shape, indices in by_shape.items():
            for start in range(0, len(indices), self.max_batch):
                batch = indices[start : start + self.max_batch]
                outputs = self._run([images[index] for index in batch], shape)
                for index, rows in zip(batch, outputs, strict=True):
                    found[index] = self._decode(rows, columns, shape, images[index])
        return [found[index] for index in range(len(images))]

    def _input_shape(self, image: Image) -> tuple[int, int]:
        if not self._fits_input:
            return self.input_px, self.input_px
        height, width = (-(-side // STRIDES[-1]) * STRIDES[-1] for side in image.shape[:2])
        return height, width

    def _run(self, images: Sequence[Image], shape: tuple[int, int]) -> Floats:
        blob = np.empty((len(images), 3, *shape), np.float32)
        for planes, image in zip(blob, images, strict=True):
            below, beside = shape[0] - image.shape[0], shape[1] - image.shape[1]
            padded = cv2.copyMakeBorder(
                image, 0, below, 0, beside, cv2.BORDER_CONSTANT, value=(PAD,) * 3
            )
            # NumPy converts whole planes several times faster than interleaved colours.
            planes[0], planes[1], planes[2] = cv2.split(padded)
        outputs: Floats = self._session.run(None, {self._input: blob})[0]
        return outputs

    def _decode(
        self, rows: Floats, columns: Any, shape: tuple[int, int], image: Image
    ) -> Detections:
        cells = np.flatnonzero(rows[:, 4] >= MIN_SCORE)
        if not len(cells) or not len(columns):
            return Detections.empty()
        class_scores = rows[cells[:, None], 5 + columns] * rows[cells, 4:5]
        scores = class_scores.max(axis=1)
        best = np.argsort(-scores)[: min(_MAX_CANDIDATES, np.count_nonzero(scores >= MIN_SCORE))]
        rows, grid = rows[cells[best], :4], cell_grid(*shape)[cells[best]]
        centre, half = (
            (rows[:, :2] + grid[:, :2]) * grid[:, 2:],
            np.exp(rows[:, 2:]) * grid[:, 2:] / 2,
        )
        height, width = image.shape[:2]
        boxes = (np.hstack([centre - half, centre + half]) / (width, height, width, height)).clip(
            0, 1
        )
        scores, classes = scores[best], columns[class_scores[best].argmax(axis=1)]
        kept = _unsuppressed(boxes, scores, self._families[classes])
        return Detections(boxes[kept], scores[kept], self._names[classes[kept]])


def _unsuppressed(boxes: Floats, scores: Floats, families: Any) -> Any:
    """The indices that greedy non-maximum suppression keeps within each family, best first.

    Hundreds of cells see the same few objects, so comparing every pair would be mostly waste.
    """
    sides = boxes[:, 2:] - boxes[:, :2]
    scores = scores * (sides > 0).all(axis=1)
    rectangles: Any = np.hstack([boxes[:, :2], sides])
    kept = cv2.dnn.NMSBoxesBatched(rectangles, scores.tolist(), families.tolist(), 0, NMS_IOU)
    return np.asarray(kept, np.intp)


def choose_providers(choice: str, available: Collection[str], cache: Path) -> list[Any]:
    """ONNX Runtime's providers, best first. TensorRT is used only by choice: it starts slowly."""
    if choice != "auto" and _PROVIDERS[choice] not in available:
        raise ModelError(f"this build of ONNX Runtime has no {choice} provider")
    order = {"cpu": ["cpu"], "tensorrt": list(_PROVIDERS)}.get(choice, ["cuda", "cpu"])
    options: dict[str, dict[str, object]] = {
        "tensorrt": {"trt_engine_cache_enable": True, "trt_engine_cache_path": os.fspath(cache)},
        "cuda": {"cudnn_conv_algo_search": "HEURISTIC"},
        "cpu": {},
    }
    return [(_PROVIDERS[name], options[name]) for name in order if _PROVIDERS[name] in available]


@lru_cache(maxsize=64)
def cell_grid(height: int, width: int) -> Floats:
    """x, y and stride of each output row."""
    cells = [(x, y, s) for s in STRIDES for y in range(height // s) for x in range(width // s)]
    return np.array(cells, np.float32)
