"""Makes many training pictures out of few frames.

The camera stands still, so an object cut from one frame fits the same place in any other, at its true
size and on its true ground. That multiplies the objects, which is what a quiet scene lacks.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

import cv2
import numpy as np
from numpy.typing import NDArray

from gecko_core.vision.detections import Detections
from gecko_core.vision.detectors import Image
from gecko_core.vision.detectors.yolox import PAD
from gecko_core.vision.geometry import Floats, areas, centres, grown, intersections, sizes
from gecko_functions.training.recipe import Recipe

_MIN_VISIBLE = 0.35
_MIN_SIDE_PX = 2
_DONOR_TRIES = 16
_SHRUNK_OBJECT_PX = 24
_CLOSE_UP_SIDES = 0.3, 1.4
"""The least and the most of an object's longer side, beside that of the picture."""
_CLOSE_UP_ZOOMS = 0.5, 5


@dataclass(frozen=True)
class Sample:
    image: Image
    boxes: Floats
    """In pixels."""
    kinds: NDArray[np.intp]
    """Each box's class, by its place among those that are trained."""

    @classmethod
    def of(cls, image: Image, objects: Detections, classes: Sequence[str]) -> "Sample":
        objects = objects[np.isin(objects.labels, classes)]
        kinds = np.array([classes.index(name) for name in objects.labels.tolist()], np.intp)
        return cls(image, objects.boxes * np.tile(image.shape[1::-1], 2), kinds)


def draw(
    frames: Sequence[Callable[[], Sample]], recipe: Recipe, random: np.random.Generator
) -> Sample:
    """A square of `recipe.crop_px` from one of a scene's frames, which load at the largest input size."""
    sample = frames[int(random.integers(len(frames)))]()
    others = (frames[index]() for index in random.integers(len(frames), size=_DONOR_TRIES).tolist())
    donors = (each for each in others if len(each.boxes) and each.image.shape == sample.image.shape)
    for donor in islice(donors, int(random.integers(recipe.pastes + 1))):
        sample = _paste(sample, donor, recipe, random)
    return _relight(_crop(sample, recipe, random), recipe, random)


def _paste(onto: Sample, donor: Sample, recipe: Recipe, random: np.random.Generator) -> Sample:
    """Objects that touch the chosen one come with it, and any that it would cover stop the paste."""
    height, width = onto.image.shape[:2]
    chosen = random.integers(len(donor.boxes))
    patch = grown(donor.boxes[[chosen]], 0.1).clip(0, (width, height) * 2).round()
    shift = np.zeros(4)
    if random.random() < recipe.moved_share:  # sideways, where perspective keeps its size
        room = random.uniform(-patch[0, 0], width - patch[0, 2])
        rise = np.clip(random.normal(0, sizes(patch)[0, 1] / 2), -patch[0, 1], height - patch[0, 3])
        shift = np.trunc([room, rise, room, rise])
    if (intersections(onto.boxes, patch + shift)[:, 0] > 0.2 * areas(onto.boxes)).any():
        return onto
    (x1, y1, x2, y2), (u1, v1, u2, v2) = patch[0].astype(int), (patch[0] + shift).astype(int)
    image = onto.image.copy()
    image[v1:v2, u1:u2] = donor.image[y1:y2, x1:x2]
    boxes, kept = _cut_to(donor.boxes, patch[0])
    return Sample(
        image,
        np.vstack([onto.boxes, boxes[kept] + shift]),
        np.concatenate([onto.kinds, donor.kinds[kept]]),
    )


def _crop(sample: Sample, recipe: Recipe, random: np.random.Generator) -> Sample:
    side, share = recipe.crop_px, recipe.close_up_share
    # With no share, no random number is used up, so other recipes draw the same pictures.
    is_close_up = share and len(sample.boxes) and random.random() < share
    scale, middle = (_close_up if is_close_up else _usual_view)(sample, recipe, random)
    extent = np.array(sample.image.shape[1::-1]) * scale
    corner = np.clip(middle - side / 2, 0, np.maximum(extent - side, 0))
    matrix = np.array([[scale[0], 0, -corner[0]], [0, scale[1], -corner[1]]])
    image = cv2.warpAffine(sample.image, matrix, (side, side), borderValue=(PAD,) * 3)
    boxes, kept = _cut_to(
        sample.boxes * np.tile(scale, 2) - np.tile(corner, 2), np.array([0, 0, side, side])
    )
    if random.random() < recipe.flipped_share:
        image, boxes = image[:, ::-1], boxes[:, [2, 1, 0, 3]] * (-1, 1, -1, 1) + (side, 0, side, 0)
    return Sample(np.ascontiguousarray(image), boxes[kept], sample.kinds[kept])


def _usual_view(
    sample: Sample, recipe: Recipe, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """How far the frame is scaled along x and y, and the crop's middle in the scaled frame."""
    least = -recipe.zoom - _room_to_shrink(sample, recipe)
    scale = np.exp(random.uniform(least, recipe.zoom) + random.uniform(-0.05, 0.05, 2))
    if len(sample.boxes) and random.random() < recipe.centred_share:
        middle = centres(sample.boxes)[random.integers(len(sample.boxes))] * scale
        return scale, middle + random.uniform(-0.4, 0.4, 2) * recipe.crop_px
    return scale, random.uniform(0, np.array(sample.image.shape[1::-1]) * scale)


def _close_up(sample: Sample, recipe: Recipe, random: np.random.Generator) -> tuple[Floats, Floats]:
    """The same for a view of one object. A large one is likelier, as it stays sharper."""
    weights = areas(sample.boxes) + 1
    chosen = random.choice(len(weights), p=weights / weights.sum())
    wanted_px = recipe.crop_px * np.exp(random.uniform(*np.log(_CLOSE_UP_SIDES)))
    zoom = np.clip(wanted_px / max(1, *sizes(sample.boxes)[chosen]), *_CLOSE_UP_ZOOMS)
    middle = centres(sample.boxes)[chosen] * zoom + random.uniform(-0.3, 0.3, 2) * recipe.crop_px
    return np.full(2, zoom), middle


def _room_to_shrink(sample: Sample, recipe: Recipe) -> float:
    """As a logarithm. Small objects are not shrunk, as no small input will be selected for them."""
    usual_px = np.median(areas(sample.boxes)) ** 0.5 if len(sample.boxes) else np.inf
    return float(np.log(np.clip(usual_px / _SHRUNK_OBJECT_PX, 1, 1 / (1 - recipe.shrink))))


def _relight(sample: Sample, recipe: Recipe, random: np.random.Generator) -> Sample:
    gains = np.exp(recipe.light * (random.uniform(-1, 1) + random.uniform(-0.3, 0.3, 3)))
    levels = (
        255
        * (np.arange(256)[:, None] / 255) ** np.exp(recipe.light * random.uniform(-1, 1))
        * gains
    )
    table = levels.clip(0, 255).astype(np.uint8)[:, None]
    return Sample(np.asarray(cv2.LUT(sample.image, table)), sample.boxes, sample.kinds)


def _cut_to(boxes: Floats, window: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """What is left of each box inside the window, and whether that is enough to count."""
    cut = boxes.clip(np.tile(window[:2], 2), np.tile(window[2:], 2))
    return cut, (areas(cut) >= _MIN_VISIBLE * areas(boxes)) & (sizes(cut) >= _MIN_SIDE_PX).all(
        axis=1
    )
