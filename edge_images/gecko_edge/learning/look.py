"""How a scene looks at one check, and how much of it has changed since another."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from gecko_core.vision.detectors import Image
from gecko_core.vision.features import Features
from gecko_core.vision.geometry import Floats
from gecko_edge.analysis.backdrop import SAME_FIT, Backdrop

_CELLS = 16, 12
_SUDDEN_LEVELS = 20
_MOST = 0.5
_MAX_GAIN = 2.5
_NOISE_LEVELS, _NOISE_TEXTURE = 8, 1.5
_COLOUR_RATIO, _TEXTURE_RATIO = 1.22, 1.6


def coarse(image: Image) -> Image:
    """The mean colour of each cell of a grid, from sixteen samples."""
    sampled = cv2.resize(image, (4 * _CELLS[0], 4 * _CELLS[1]), interpolation=cv2.INTER_NEAREST)
    return np.asarray(cv2.resize(sampled, _CELLS, interpolation=cv2.INTER_AREA))


def is_sudden_change(before: Image, now: Image) -> bool:
    """Whether most cells of two `coarse` pictures differ."""
    changed = cv2.absdiff(before, now).max(axis=2) > _SUDDEN_LEVELS
    return bool(np.count_nonzero(changed) > _MOST * changed.size)


@dataclass(frozen=True)
class Look:
    features: Features
    colours: Floats
    textures: Floats
    """Both are for each cell of the grid."""
    backdrop: Backdrop

    @classmethod
    def of(cls, features: Features, image: Image, objects: Floats) -> "Look":
        small = cv2.resize(image, (8 * _CELLS[0], 8 * _CELLS[1]), interpolation=cv2.INTER_AREA)
        levels = small.astype(np.float32)
        detail = np.abs(levels - cv2.blur(levels, (3, 3))).mean(axis=2)
        colours, textures = (
            np.asarray(cv2.resize(each, _CELLS, interpolation=cv2.INTER_AREA), np.float32)
            for each in (levels, detail)
        )
        return cls(features, colours, textures, Backdrop.of(image, objects))

    def is_mostly_like(self, other: "Look") -> bool:
        """Whether most cells are unchanged but for exposure, as when a large object passes."""
        colours = (self.colours + _NOISE_LEVELS) / (other.colours + _NOISE_LEVELS)
        gain = np.clip(np.median(colours), 1 / _MAX_GAIN, _MAX_GAIN)
        textures = (self.textures / gain + _NOISE_TEXTURE) / (other.textures + _NOISE_TEXTURE)
        changed = _exceeds(colours / gain, _COLOUR_RATIO).any(axis=2)
        return bool((changed | _exceeds(textures, _TEXTURE_RATIO)).mean() <= _MOST)

    def has_other_backdrop(self, other: "Look") -> bool:
        """False also if there is too little detail to tell."""
        fit = other.backdrop.locate(self.backdrop).fit
        return fit is not None and fit < SAME_FIT


def _exceeds(ratios: Floats, limit: float) -> NDArray[np.bool_]:
    return (ratios > limit) | (ratios < 1 / limit)
