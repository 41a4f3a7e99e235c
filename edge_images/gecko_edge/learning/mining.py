"""Picks the frames that are worth learning from: Algorithm 1, and what it leaves out.

Algorithm 1 sees only what the model half found. So motion with no detection is mined too, and a
random sample shows how the model does on the whole. A doubt that has been uploaded a few times, such
as a parked car at 0.4, makes no more frames hard.
"""

import math
import random
from collections import deque
from typing import Literal

import numpy as np

from gecko_core.api.learning import Mining
from gecko_core.vision.detections import Detections
from gecko_core.vision.detectors import Image
from gecko_core.vision.geometry import Floats, iou
from gecko_edge.sampling.motion import Change

Kind = Literal["Hard", "Motion", "Audit"]

_SAME_DOUBT_IOU = 0.8
_UPLOADS_OF_A_DOUBT = 3
_REMEMBERED = 16
_EARLY_S = 0.005


def is_hard(scores: Floats, settings: Mining) -> bool:
    """Algorithm 1. Its boxes are those that reach the low threshold, and an empty frame is not hard."""
    boxes = scores[scores >= settings.low_score]
    if not len(boxes):
        return False
    if (boxes < settings.middle_score).any():
        return True
    factor = np.count_nonzero(boxes < settings.high_score) / len(boxes)
    return bool(factor >= 1 - settings.sure_share - 1e-9)


class Miner:
    def __init__(self, seed: str) -> None:
        self._random = random.Random(seed)
        self._mined_s = -math.inf
        self._audit_s: float | None = None
        self._pictures: deque[Image] = deque(maxlen=_REMEMBERED)
        self._doubts: deque[Floats] = deque(maxlen=_REMEMBERED)
        self._previous: tuple[Image, Floats] | None = None

    def is_audited(self, time_s: float, settings: Mining) -> bool:
        if not settings.audits_per_hour:
            return False
        mean_s = 3600 / settings.audits_per_hour
        due = self._audit_s is not None and time_s >= self._audit_s
        if due or self._audit_s is None or self._audit_s > time_s + 2 * mean_s:
            self._audit_s = time_s + mean_s * self._random.uniform(0.5, 1.5)
        return due

    def has_budget(self, time_s: float, settings: Mining) -> bool:
        """Spacing spends the budget evenly, so that examples differ."""
        rate = settings.examples_per_hour
        return rate > 0 and time_s >= self._mined_s + 3600 / rate - _EARLY_S

    def mine(
        self, time_s: float, picture: Image, found: Detections, settings: Mining
    ) -> Kind | None:
        """`picture` is the frame's thumbnail."""
        seen = found[found.scores >= settings.low_score]
        previous, self._previous = self._previous, (picture, seen.boxes)
        doubts = seen.boxes[seen.scores < settings.high_score]
        kind: Kind
        if is_hard(found.scores, settings) and self._has_new(doubts):
            kind = "Hard"
        elif previous and Change(previous[0], picture).outside(
            np.vstack([previous[1], seen.boxes])
        ):
            kind = "Motion"
        else:
            return None
        if not all(Change(each, picture).anywhere for each in self._pictures):
            return None
        self._mined_s, self._previous = time_s, None
        self._pictures.append(picture)
        self._doubts.append(doubts)
        return kind

    def _has_new(self, doubts: Floats) -> bool:
        uploads = sum(
            ((iou(doubts, each) > _SAME_DOUBT_IOU).any(axis=1) for each in self._doubts),
            np.zeros(len(doubts)),
        )
        return bool((uploads < _UPLOADS_OF_A_DOUBT).any())
