"""Asks the verifier whether a box shows what a description says, or something more usual."""

from collections.abc import Callable, Sequence

import numpy as np

from gecko_core.vision.descriptions import Description
from gecko_core.vision.detectors import Image
from gecko_core.vision.geometry import Floats

_USUAL = (
    "person", "car", "truck", "bus", "motorcycle", "bicycle", "dog", "road", "wall", "building",
    "tree", "grass", "floor", "pavement", "sky", "shadow", "pole", "sign", "fence", "window",
)  # fmt: skip
"""What cameras mostly show. With a longer list, a small and blurred crop always fits something better."""
_LEEWAY = 2.5
"""In logits. A usual word may be true of the object as well, as `truck` is of a lorry."""
REJECTS = -1.5
"""An opinion below this rejects a box. From here to 0, the verifier is in doubt, as with blurred crops."""
_CONTEXT = 1.5
_LEAST_PX = 8

Fits = Callable[[Sequence[Image], Sequence[str]], Floats]


def opinions(fits: Fits, crops: Sequence[Image], description: Description) -> list[float]:
    """One of 0 or more agrees. A box is rejected if it fits better what the description rules out."""
    phrases = description.phrase, *_USUAL, *description.lookalikes
    logits = fits(crops, phrases)
    own, usual, lookalikes = np.hsplit(logits, [1, 1 + len(_USUAL)])
    margins = (own - usual).min(axis=1) + _LEEWAY
    margins = np.where((lookalikes > own).any(axis=1), np.minimum(margins, 2 * REJECTS), margins)
    return [round(each, 2) for each in margins.tolist()]


def crop(image: Image, box: Floats) -> Image:
    """A square around the box, less what lies outside the picture."""
    corners = box.reshape(2, 2) * image.shape[1::-1]
    reach = max(*np.ptp(corners, axis=0), _LEAST_PX) * _CONTEXT / 2
    square = corners.mean(axis=0) + np.array([[-reach], [reach]])
    (left, top), (right, bottom) = square.clip(0).astype(int)
    return image[top : bottom + 1, left : right + 1]
