"""How many RTSP cameras one GPU serves under Gecko, and under a process for each camera."""

from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import numpy as np

from benchmarks import fleet
from benchmarks.report import table
from benchmarks.trial import run_trial
from gecko_edge.pod.telemetry import Nvml

STREAMS = 8, 32, 48, 64, 96, 128, 192, 256
WINDOW_S = 34, 44  # dozens of processes take a while to start on one GPU
_MOST_DELAY_S = 0.5
_LEAST_RATE = 0.9
"""As a share of the frames that the system analyses for each of the fewest cameras."""


class Trial(NamedTuple):
    streams: int
    fps: float
    delay_s: float
    """The 95th percentile, from when a camera sent a frame until the system had its objects."""
    f1: float
    cpu_ms: float
    memory_mb: float
    gpu_load: float
    gpu_memory_mib: int

    def keeps_up(self, unloaded: "Trial") -> bool:
        return self.delay_s <= _MOST_DELAY_S and self.fps >= _LEAST_RATE * unloaded.fps

    def cells(self) -> list[object]:
        return [
            self.streams,
            f"{self.fps:.1f}",
            f"{self.delay_s:.2f}",
            self.f1,
            round(self.cpu_ms),
            round(self.memory_mb),
            f"{self.gpu_load:.0%}",
            self.gpu_memory_mib,
        ]


def streams(folder: Path) -> str | None:
    if not (name := Nvml().name()):
        return None
    rows, most = [], {}
    for system in "gecko", "one_to_one":
        trials = list(_until_behind(system, folder))
        rows += [[fleet.SYSTEMS[system], *each.cells()] for each in trials]
        most[system] = max((each.streams for each in trials if each.keeps_up(trials[0])), default=0)
    header = [
        "System",
        "Cameras",
        "Frames analysed a second",
        "p95 delay, s",
        "F1",
        "CPU ms per camera-second",
        "Memory, MB",
        "GPU load",
        "GPU memory, MiB",
    ]
    return (
        f"{table(header, rows)}\n\nOn an {name}, Gecko kept up with {most['gecko']} cameras, "
        f"and one-to-one with {most['one_to_one']}."
    )


def _until_behind(system: str, folder: Path) -> Iterator[Trial]:
    unloaded = None
    for count in STREAMS:
        yield (trial := measure(system, count, folder))
        if not trial.keeps_up(unloaded := unloaded or trial):
            return


def measure(system: str, count: int, folder: Path) -> Trial:
    clips = fleet.clips(copies=count // len(fleet.FLEET))
    outcome = run_trial(system, clips, WINDOW_S, folder, provider="cuda")
    for name in clips:  # an overloaded system may never answer for a camera
        outcome.entries.setdefault(name, [])
    delays_s = [
        entry["done_s"] - outcome.began_s - entry["frame"] / clip.fps
        for name, clip in clips.items()
        for entry in fleet.within(outcome, name, clip, WINDOW_S)
    ]
    return Trial(
        count,
        len(delays_s) / count / np.ptp(WINDOW_S),
        float(np.percentile(delays_s or [np.inf], 95)),
        mean(fleet.f1(outcome, name, clip, WINDOW_S) for name, clip in clips.items()),
        outcome.cpu_ms_per_camera_s,
        outcome.memory_mb,
        outcome.gpu_load,
        outcome.gpu_memory_mib,
    )
