"""Lets a camera's packets gather in its socket between the moments at which a frame may be wanted.

A thread that wakes for one packet finds the caches cold, and interrupts the model's. Reading several
in a row costs half as much. The sampler looks at frames a whole number of steps apart, so the
reader is awake again just before each step, and those frames are read as they arrive.
"""

import math

from gecko_core.api.query import Rate

LONGEST_REST_S = 0.2
_WAIT_S = 0.005
_AHEAD_S = 0.02
"""The timeline corrects itself only by packets that are read as they arrive."""


def rest_until_s(packet_s: float, waited_s: float, looked_s: float, rate: Rate) -> float:
    """When to read on after the packet at `packet_s`, if the sampler last looked at `looked_s`.

    A packet that was not waited for may have a backlog behind it, so there is no rest after it.
    """
    if waited_s < _WAIT_S:
        return -math.inf
    step_s = 1 / rate.max_fps
    step_s /= math.ceil(step_s / LONGEST_REST_S)
    steps = math.floor((packet_s + _AHEAD_S / 4 - looked_s) / step_s) + 1
    return looked_s + min(steps * step_s, rate.wake_within_seconds) - _AHEAD_S
