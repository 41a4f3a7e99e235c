"""Spends the accuracy that a model has above its target on analysing fewer frames.

Each analysis shows how well the tracks were carried over the frames before it. The gap between
analyses grows while few of their boxes miss the fresh ones, and shrinks while many do.
"""

from collections.abc import Sequence

import numpy as np

from gecko_core.vision.geometry import iou
from gecko_core.vision.scores import MATCH_IOU, REPORTED_SCORE
from gecko_edge.analysis.analyser import Observation
from gecko_edge.analysis.track import Track

LONGEST_GAP_S = 1.0
"""With longer gaps, whole visits are lost."""
LOSS_WHEN_ALL_MISS = 0.4
"""The F1 lost is about this times the cube of the share of boxes that miss, as measured on five
clips at fixed gaps. A few misses cost little, as boxes between analyses are known from both sides."""
_GAIN_S = 0.3
_FULL_WEIGHT_BOXES = 6


class Pace:
    def __init__(self) -> None:
        self.gap_s = 0.0
        """The least time to leave between analyses."""

    def learn(self, tracks: Sequence[Track], seen: Observation, spare_f1: float) -> None:
        """`tracks` have not taken this observation in yet."""
        if spare_f1 <= 0:
            self.gap_s = 0.0
            return
        misses = _misses([each for each in tracks if each.visible], seen)
        allowed = (spare_f1 / LOSS_WHEN_ALL_MISS) ** (1 / 3)
        room = (allowed * len(misses) - sum(misses)) / max(len(misses), _FULL_WEIGHT_BOXES)
        self.gap_s = min(max(self.gap_s + _GAIN_S * room, 0.0), LONGEST_GAP_S)


def _misses(tracks: Sequence[Track], seen: Observation) -> list[bool]:
    """For each carried box and each fresh one: whether the other side has none in its place.

    A weak box confirms another but is not itself counted, so that a wavering score is no miss.
    """
    carried = np.reshape([each.predict(seen.time_s) for each in tracks], (-1, 4))
    close = iou(carried, seen.found.boxes) >= MATCH_IOU
    scores = np.concatenate([[each.score for each in tracks], seen.found.scores])
    matched = np.concatenate([close.any(axis=1), close.any(axis=0)])
    return [not each for each in matched[scores >= REPORTED_SCORE]]
