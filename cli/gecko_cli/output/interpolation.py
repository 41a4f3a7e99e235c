"""Gives an object's box in the frames between, before and after its sightings.

The picture's edge cuts the box of an object that comes in or leaves, so that box seems to slow down
and shrink. The whole box is followed instead, and is cut again in each frame.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gecko_core.vision.geometry import Box, Floats, areas, sizes
from gecko_edge.analysis.track import cut_sides
from gecko_edge.analysis.tracking import GLIMPSE_S
from gecko_edge.sampling.sampler import MOTION_CHECK_S

LEAST_VISIBLE = 0.2
"""An object counts as outside the picture if a smaller share of it is inside, unless it was seen so."""
_MOST_STEPS = MOTION_CHECK_S / GLIMPSE_S
"""A newcomer is seen again sooner than the picture was checked before it came."""
_SAME_MOMENT_S = 1e-6


class TrackPoint(NamedTuple):
    time_s: float
    box: Box
    """In shares of the picture."""
    score: float


class Filled(NamedTuple):
    frames: list[int]
    """Indices of the frames that show the object."""
    boxes: Floats
    scores: Floats


def fill_in(
    sightings: Sequence[TrackPoint], absent_s: tuple[float, float], frames_s: Floats
) -> Filled:
    """Takes one unbroken stay in view. `absent_s` are the nearest analyses that lacked the object."""
    seen_s, boxes, scores = map(np.array, zip(*sightings, strict=True))
    is_cut = cut_sides(boxes)
    boxes = _uncut(seen_s, boxes, is_cut)

    # A long wait for the next analysis means that nothing changed until shortly before it.
    before_s, after_s = min(seen_s[0] - absent_s[0], MOTION_CHECK_S), absent_s[1] - seen_s[-1]
    # Away from the edge, nothing tells when in the gap it came or went.
    if not is_cut[0].any():
        before_s /= 2
    if not is_cut[-1].any():
        after_s = max(after_s / 2, after_s - MOTION_CHECK_S)
    known_s = np.r_[seen_s[0] - before_s, seen_s, seen_s[-1] + after_s]
    first, last = _carried(seen_s, boxes, before_s), _carried(seen_s[::-1], boxes[::-1], after_s)

    frames = np.arange(*np.searchsorted(frames_s, _around(known_s)))
    times_s, (from_s, until_s) = frames_s[frames], _around(seen_s)
    sides = np.vstack([first, boxes, last]).T
    whole = np.transpose([np.interp(times_s, known_s, each) for each in sides])
    inside = whole.clip(0, 1)
    is_shown = (sizes(inside) > 0).all(axis=1) & (
        ((from_s <= times_s) & (times_s <= until_s))
        | (areas(inside) >= LEAST_VISIBLE * areas(whole))
    )
    return Filled(
        frames[is_shown].tolist(), inside[is_shown], np.interp(times_s[is_shown], seen_s, scores)
    )


def _uncut(seen_s: Floats, boxes: Floats, is_cut: NDArray[np.bool_]) -> Floats:
    """A box that one edge cuts reaches past it, to the length that it had when it was last or next whole."""
    whole = boxes.copy()
    for low, high in (0, 2), (1, 3):
        lengths, is_whole = boxes[:, high] - boxes[:, low], ~(is_cut[:, low] | is_cut[:, high])
        usual = (
            np.interp(seen_s, seen_s[is_whole], lengths[is_whole])
            if is_whole.any()
            else lengths.max()
        )
        hidden = np.maximum(usual - lengths, 0)
        whole[:, low] -= hidden * (is_cut[:, low] & ~is_cut[:, high])
        whole[:, high] += hidden * (is_cut[:, high] & ~is_cut[:, low])
    return whole


def _carried(seen_s: Floats, boxes: Floats, seconds: float) -> Floats:
    """The first box, moved on for so long away from the second."""
    end: Floats = boxes[0]
    if len(boxes) > 1:
        end = end + (end - boxes[1]) * min(seconds / abs(seen_s[1] - seen_s[0]), _MOST_STEPS)
    return end


def _around(times_s: Floats) -> tuple[float, float]:
    return times_s[0] - _SAME_MOMENT_S, times_s[-1] + _SAME_MOMENT_S
