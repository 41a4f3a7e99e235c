"""Tells a model's family and classes from what it gives for one picture, and from its metadata."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gecko_core.errors import ModelError
from gecko_core.vision.detectors import outputs as read
from gecko_core.vision.detectors.model_file import ModelFile
from gecko_core.vision.detectors.outputs import Decode
from gecko_core.vision.detectors.runtime import Outputs, shape_of
from gecko_core.vision.geometry import Floats
from gecko_core.vision.labels import COCO_CLASSES
from gecko_core.vision.model_formats import CONVENTIONS, ModelFamily, Pixels, Stated

_STRIDES = (8, 16, 32), (8, 16, 32, 64), (4, 8, 16, 32), (16, 32)
_ANCHORS = 3
_MOST_QUERIES = 1000
_LARGEST_SHARE, _LARGEST_OFFSET = 2, 16
_COCO_IDS = [each for each in range(1, 91) if each not in (12, 26, 29, 30, 45, 66, 68, 69, 71, 83)]
"""The numbers that the COCO data set gives its 80 classes. Some DETRs have an output for all up to 90."""
_TASKS_WITH_BOXES = "detect", "segment", "pose"
_OF_ANY_FAMILY = read.final_rows, read.final_lists, read.object_rows
"""People add these last steps to all kinds of models, so they do not tell how one wants its pictures."""


class Layout(NamedTuple):
    """One way to read a model's outputs."""

    family: ModelFamily
    decode: Decode
    outputs: tuple[str, ...]
    class_count: int | None
    """None if the file does not tell."""
    in_shares: bool = False
    """Whether boxes are shares of the input, and not pixels."""
    pixels: Pixels | None = None
    """If the family's usual ones do not hold."""


def recognise(
    file: ModelFile, trial: Outputs, shape: tuple[int, int], stated: Stated
) -> tuple[Layout, dict[int, str]]:
    """Also gives each class by its number. `trial` is the answer to one picture of this height and width."""
    names = tuple(stated.classes) or file.names()
    layouts = _layouts(file, trial, shape)
    if stated.family:
        usual = layouts[0].family
        layouts = [
            each._replace(family=stated.family)
            for each in layouts
            if each.family == stated.family or each.decode in _OF_ANY_FAMILY
        ]
        if not layouts:
            raise file.refusal(
                f"is stated to be a {stated.family}, but {_gives(trial)}, as a {usual} does"
            )
    fitting = [(each, classes) for each in layouts if (classes := _classes(each, names))]
    if not fitting:
        raise _wrong_classes(file, layouts, names)
    return fitting[0]


def _classes(layout: Layout, names: tuple[str, ...]) -> dict[int, str]:
    if layout.class_count == _COCO_IDS[-1] + 1 and len(names) in (0, len(COCO_CLASSES)):
        return dict(zip(_COCO_IDS, names or COCO_CLASSES, strict=True))
    if layout.class_count == len(COCO_CLASSES) and not names:
        return dict(enumerate(COCO_CLASSES))
    return dict(enumerate(names)) if layout.class_count in (None, len(names)) else {}


def _wrong_classes(file: ModelFile, layouts: list[Layout], names: tuple[str, ...]) -> ModelError:
    found = ", or ".join(
        f"a {each.family} detector"
        + (f" with {each.class_count} classes" if each.class_count else "")
        for each in layouts
    )
    cause = f"not {len(names)}" if names else "and does not name its classes"
    return file.refusal(
        f"is {found}, {cause}; "
        "state them in the order of its outputs, with --classes or spec.classes"
    )


def _layouts(file: ModelFile, trial: Outputs, shape: tuple[int, int]) -> list[Layout]:
    """Those that the outputs may have."""
    task = file.metadata.get("task", "detect")
    if task == "classify" or all(np.squeeze(each).ndim <= 1 for each in trial.values()):
        raise file.refusal(
            f"{_gives(trial)}, with no boxes: it seems to be a classifier, and not a detector"
        )
    if task not in _TASKS_WITH_BOXES:
        raise file.refusal(f"is made for the task {task[:20]!r}, and Gecko needs upright boxes")
    tables = {name: each[0] for name, each in trial.items() if each.ndim == 3 and each.size}
    lists = {name: each[0] for name, each in trial.items() if each.ndim == 2 and each.size}
    boxes = next((name for name, each in tables.items() if each.shape[1] == 4), None)
    if boxes and len(trial) > 1:
        layouts = list(_in_parts(file, boxes, tables, lists))
    else:
        layouts = [
            each for name in list(tables)[:1] for each in _in_one(file, name, tables[name], shape)
        ]
    if not layouts:
        raise file.refusal(f"{_gives(trial)}, which fits none of {', '.join(CONVENTIONS)}")
    return layouts


