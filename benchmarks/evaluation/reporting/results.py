"""Scores a timed run by frame number."""

from collections import defaultdict
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import numpy as np

from benchmarks.evaluation import golden, journal
from benchmarks.evaluation.footage import LAP_S, Footage
from benchmarks.evaluation.journal import Entry
from benchmarks.evaluation.timed import Run
from benchmarks.evaluation.workloads import Workload
from benchmarks.scoring import Golden
from gecko_core.vision.geometry import Box

_LONGEST_STALE_S = 2.0
"""A baseline's boxes stand for the frames around them, but no further off than this."""


class Result(Run):
    f1: dict[str, float]
    """By camera, in the first lap."""
    f1_by_lap: list[float] = []
    """The mean of the cameras that are there."""
    segments: dict[str, float]
    """F1 by camera and half of the lap."""
    response_s: float
    latencies_s: list[float]

    @property
    def mean_f1(self) -> float:
        return mean(self.f1.values())

    @property
    def all_cores(self) -> float:
        return sum(self.cores.values())

    def gains_over(self, other: "Result") -> list[float]:
        return [f1 - other.segments[name] for name, f1 in self.segments.items()]


Results = dict[tuple[int, str], list[Result]]
"""By workload and system: a result for each pass."""


class _Sent(NamedTuple):
    time_s: float
    """When the camera sent the frame."""
    writer: str
    entry: Entry


def score(workload: Workload, folder: Path) -> Result:
    if (path := folder / "result.json").exists():
        return Result.model_validate_json(path.read_bytes())
    run = Run.model_validate_json((folder / "run.json").read_bytes())
    cameras = {each.name: each for each in workload.cameras}
    entries = _read(folder, run, cameras)
    f1, segments = {}, {}
    for name, camera in cameras.items():
        labels, reported = camera.golden, _reported(run, camera, entries[name])
        f1[name] = labels.f1(reported)
        for half in 0, 1:
            own = {
                n: boxes
                for n, boxes in labels.frames.items()
                if 2 * n // (LAP_S * camera.fps) == half
            }
            segments[f"{name}/{half}"] = Golden(labels.find, own).f1(reported)
    by_lap = [
        mean(
            camera.golden.f1(_reported(run.lap(index), camera, entries[name]))
            for name, camera in cameras.items()
            if name not in phase.gone
        )
        for index, phase in enumerate(workload.laps)
    ]
    analyses = {name: [each for each in entries[name] if each.entry.analysed] for name in cameras}
    measured = [each for own in analyses.values() for each in own if run.covers(each.time_s)]
    run.uplink_bytes += sum(each.entry.uplink_bytes for each in measured)
    run.cloud_s += sum(each.entry.cloud_s for each in measured)
    firsts_s = (
        min((each.entry.at_s for each in own), default=run.until_s) for own in analyses.values()
    )
    result = Result(
        **dict(run),
        f1=f1,
        f1_by_lap=by_lap,
        segments=segments,
        response_s=mean(firsts_s) - run.asked_s,
        latencies_s=[each.entry.at_s - each.time_s for each in measured],
    )
    path.write_text(result.model_dump_json())
    return result


def _read(folder: Path, run: Run, cameras: dict[str, Footage]) -> dict[str, list[_Sent]]:
    entries = defaultdict(list)
    for path in folder.glob("*.jsonl"):
        for entry in journal.read(path):
            first_s = run.from_s + entry.frame / cameras[entry.camera].fps
            laps = (entry.at_s - first_s) // LAP_S
            entries[entry.camera].append(_Sent(first_s + laps * LAP_S, path.stem, entry))
    return entries


def _reported(run: Run, camera: Footage, entries: list[_Sent]) -> dict[int, list[Box]]:
    """On each labelled frame: Gecko's tracks, from the pod that owned it, or the nearest analysis."""
    analyses = sorted(
        (each for each in entries if each.entry.analysed), key=lambda each: each.time_s
    )
    filled = {
        (each.writer, round(each.time_s, 3)): each.entry
        for each in entries
        if not each.entry.analysed
    }
    times_s, reported = np.array([each.time_s for each in analyses]), {}
    for number in camera.golden.frames if analyses else ():
        sent_s = run.from_s + number / camera.fps
        if filled:
            owner = analyses[max(0, np.searchsorted(times_s, sent_s + 1e-3) - 1)].writer
            entry = filled.get((owner, round(sent_s, 3)))
        else:
            nearest = analyses[np.abs(times_s - sent_s).argmin()]
            entry = nearest.entry if abs(nearest.time_s - sent_s) <= _LONGEST_STALE_S else None
        reported[number] = _boxes(camera, entry) if entry else []
    return reported


def _boxes(camera: Footage, entry: Entry) -> list[Box]:
    if not entry.by_golden:
        return entry.boxes
    return (
        golden.answer(camera.path, entry.frame, camera.golden.find).boxes * (camera.size * 2)
    ).tolist()
