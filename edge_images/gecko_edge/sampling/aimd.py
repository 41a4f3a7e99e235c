"""The paper's frame skipping controller (§III-C).

Departure: the interval counts steps of 1/maxFps, not frames, so that one setting suits cameras of
any frame rate.
"""

import numpy as np

from gecko_core.vision.detections import Detections
from gecko_core.vision.geometry import ciou

PHI_THRESHOLD = 0.65
PHI_THRESHOLD_WITH_MOTION_CHECKS = 0.85
"""Motion checks find newcomers, so the interval need shrink only for objects that outrun their boxes."""
RECENT_WEIGHT = 0.5
"""The newest φ's share of the running mean."""


def phi(previous: Detections, current: Detections) -> float:
    """The mean CIoU loss of each box against its nearest in the other output; 1 if it has none."""
    if not len(previous) or not len(current):
        return float(len(previous) != len(current))
    losses = np.minimum(1 - ciou(current.boxes, previous.boxes), 1)
    return float(np.concatenate([losses.min(axis=0), losses.min(axis=1)]).mean())


class Aimd:
    def __init__(self) -> None:
        self.interval = 1
        self._mean_phi = 0.0
        self._previous = Detections.empty()

    def update(self, output: Detections, cap: int, threshold: float = PHI_THRESHOLD) -> None:
        """`cap` is the paper's S."""
        self._mean_phi += RECENT_WEIGHT * (phi(self._previous, output) - self._mean_phi)
        self._previous = output
        changed = self.interval + 1 if self._mean_phi < threshold else self.interval // 2
        self.interval = max(1, min(changed, cap))
