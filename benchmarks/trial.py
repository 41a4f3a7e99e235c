"""Runs one system against RTSP cameras for a while, and gives what it used and what it reported."""

import json
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import av
import numpy as np
import psutil

from benchmarks.scoring import Golden
from gecko_core.vision.labels import COCO_CLASSES
from gecko_edge.pod.telemetry import Nvml
from tests.harness import data
from tests.harness.servers.cameras import CameraServer, Feed

ROBOFLOW = data.ROOT / ".tools/roboflow"
PROCESS_FOR_EACH_CAMERA = ("one_to_one", "frigate_style")
_GPU_SAMPLES = 30


@dataclass(frozen=True)
class Clip:
    path: Path
    find: Sequence[str]
    original: Path | None = None
    """The labelled clip that this one was scaled from."""

    @cached_property
    def golden(self) -> Golden:
        labels = Golden.of(self.original or self.path)
        scale = np.tile(np.divide(_size(self.path), _size(self.original or self.path)), 2)
        frames = {n: [tuple(box * scale) for box in own] for n, own in labels.frames.items()}
        return Golden(labels.find, frames)

    @cached_property
    def fps(self) -> float:
        with av.open(self.path) as container:
            return float(container.streams.video[0].guessed_rate)

    @cached_property
    def keyframes(self) -> list[bool]:
        with av.open(self.path) as container:
            return [packet.is_keyframe for packet in container.demux(video=0) if packet.size]


@dataclass
class Outcome:
    cpu_ms_per_camera_s: float
    memory_mb: float
    began_s: float
    """When frame 0 of every clip was sent."""
    gpu_load: float
    gpu_memory_mib: int
    entries: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    """By camera: its journal, each entry with the number of its `frame` since the start."""
    filled: dict[str, dict[int, list[Any]]] = field(default_factory=dict)


def run_trial(
    system: str,
    clips: Mapping[str, Clip],
    window_s: tuple[float, float],
    folder: Path,
    *,
    until_s: float = 0,
    rate: Mapping[str, float] | None = None,
    data_dir: Path | None = None,
    provider: str = "cpu",
) -> Outcome:
    """Gecko selects its models from the zoo in `data_dir`, if there is one."""
    gpu, shared = Nvml(), {"data_dir": data_dir, "provider": provider}
    free_mib, gpu_loads = gpu.free_memory_mib() or 0, []
    with CameraServer(folder) as server, ExitStack() as stack:
        began_s, urls = time.time() + 0.5, {}
        for path in {clip.path for clip in clips.values()}:
            urls[path] = server.url()
            stack.callback(Feed(path, urls[path], began_s).stop)
        cameras = [
            {
                "name": name,
                "url": urls[clip.path],
                "find": clip.find,
                "columns": [COCO_CLASSES.index(each) for each in clip.find],
                "rate": rate or {},
            }
            for name, clip in clips.items()
        ]
        _sleep_until(began_s + 1)
        groups = [[each] for each in cameras] if system in PROCESS_FOR_EACH_CAMERA else [cameras]
        journals = [folder / f"{index}.jsonl" for index in range(len(groups))]
        processes: list[psutil.Popen] = []
        stack.callback(_stop, processes)
        for group, journal in zip(groups, journals, strict=True):
            processes.append(_start(system, shared | {"cameras": group}, journal))
        _sleep_until(began_s + window_s[0])
        before_s = _cpu_s(processes)
        for at_s in np.linspace(*window_s, _GPU_SAMPLES):
            _sleep_until(began_s + at_s)
            gpu_loads.append(gpu.load() or 0)
        cpu_ms = 1000 * (_cpu_s(processes) - before_s) / (window_s[1] - window_s[0]) / len(clips)
        memory_mb = sum(process.memory_full_info().pss for process in processes) / 1e6
        gpu_mib = free_mib - (gpu.free_memory_mib() or 0)
        _sleep_until(began_s + max(until_s, window_s[1] + 2))
        assert all(process.poll() is None for process in processes), (
            f"{system} has died: see {folder}"
        )
    outcome = Outcome(cpu_ms, memory_mb, began_s, float(np.mean(gpu_loads)), gpu_mib)
    return _with_journals(outcome, journals, clips)


def install_roboflow() -> None:
    if not (ROBOFLOW / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", ROBOFLOW], check=True)
        subprocess.run(
            [
                ROBOFLOW / "bin/pip",
                "install",
                "--quiet",
                "streamvision==0.1.3",
                "onnxruntime==1.32.0",
            ],
            check=True,
        )
        (ROBOFLOW / "installed").touch()


def _size(path: Path) -> tuple[int, int]:
    with av.open(path) as container:
        return container.streams.video[0].width, container.streams.video[0].height


def _start(system: str, work: dict[str, Any], journal: Path) -> psutil.Popen:
    plan = journal.with_suffix(".plan")
    plan.write_text(json.dumps(work | {"model": data.model()}, default=str), encoding="utf-8")
    python = ROBOFLOW / "bin/python" if system == "roboflow" else sys.executable
    with journal.open("w") as out, journal.with_suffix(".log").open("w") as log:
        return psutil.Popen(
            [python, "-m", f"benchmarks.systems.{system}", plan],
            stdout=out,
            stderr=log,
            cwd=data.ROOT,
        )


def _stop(processes: list[psutil.Popen]) -> None:
    """Together, as each takes a while to let go of a GPU."""
    running = [process for process in processes if process.poll() is None]
    for process in running:
        process.terminate()
    for process in running:
        process.wait()


def _with_journals(outcome: Outcome, journals: list[Path], clips: Mapping[str, Clip]) -> Outcome:
    entries, filled = defaultdict(list), {}
    for entry in (
        json.loads(line) for journal in journals for line in journal.read_text().splitlines()
    ):
        if "filled" in entry:
            filled = entry["filled"]
        else:
            entries[entry["camera"]].append(entry)
    for name, own in entries.items():
        # A connection starts at a keyframe, and no frame arrives before it was sent.
        clip = clips[name]
        estimate = min(
            (each["arrived_s"] - outcome.began_s) * clip.fps - each["count"] for each in own
        )
        keyframes = np.flatnonzero(clip.keyframes * 20)
        first = int(keyframes[np.abs(keyframes - estimate).argmin()])
        outcome.entries[name] = [each | {"frame": first + each["count"]} for each in own]
        if name in filled:
            outcome.filled[name] = dict(enumerate(filled[name], start=first))
    return outcome


def _cpu_s(processes: list[psutil.Popen]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def _sleep_until(unix_s: float) -> None:
    time.sleep(max(0, unix_s - time.time()))
