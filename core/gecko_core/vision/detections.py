"""The objects that a detector found in one picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gecko_core.vision.geometry import Floats, iou
from gecko_core.vision.labels import family


@dataclass(frozen=True, eq=False)
class Detections:
    """Parallel arrays of length n."""

    boxes: Floats
    """`(n, 4)`: x1, y1, x2, y2 as shares of the picture's width and height."""
    scores: Floats
    """`(n,)`: confidence from 0 to 1."""
    labels: NDArray[np.str_]
    """`(n,)`: class names."""

    @classmethod
    def empty(cls) -> "Detections":
        return cls(np.empty((0, 4)), np.empty(0), np.empty(0, dtype=np.str_))

    @classmethod
    def joined(cls, parts: Sequence["Detections"]) -> "Detections":
        return cls(
            np.concatenate([part.boxes for part in parts]),
            np.concatenate([part.scores for part in parts]),
            np.concatenate([part.labels for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, which: NDArray[Any] | np.bool_) -> "Detections":
        return Detections(self.boxes[which], self.scores[which], self.labels[which])

    @property
    def families(self) -> NDArray[np.str_]:
        return np.array([family(label) for label in self.labels.tolist()], dtype=np.str_)

    def without_overlaps(self, max_iou: float) -> "Detections":
        """Greedy non-maximum suppression within each family, best score first."""
        if len(self) < 2:
            return self
        ranked = self[np.argsort(-self.scores, kind="stable")]
        families = ranked.families
        beats = np.triu(
            (iou(ranked.boxes, ranked.boxes) > max_iou) & (families[:, None] == families), 1
        )
        # A suppressed box suppresses nothing. Repeating that to a fixed point equals the greedy
        # loop (Cluster-NMS, Zheng et al., 2021), in a few matrix steps.
        kept = np.ones(len(ranked), dtype=bool)
        while not np.array_equal(kept, survivors := ~beats[kept].any(axis=0)):
            kept = survivors
        return ranked[kept]