def _in_parts(
    file: ModelFile, boxes: str, tables: dict[str, Floats], lists: dict[str, Floats]
) -> Iterator[Layout]:
    count, in_shares = len(tables[boxes]), _are_shares(tables[boxes])
    scores, labels = (
        [name for name, each in lists.items() if len(each) == count and _are_whole(each) == whole]
        for whole in (False, True)
    )
    logits = [name for name, each in tables.items() if name != boxes and len(each) == count]
    if scores and labels:
        outputs = boxes, scores[0], labels[0]
        yield Layout("DETR", read.final_lists, outputs, file.ranked_class_count(), in_shares)
    elif logits and in_shares and count <= _MOST_QUERIES:
        table, pair = tables[logits[0]], (boxes, logits[0])
        columns = table.shape[1]
        if np.median(table[:, -1]) > 0:  # most queries find no object
            yield Layout("DETR", read.softmax_queries, pair, columns - 1, True, "ImageNet")
        else:  # RF-DETR and the older ones, unlike RT-DETR and its descendants
            pixels: Pixels = (
                "ImageNet" if boxes == "dets" or columns == _COCO_IDS[-1] + 1 else "RGB"
            )
            yield Layout("DETR", read.sigmoid_queries, pair, columns, True, pixels)


def _in_one(file: ModelFile, name: str, table: Floats, shape: tuple[int, int]) -> Iterator[Layout]:
    (rows, columns), outputs = table.shape, (name,)
    cells = {sum((shape[0] // each) * (shape[1] // each) for each in own) for own in _STRIDES}
    is_plain = file.metadata.get("task", "detect") == "detect"
    in_shares = _are_shares(table[:, :4])
    if file.yolox_px:
        yield Layout("YOLOX", read.grid_rows, outputs, columns - 5)
    elif columns in cells and columns > rows > 4 and rows not in cells:
        count = rows - 4 if is_plain else min(len(file.names()), rows - 4) or None
        yield Layout("YOLOv8", read.class_columns, outputs, count, _are_shares(table[:4]))
    elif columns < 5:
        return
    elif rows in cells and table[:, :4].min() < 0 and table[:, :4].max() < _LARGEST_OFFSET:
        yield Layout("YOLOX", read.grid_rows, outputs, columns - 5)
    elif rows in cells:  # YOLOv6 gives every box an objectness of 1
        family: ModelFamily = "YOLOv5" if (table[:, 4] == 1).all() else "YOLOX"
        yield Layout(family, read.object_rows, outputs, columns - 5, in_shares)
        yield Layout("YOLOv8", read.class_rows, outputs, columns - 4, in_shares)
    elif rows / _ANCHORS in cells:
        yield Layout("YOLOv5", read.object_rows, outputs, columns - 5, in_shares)
    elif rows <= _MOST_QUERIES and (columns == 6 or not is_plain) and _are_whole(table[:, 5:6]):
        if in_shares:
            yield Layout("DETR", read.final_centres, outputs, file.ranked_class_count(), True)
        else:
            yield Layout("YOLO26", read.final_rows, outputs, file.ranked_class_count())
    elif rows <= _MOST_QUERIES and in_shares:
        yield Layout("DETR", read.class_rows, outputs, columns - 4, True)


def _are_shares(boxes: Floats) -> bool:
    return bool(0 < np.abs(boxes).max() <= _LARGEST_SHARE)


def _are_whole(values: Floats) -> bool:
    return bool((values == values.round()).all())


def _gives(trial: Outputs) -> str:
    shown = [f"{name[:40]} ({shape_of(each.shape)})" for name, each in trial.items()][:6]
    return f"gives {', '.join(shown)}"
