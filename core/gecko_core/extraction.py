"""Extracts Table I's content features from a frame and its detections."""

from pathlib import Path

import cv2
import numpy as np

from gecko_core.detections import Detections
from gecko_core.detectors import Image
from gecko_core.features import Features, Name
from gecko_core.geometry import Floats, areas

EMBEDDING_PX = 160
_HOG_SIZE = 128, 88  # 15 by 10 blocks of 36 values
_COUNTED_SCORE = 0.3
_GRID = 64


class Extractor:
    def __init__(self, embedding: Path | None = None, sha256: str | None = None) -> None:
        """The embedding model takes RGB from 0 to 1, and normalises it by itself."""
        from gecko_core.detectors.session import cpu_session

        self.embedding_model = sha256
        self._session = cpu_session(embedding) if embedding else None

    def extract(self, image: Image, size: tuple[int, int], found: Detections) -> Features:
        """`size` is the source frame's width and height."""
        from skimage.feature import hog  # a pod with one model to choose from never needs it

        small = cv2.resize(image, (EMBEDDING_PX, EMBEDDING_PX), interpolation=cv2.INTER_AREA)
        grey = cv2.resize(
            cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), _HOG_SIZE, interpolation=cv2.INTER_AREA
        )
        values: dict[Name, Floats] = {
            "light": _light(size, found.boxes[found.scores >= _COUNTED_SCORE]),
            "hoc": _histograms(np.asarray(small)),
            "hog": hog(grey, cells_per_block=(2, 2)),
        }
        if self._session:
            rgb = small[None, ..., ::-1].transpose(0, 3, 1, 2).astype(np.float32) / 255
            values["embedding"] = self._session.run(None, {"rgb": rgb})[0]
        return Features.of(values, self.embedding_model)


def _light(size: tuple[int, int], boxes: Floats) -> Floats:
    """Departure: each is scaled to lie between 0 and 1, or the frame's size would swamp the rest."""
    covered = np.zeros((_GRID, _GRID))
    for x1, y1, x2, y2 in (boxes * _GRID).round().astype(int).tolist():
        covered[y1:y2, x1:x2] = 1
    count, mean_area = len(boxes), areas(boxes).mean() if len(boxes) else 0
    objects = np.array([count / (count + 20), mean_area, covered.mean()])
    # The floor keeps one passer-by in an empty scene from counting as a new scene.
    return np.array([*(side / (side + 1000) for side in size), *(0.1 + 0.9 * objects)])


def _histograms(image: Image) -> Floats:
    """Smoothed, as a slight change of exposure would otherwise move every narrow peak aside."""
    counts = [
        cv2.calcHist([image], [channel], None, [256], [0, 256]).ravel() for channel in (2, 1, 0)
    ]
    return np.asarray(cv2.blur(np.array(counts), (9, 1)))
