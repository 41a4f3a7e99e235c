"""The ways in which detectors give their boxes. Each reads the outputs for one picture."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gecko_core.vision.detectors.yolox import cell_grid
from gecko_core.vision.geometry import Floats

Indices = NDArray[np.intp]

_MAX_CANDIDATES = 600


class Wanted(NamedTuple):
    classes: Indices
    """By their numbers in the model's outputs."""
    min_score: float
    shape: tuple[int, int]
    """The height and width of the input."""


class Candidates(NamedTuple):
    boxes: Floats
    """Corners, in pixels of the input."""
    scores: Floats
    classes: Indices


Decode = Callable[[Sequence[Floats], Wanted], Candidates]


def grid_rows(outputs: Sequence[Floats], wanted: Wanted) -> Candidates:
    """YOLOX: for each cell of its grids, offsets, log sizes, objectness and class scores."""
    (rows,) = outputs
    kept, scores, classes = _best_objects(rows, wanted)
    grid = cell_grid(*wanted.shape)[kept]
    boxes = np.hstack([rows[kept, :2] + grid[:, :2], np.exp(rows[kept, 2:4])]) * grid[:, 2:]
    return Candidates(_corners(boxes), scores, classes)


def object_rows(outputs: Sequence[Floats], wanted: Wanted) -> Candidates:
    """YOLOv5: rows of centre, size, objectness and class scores."""
    (rows,) = outputs
    kept, scores, classes = _best_objects(rows, wanted)
    return Candidates(_corners(rows[kept, :4]), scores, classes)


def class_rows(outputs: Sequence[Floats], wanted: Wanted) -> Candidates:
    """Rows of centre, size and class scores. A mask's or a pose's values may follow."""
    (rows,) = outputs
    kept, scores, classes = _best(rows[:, 4 + wanted.classes], wanted)
    return Candidates(_corners(rows[kept, :4]), scores, classes)


def class_columns(outputs: Sequence[Floats], wanted: Wanted) -> Candidates:
    """YOLOv8: the same, as columns."""
    return class_rows([outputs[0].T], wanted)


def final_rows(outputs: Sequence[Floats], wanted: Wanted) -> Candidates:
    """YOLO26: a row of corners, score and class for each object."""
    (rows,) = outputs
    return final_lists([rows[:, :4], rows[:, 4], rows[:, 5]], wanted)


def final_centres(outputs: Sequence[Floats], wanted: Wanted) -> Candidates:
    """The same, with centre and size for the corners."""
    found = final_rows(outputs, wanted)
    return found._replace(boxes=_corners(found.boxes))


def final_lists(outputs: Sequence[Floats], wanted: Wanted) -> Candidates:
    """RT-DETR, D-FINE and DEIM: corners, scores and classes, each in an output of its own."""
    boxes, scores, numbers = outputs
    classes = numbers.round().astype(np.intp)
    kept = (scores >= wanted.min_score) & np.isin(classes, wanted.classes)
    return Candidates(boxes[kept], scores[kept], classes[kept])


def sigmoid_queries(outputs: Sequence[Floats], wanted: Wanted) -> Candidates:
    """A DETR as transformers exports it: each query's centre and size, and its classes' logits."""
    boxes, logits = outputs
    return class_rows([np.hstack([boxes, (1 + np.tanh(logits / 2)) / 2])], wanted)


def softmax_queries(outputs: Sequence[Floats], wanted: Wanted) -> Candidates:
    """The first DETR, whose last class means no object."""
    boxes, logits = outputs
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return class_rows([np.hstack([boxes, odds / odds.sum(axis=1, keepdims=True)])], wanted)


def _best_objects(rows: Floats, wanted: Wanted) -> tuple[Indices, Floats, Indices]:
    likely = np.flatnonzero(rows[:, 4] >= wanted.min_score)
    kept, scores, classes = _best(
        rows[likely[:, None], 5 + wanted.classes] * rows[likely, 4:5], wanted
    )
    return likely[kept], scores, classes


def _best(class_scores: Floats, wanted: Wanted) -> tuple[Indices, Floats, Indices]:
    """The rows that score enough for one of the wanted classes, with that score and class."""
    scores = class_scores.max(axis=1)
    kept = np.flatnonzero(scores >= wanted.min_score)
    kept = kept[np.argsort(-scores[kept])[:_MAX_CANDIDATES]]
    return kept, scores[kept], wanted.classes[class_scores[kept].argmax(axis=1)]


def _corners(boxes: Floats) -> Floats:
    centres, halves = boxes[:, :2], boxes[:, 2:] / 2
    return np.hstack([centres - halves, centres + halves])
