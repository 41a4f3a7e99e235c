"""A clock for frames and timers that never jumps, and its offset from the time of day.

Devices without a battery boot with the wrong time, so a pod takes the time of day from the operator.
A handover's cut then means the same moment at both ends. But that time can jump, as when the operator
moves to a node with another clock. Only the dates of events and checkpoints follow such a jump.
"""

import math
import time
from typing import NamedTuple

JUMP_S = 1.0
"""A smaller correction is taken for drift, and moves the steady time too."""
_TOLERANCE_S = 0.005
_KEPT_JUMPS = 8


class _Jump(NamedTuple):
    at_s: float
    offset_s: float


class SteadyClock:
    def __init__(self) -> None:
        self._start_s = time.time() - time.monotonic()
        self._jumps = [_Jump(-math.inf, 0.0)]
        self._is_set = False

    def __call__(self) -> float:
        """The steady time. It equals the time of day until that first jumps."""
        return time.monotonic() + self._start_s

    @property
    def offset_s(self) -> float:
        """The time of day, less the steady time."""
        return self._jumps[-1].offset_s

    def adjust(self, sent_s: float, told_s: float, received_s: float) -> None:
        """The time of day was `told_s` somewhere between these two monotonic times."""
        least_s, most_s = told_s - received_s, told_s - sent_s
        believed_s = self._start_s + self.offset_s
        if not least_s - _TOLERANCE_S <= believed_s <= most_s + _TOLERANCE_S:
            error_s = (least_s + most_s) / 2 - believed_s
            if self._is_set and abs(error_s) >= JUMP_S:
                jump = _Jump(received_s + self._start_s, self.offset_s + error_s)
                self._jumps = [*self._jumps[-_KEPT_JUMPS:], jump]
            else:
                self._start_s += error_s
        self._is_set = True

    def follow_this_machine(self) -> None:
        self.adjust(time.monotonic(), time.time(), time.monotonic())

    def when_it_was(self, time_of_day_s: float) -> float:
        """The latest steady time with this time of day.

        One that has not come yet was read before a jump that this clock missed, and counts as now.
        """
        now_s = until_s = self()
        for jump in reversed(self._jumps):
            if jump.at_s <= (steady_s := time_of_day_s - jump.offset_s) <= until_s + JUMP_S:
                return steady_s
            until_s = jump.at_s
        return min(time_of_day_s - self.offset_s, now_s)
