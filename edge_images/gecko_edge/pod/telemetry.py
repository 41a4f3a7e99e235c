"""The device's load and free memory, from the best source that answers.

Jetsons tell their load only in sysfs: NVML is absent there, or starts and then refuses. Where
neither answers, the pod's own busy time stands in. Unknown never reads as idle.
"""

import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

import pynvml

from gecko_core.protocol.sync import Telemetry

_GPU_NAMES = ("gp10b", "gv11b", "ga10b", "gb10b", "gpu")
_WINDOW_S = 5.0


def sysfs_load(root: Path) -> float | None:
    """Looks afresh each time, as the entry can appear late in a boot."""
    for entry in sorted(root.glob("sys/class/devfreq/*")):
        with suppress(OSError, ValueError, ZeroDivisionError):
            if any(
                name in (entry / "device/of_node/name").read_text("ascii") for name in _GPU_NAMES
            ):
                load, now_hz, most_hz = (
                    int((entry / f).read_text("ascii"))
                    for f in ("device/load", "cur_freq", "max_freq")
                )
                return load / 1000 * now_hz / most_hz  # the load is relative to the current clock
    with suppress(OSError, ValueError):
        return int((root / "sys/devices/gpu.0/load").read_text("ascii")) / 1000
    return None


def available_memory_mib(root: Path) -> int | None:
    with suppress(OSError):
        for line in (root / "proc/meminfo").read_text("ascii").splitlines():
            if line.startswith("MemAvailable:"):
                return int(line.split()[1]) // 1024
    return None


class Nvml:
    """Each call is guarded alone: boards answer some and refuse others."""

    def __init__(self) -> None:
        self._device = None
        with suppress(pynvml.NVMLError):
            pynvml.nvmlInit()
            self._device = pynvml.nvmlDeviceGetHandleByIndex(0)

    def load(self) -> float | None:
        with suppress(pynvml.NVMLError):
            return (
                float(pynvml.nvmlDeviceGetUtilizationRates(self._device).gpu) / 100
                if self._device
                else None
            )
        return None

    def free_memory_mib(self) -> int | None:
        with suppress(pynvml.NVMLError):
            return (
                int(pynvml.nvmlDeviceGetMemoryInfo(self._device).free) // 2**20
                if self._device
                else None
            )
        return None


class DeviceMonitor:
    def __init__(
        self,
        *,
        on_gpu: bool,
        cpu_limit: float | None,
        model_busy_s: Callable[[], float],
        root: Path = Path("/"),
    ) -> None:
        self._root, self._on_gpu, self._cpu_limit, self._model_busy_s = (
            root,
            on_gpu,
            cpu_limit,
            model_busy_s,
        )
        self._nvml = Nvml() if on_gpu else None
        self._samples: deque[tuple[float, float, float | None]] = deque()

    def read(self, now_s: float) -> Telemetry | None:
        """An average over the last few seconds; None until there is a second to average over."""
        source: Literal["sysfs", "nvml", "busy"] = "sysfs"
        device_load = sysfs_load(self._root) if self._on_gpu else None
        if device_load is None and self._nvml:
            source, device_load = "nvml", self._nvml.load()
        busy_s = time.process_time() / self._cpu_limit if self._cpu_limit else self._model_busy_s()
        self._samples.append((now_s, busy_s, device_load))
        while len(self._samples) > 2 and self._samples[1][0] <= now_s - _WINDOW_S:
            self._samples.popleft()
        then_s, busy_then_s, _ = self._samples[0]
        if now_s - then_s < 1:
            return None
        if device_load is None:
            source, load = "busy", (busy_s - busy_then_s) / (now_s - then_s)
        else:
            loads = [each for _, _, each in self._samples if each is not None]
            load = sum(loads) / len(loads)
        free = [
            available_memory_mib(self._root),
            self._nvml.free_memory_mib() if self._nvml else None,
        ]
        least_free = min((each for each in free if each is not None), default=None)
        return Telemetry(load=min(load, 1), source=source, free_memory_mib=least_free)
