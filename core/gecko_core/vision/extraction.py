"""Extracts Table I's content features from a frame and its detections."""

from pathlib import Path

import cv2
import numpy as np

from gecko_core.vision.detections import Detections
from gecko_core.vision.detectors import Image
from gecko_core.vision.features import Features, Name
from gecko_core.vision.geometry import Floats, areas

EMBEDDING_PX = 160
_HOG_SIZE = 128, 88  # 15 by 10 blocks of 36 values
_COUNTED_SCORE = 0.3
_GRID = 64
_USUAL_LEVEL, _MAX_GAIN, _SMOOTHED_LEVELS = 120, 2, 33
_CELL_PX, _ORIENTATIONS, _NOISE_LEVELS = 8, 9, 2


class Extractor:
    def __init__(self, embedding: Path | None = None, sha256: str | None = None) -> None:
        """The embedding model takes RGB from 0 to 1, and normalises it by itself."""
        from gecko_core.vision.detectors.session import cpu_session

        self.embedding_model = sha256
        self._session = cpu_session(embedding) if embedding else None

    def extract(self, image: Image, size: tuple[int, int], found: Detections) -> Features:
        """`size` is the source frame's width and height."""
        small = _shrunk(image)
        values: dict[Name, Floats] = {
            "light": _light(size, found.boxes[found.scores >= _COUNTED_SCORE]),
            "hoc": _colour_histograms(small),
            "hog": _gradient_histograms(image),
        }
        if self._session:
            # Squared, it is the few strong activations that count, and not the many weak ones.
            values["embedding"] = np.square(self.embed(small))
        return Features.of(values, self.embedding_model)

    def embed(self, image: Image) -> Floats:
        """The embedding model's output, as one vector."""
        assert self._session
        rgb = _shrunk(image)[None, ..., ::-1].transpose(0, 3, 1, 2).astype(np.float32) / 255
        embedding: Floats = self._session.run(None, {"rgb": rgb})[0][0]
        return embedding


def _shrunk(image: Image) -> Image:
    return np.asarray(cv2.resize(image, (EMBEDDING_PX, EMBEDDING_PX), interpolation=cv2.INTER_AREA))


def _light(size: tuple[int, int], boxes: Floats) -> Floats:
    """Departure: each is scaled to lie between 0 and 1, or the frame's size would swamp the rest."""
    covered = np.zeros((_GRID, _GRID))
    for x1, y1, x2, y2 in (boxes * _GRID).round().astype(int).tolist():
        covered[y1:y2, x1:x2] = 1
    count, mean_area = len(boxes), areas(boxes).mean() if len(boxes) else 0
    objects = np.array([count / (count + 20), mean_area, covered.mean()])
    # The floor keeps one passer-by in an empty scene from counting as a new scene.
    return np.array([*(side / (side + 1000) for side in size), *(0.1 + 0.9 * objects)])


def _colour_histograms(image: Image) -> Floats:
    """Smoothed, and at a like brightness: a camera's exposure follows whatever passes in front of it."""
    gain = np.clip(_USUAL_LEVEL / max(image.mean(), 1), 1 / _MAX_GAIN, _MAX_GAIN)
    even = cv2.convertScaleAbs(image, alpha=gain)
    counts = [
        cv2.calcHist([even], [channel], None, [256], [0, 256]).ravel() for channel in (2, 1, 0)
    ]
    return np.asarray(cv2.blur(np.array(counts), (_SMOOTHED_LEVELS, 1)))


def _gradient_histograms(image: Image) -> Floats:
    """HOG (Dalal and Triggs, 2005), with scikit-image's values, as zoos hold those.

    It scales each block to length 1, which would make as much of a bare wall's noise as of an edge.
    So the noise's level is added to each block's length.
    """
    grey = cv2.resize(
        cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), _HOG_SIZE, interpolation=cv2.INTER_AREA
    )
    smooth = cv2.GaussianBlur(grey.astype(float), (0, 0), 1.2)
    down, across = np.zeros((2, *smooth.shape))
    down[1:-1], across[:, 1:-1] = smooth[2:] - smooth[:-2], smooth[:, 2:] - smooth[:, :-2]
    bins = (np.rad2deg(np.arctan2(down, across)) % 180 // (180 / _ORIENTATIONS)).astype(int)
    rows, columns = np.indices(smooth.shape) // _CELL_PX
    cells = np.zeros((rows.max() + 1, columns.max() + 1, _ORIENTATIONS + 1))
    np.add.at(cells, (rows, columns, bins), np.hypot(down, across) / _CELL_PX**2)
    cells = cells[..., :_ORIENTATIONS]  # rounding can give an angle of 180, which has no bin
    blocks = np.dstack([cells[:-1, :-1], cells[:-1, 1:], cells[1:, :-1], cells[1:, 1:]])
    scaled: Floats = blocks / np.sqrt(np.square(blocks).sum(-1, keepdims=True) + _NOISE_LEVELS**2)
    return scaled
