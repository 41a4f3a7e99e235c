"""The operator's time of day, kept by this process's monotonic clock.

Devices without a battery boot with the wrong time. Following the operator gives all pods one
timeline, on which a handover's cut means the same moment at both ends.
"""

import time

_TOLERANCE_S = 0.005


class SharedClock:
    def __init__(self) -> None:
        self._offset_s = time.time() - time.monotonic()

    def __call__(self) -> float:
        return time.monotonic() + self._offset_s

    def adjust(self, sent_s: float, told_s: float, received_s: float) -> None:
        """The operator read its clock as `told_s` somewhere between these two monotonic times."""
        least_s, most_s = told_s - received_s, told_s - sent_s
        if not least_s - _TOLERANCE_S <= self._offset_s <= most_s + _TOLERANCE_S:
            self._offset_s = (least_s + most_s) / 2
