"""Keeps torch's threads to the cores that other programs leave free.

Those threads wait for each other thousands of times in a training step, and spin while they do.
So one thread that has to share its core makes them all slower than a single thread would be.
"""

import math
import time
from collections.abc import Callable
from typing import NamedTuple

import joblib
import psutil
import torch

_SHAREABLE_CORES = 0.3
"""Beside other work of this size, two threads train about as fast as one."""
_LEAST_WINDOW_S = 2.0


class Usage(NamedTuple):
    time_s: float
    others_s: float
    """The CPU time of all the machine's other processes."""

    @classmethod
    def now(cls) -> "Usage":
        machine = psutil.cpu_times()
        busy_s = machine.user + machine.nice + machine.system
        return cls(time.monotonic(), busy_s - time.process_time())


class TorchThreads:
    def __init__(self, usage: Callable[[], Usage] = Usage.now, cores: int | None = None) -> None:
        self._usage, self._last = usage, usage()
        self._cores = cores or psutil.cpu_count()
        # torch obeys OMP_NUM_THREADS, but knows nothing of a container's CPU limit.
        self._most = self._count = min(torch.get_num_threads(), joblib.cpu_count())

    def fit(self) -> None:
        """Sets them for the calling thread's next work, by the load since the last such call."""
        now = self._usage()
        if (window_s := now.time_s - self._last.time_s) >= _LEAST_WINDOW_S:
            free = self._cores - (now.others_s - self._last.others_s) / window_s
            self._count = max(1, min(self._most, math.floor(free + _SHAREABLE_CORES)))
            self._last = now
        torch.set_num_threads(self._count)
