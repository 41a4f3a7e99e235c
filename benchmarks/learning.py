"""What learning gains: the clips' first halves are learned from, and their second halves are scored.

The zoo takes about half an hour to build on two cores. It stays in build/learning, where an
interrupted benchmark finds it again, and where `make evaluate` uses it. Delete that folder to
start afresh.
"""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple
from unittest.mock import patch

from benchmarks import other_footage, scoring
from benchmarks.accuracy import gecko_run
from benchmarks.halves import Halves, frames_at, write_frames
from benchmarks.report import table
from gecko_core.storage.zoo import Zoo
from gecko_core.vision.detectors import Detector
from gecko_core.vision.detectors.onnx_detector import open_detector
from gecko_core.vision.model_formats import Stated
from gecko_functions.training.sizes import scaled
from tests.harness import data

HOME = data.ROOT / "build/learning"
_MINUTES = {"pets09-campus": 600, "pets01-carpark": 1500, "mall": 120}
"""How many frames of each clip make a minute."""
_TIMINGS = 15


class _Run(NamedTuple):
    boxes: dict[int, list]
    models: list[str]
    cpu_s: float


def clips() -> dict[str, Halves]:
    paths = sorted((data.DATA / "footage").glob("*.mp4"))
    return {path.stem: Halves.of(path, HOME) for path in paths}


def learned() -> dict[str, Halves]:
    """One `gecko learn` takes all the clips of people, and one all the roads."""
    every = clips()
    for find in sorted({tuple(each.golden.find) for each in every.values()}):
        _learn(
            [each.first for each in every.values() if each.golden.find == list(find)], find, HOME
        )
    return every


def measure(folder: Path) -> str:
    rows, truths = [], []
    for name, halves in learned().items():
        before, after = _run(halves, folder), _run(halves, folder, "--data-dir", HOME)
        scores = [halves.golden.f1(each.boxes) for each in (before, after)]
        model_cost = mean(frame_cost(halves, model, HOME) for model in after.models or ["stock"])
        storing = _run(halves, folder, "--data-dir", folder / name)
        run_costs = (after.cpu_s / each.cpu_s for each in (before, storing))
        rows.append([name, *scores, _names(after), model_cost, *run_costs])
        if halves.clip.with_suffix(".gt.csv").exists():
            truths.append([name, *(_truth(halves).f1(each.boxes) for each in (before, after))])
    header = ["Clip", "Stock F1", "Learned F1", "Points", "Model selected"]
    costs = ["Model's CPU ÷ stock", "Run's CPU ÷ stock", "÷ stock that stores events"]
    public = table(["Against public ground truth", "Stock F1", "Learned F1"], truths)
    return f"{table(header + costs, _with_gains(rows))}\n\n{public}"


def left_out(folder: Path) -> str:
    """Each road in turn is a new camera, in a zoo of the other roads."""
    roads, rows = {name: each for name, each in clips().items() if "car" in each.golden.find}, []
    for name, halves in roads.items():
        home = HOME / f"without-{name}"
        _learn([each.first for each in roads.values() if each != halves], halves.golden.find, home)
        before, after = _run(halves, folder), _run(halves, folder, "--data-dir", home)
        rows.append(
            [name, *(halves.golden.f1(each.boxes) for each in (before, after)), _names(after)]
        )
    header = ["Road left out", "Stock F1", "Learned F1", "Points", "Model selected"]
    return table(header, _with_gains(rows))


def on_other_footage(folder: Path) -> str:
    """Each clip is learned alone. It is also played as a new camera, in the zoo of the usual clips."""
    learned()
    rows = []
    for name, halves in other_footage.clips(HOME / "other").items():
        _learn([halves.first], halves.golden.find, home := HOME / f"only-{name}")
        own, new = (_run(halves, folder, "--data-dir", each) for each in (home, HOME))
        before, after, as_new = (
            halves.golden.f1(each.boxes) for each in (_run(halves, folder), own, new)
        )
        rows.append([name, before, after, _names(own), as_new, _names(new)])
    header = ["Clip", "Stock F1", "Learned F1", "Points", "Model selected"]
    return table([*header, "F1 as a new camera", "Model selected then"], _with_gains(rows))


