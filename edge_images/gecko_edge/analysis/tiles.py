"""Finds small objects in a large frame by running the model on overlapping parts of it too."""

from collections.abc import Sequence

import numpy as np

from gecko_core.vision.detections import Detections
from gecko_core.vision.detectors import Image
from gecko_core.vision.geometry import Box
from gecko_edge.analysis.track import EDGE, cut_sides

_OVERLAP = 0.2
_SAME_OBJECT_IOU = 0.4
_PANORAMA = 2.1
_WIDEST_TILE = 1.8
_MAX_ALONG = 8

Grid = tuple[int, int]
"""Tiles across and down."""


def grid_for(size: tuple[int, int], tiles: int) -> Grid:
    """A panorama would fill only a strip of the model's input, so it gets more tiles along it."""
    elongation, along = max(size) / min(size), tiles
    if elongation > _PANORAMA:
        while along < _MAX_ALONG and elongation * span(tiles) / span(along) > _WIDEST_TILE:
            along += 1
    return (along, tiles) if size[0] >= size[1] else (tiles, along)


def grid_of(size: tuple[int, int], count: int) -> Grid:
    """The grid that gave `count` tiles. The Camera may have changed since they were cut."""
    grids = (grid_for(size, tiles) for tiles in range(1, count + 1))
    return next(grid for grid in grids if grid[0] * grid[1] == count)


def span(across: int) -> float:
    """The whole picture's side, in tiles."""
    return across - (across - 1) * _OVERLAP


def cut(image: Image, grid: Grid) -> list[Image]:
    height, width = image.shape[:2]
    tile_height, tile_width = int(height / span(grid[1])), int(width / span(grid[0]))
    return [
        image[int(y * height) :, int(x * width) :][:tile_height, :tile_width]
        for x, y, _, _ in _places(grid)
    ]


def merge(whole: Detections, parts: Sequence[Detections], grid: Grid) -> Detections:
    spans = (span(grid[0]), span(grid[1])) * 2
    if grid[0] != grid[1]:
        # A whole panorama is too coarse to be believed about what a tile is sure to hold uncut.
        sure = [(_OVERLAP - 2 * EDGE) / span(count) if count > 1 else 1 for count in grid]
        whole = whole[(whole.boxes[:, 2:] - whole.boxes[:, :2] > sure).any(axis=1)]
    found = [whole]
    for part, place in zip(parts, _places(grid), strict=True):
        # A box that a tile's inner edge cuts is whole in a neighbour, or in the full picture.
        inner = (np.array(place) > EDGE) & (np.array(place) < 1 - EDGE)
        kept = part[~(cut_sides(part.boxes) & inner).any(axis=1)]
        found.append(Detections(kept.boxes / spans + place[:2] * 2, kept.scores, kept.labels))
    return Detections.joined(found).without_overlaps(_SAME_OBJECT_IOU)


def _places(grid: Grid) -> list[Box]:
    width, height = (1 / span(count) for count in grid)
    lefts = [index * (1 - _OVERLAP) * width for index in range(grid[0])]
    tops = [index * (1 - _OVERLAP) * height for index in range(grid[1])]
    return [(x, y, x + width, y + height) for y in tops for x in lefts]
