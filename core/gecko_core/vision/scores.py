"""F1 of a model's boxes against the golden model's, matched one to one."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from gecko_core.vision.detections import Detections
from gecko_core.vision.geometry import Floats, iou
from gecko_core.vision.labels import by_family

MATCH_IOU = 0.5
REPORTED_SCORE = 0.3
"""About where a detection starts to reach users, between starting a track and counting for a query."""


class Tally(NamedTuple):
    matches: int = 0
    reported: int = 0
    reference: int = 0

    @classmethod
    def of(cls, found: Detections, golden: Detections, classes: Collection[str]) -> "Tally":
        """These classes count as one."""
        ours = found[np.isin(found.labels, list(classes)) & (found.scores >= REPORTED_SCORE)]
        theirs = golden[np.isin(golden.labels, list(classes))]
        return cls(count_matches(ours.boxes, theirs.boxes), len(ours), len(theirs))

    @classmethod
    def total(cls, parts: Iterable["Tally"]) -> "Tally":
        return cls(*map(sum, zip(cls(), *parts, strict=True)))

    @property
    def errors(self) -> int:
        """Boxes that were missed, and boxes that were made up."""
        return self.reported + self.reference - 2 * self.matches

    @property
    def f1(self) -> float:
        boxes = self.reported + self.reference
        return 2 * self.matches / boxes if boxes else 1.0


def count_matches(ours: Floats, theirs: Floats) -> int:
    from gecko_core.vision.matching import assign  # the operator only adds tallies up

    return len(assign(np.where(iou(ours, theirs) >= MATCH_IOU, 0.0, 1.0), limit=1))


def tally_by_family(found: Detections, golden: Detections, classes: Sequence[str]) -> Tally:
    return Tally.total(Tally.of(found, golden, group) for group in by_family(classes))