def cost(folder: Path) -> str:
    """`gecko learn` on three clips of one minute."""
    for name, frames in _MINUTES.items():
        write_frames(data.clip(name), folder / f"{name}.mp4", range(frames))
    began_s = time.monotonic()
    peak_mb = _learn([folder / f"{name}.mp4" for name in _MINUTES], ["person"], folder)
    minutes = (time.monotonic() - began_s) / 60
    return f"`gecko learn` took {minutes:.1f} minutes, and at most {peak_mb} MB of memory."


def memory(folder: Path) -> str:
    """With the stock model as the golden one, whose own memory would hide any growth."""
    rows, halves = [], [each.first for name, each in clips().items() if name.startswith("tfl")]
    with patch.dict(os.environ, GECKO_GOLDEN_MODEL=str(data.model())):
        for copies in 1, 10:
            home, options = folder / str(copies), ("--frames=12", "--steps=10")
            rows.append([len(halves) * copies, _learn(halves * copies, ["car"], home, *options)])
    return table(["Cameras", "Most memory, MB"], rows)


def _learn(sources: Sequence[Path], find: Sequence[str], home: Path, *more: str) -> int:
    """Does nothing if that was done. Gives the most memory that it held, in MB."""
    if (note := home / f"{find[0]}.learned").exists():
        return 0
    options = "--find", ",".join(find), "--data-dir", home, "--model", data.model(), *more
    child = subprocess.Popen([sys.executable, "-m", "gecko_cli", "learn", *sources, *options])
    _, child.returncode, usage = os.wait4(child.pid, 0)
    assert not child.returncode, "`gecko learn` failed"
    note.touch()
    return usage.ru_maxrss // 1000


def _run(halves: Halves, folder: Path, *options: object) -> _Run:
    find, tracks, before_s = ",".join(halves.golden.find), folder / "tracks.csv", children_cpu_s()
    events = gecko_run(halves.second, "--find", find, "--tracks", tracks, *options)
    cpu_s, models = children_cpu_s() - before_s, [each["data"]["model"] for each in events]
    return _Run(scoring.by_frame(scoring.read_tracks(tracks)), list(dict.fromkeys(models)), cpu_s)


def _names(run: _Run) -> str:
    """A learned model's name ends in the id of its retraining."""
    names = (name.rsplit("-", 1)[0] for name in run.models)
    return ", ".join(names).replace(data.model().stem, "stock")


def frame_cost(halves: Halves, model: str, home: Path) -> float:
    """Its CPU time on one of the clip's frames, beside the stock model's.

    They take turns, and the median ratio counts, as one stall of the machine can outweigh all the turns.
    """
    zoo, image = Zoo.under(home), frames_at(halves.second, [0])[0]
    if not (record := zoo.model(model)):
        return 1.0
    find = record.classes if record.learned.descriptions else halves.golden.find
    ours = open_detector(Path(zoo.weights(record.sha256).uri), Stated(record.classes), "cpu")
    stock = open_detector(data.model(), provider="cpu")

    def time_s(detector: Detector) -> float:
        images, began_s = [scaled(image, detector.input_px)], time.thread_time()
        detector.detect(images, find)
        return time.thread_time() - began_s

    return median(time_s(ours) / time_s(stock) for _ in range(_TIMINGS))


def _with_gains(rows: list[list]) -> list[list]:
    """Each row starts with a name and two F1s. Adds a row of means, and each row's gain."""
    columns = list(zip(*rows, strict=True))[1:]
    means = ["**mean**", *("" if isinstance(each[0], str) else mean(each) for each in columns)]
    return [[*row[:3], f"{100 * (row[2] - row[1]):+.1f}", *row[3:]] for row in (*rows, means)]


def _truth(halves: Halves) -> scoring.Golden:
    frames = scoring.by_frame(scoring.ground_truth(halves.clip))
    labelled = {n - halves.middle: boxes for n, boxes in frames.items() if n >= halves.middle}
    return scoring.Golden(halves.golden.find, labelled)


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
