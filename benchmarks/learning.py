"""What learning gains: each clip's first half is learned from, and its second is scored.

The zoo takes about an hour to build on two cores. It stays in build/learning, where an interrupted
benchmark finds it again, and where `selection` and `drift` use it. Delete that folder to start afresh.
"""

import resource
import subprocess
import sys
import time
from pathlib import Path
from statistics import mean

from benchmarks import scoring
from benchmarks.accuracy import gecko_run
from benchmarks.halves import Halves, write_frames
from benchmarks.report import table
from gecko_core.storage.zoo import Zoo
from gecko_core.vision.detectors.yolox import YoloxDetector
from gecko_core.vision.labels import COCO_CLASSES
from gecko_functions.training.sizes import scaled
from tests.harness import data, media

HOME = data.ROOT / "build/learning"


def learned() -> dict[str, Halves]:
    result = {}
    for clip in sorted((data.DATA / "footage").glob("*.mp4")):
        halves, note = Halves.of(clip, HOME), HOME / f"{clip.stem}.learned"
        if not note.exists():
            find = ",".join(halves.golden.find)
            options = "--find", find, "--data-dir", HOME, "--model", data.model()
            subprocess.run(
                [sys.executable, "-m", "gecko_cli", "learn", halves.first, *options], check=True
            )
            note.touch()
        result[clip.stem] = halves
    return result


def measure(folder: Path) -> str:
    rows, truths = [], []
    for name, halves in learned().items():
        (before, _), (after, model) = (
            _run(halves, folder, *each) for each in ((), ("--data-dir", HOME))
        )
        scores = [halves.golden.f1(each) for each in (before, after)]
        rows.append([name, *scores, f"{100 * (scores[1] - scores[0]):+.1f}", model])
        if halves.clip.with_suffix(".gt.csv").exists():
            truths.append([name, *(_truth(halves).f1(each) for each in (before, after))])
    before_f1, after_f1 = (mean(row[column] for row in rows) for column in (1, 2))
    rows.append(["**mean**", before_f1, after_f1, f"{100 * (after_f1 - before_f1):+.1f}", ""])
    header = ["Clip", "Stock F1", "Learned F1", "Points", "Model selected"]
    public = table(["Against public ground truth", "Stock F1", "Learned F1"], truths)
    return f"{table(header, rows)}\n\n{public}"


def _run(halves: Halves, folder: Path, *options: object) -> tuple[dict[int, list], str]:
    find, tracks = ",".join(halves.golden.find), folder / "tracks.csv"
    events = gecko_run(halves.second, "--find", find, "--tracks", tracks, *options)
    # A learned model's name ends in the id of its retraining.
    models = dict.fromkeys(each["data"]["model"].rsplit("-", 1)[0] for each in events)
    return scoring.by_frame(scoring.read_tracks(tracks)), ", ".join(models).replace(
        "yolox_nano", "stock"
    )


def _truth(halves: Halves) -> scoring.Golden:
    frames = scoring.by_frame(scoring.ground_truth(halves.clip))
    labelled = {n - halves.middle: boxes for n, boxes in frames.items() if n >= halves.middle}
    return scoring.Golden(halves.golden.find, labelled)


def cost(folder: Path) -> str:
    """`gecko learn` on one minute of footage, and then the CPU of each model on what follows it."""

    minute, options = folder / "minute.mp4", ("--find", "person", "--model", data.model())
    write_frames(data.clip("pets09-campus"), minute, range(600))
    began_s = time.monotonic()
    subprocess.run(
        [sys.executable, "-m", "gecko_cli", "learn", minute, *options, "--data-dir", folder],
        check=True,
    )
    learning_s, zoo = time.monotonic() - began_s, Zoo.under(folder)
    (record,) = zoo.models()
    frames, rows = media.read("pets09-campus", 100, start=600), []
    for name, path, extra in (
        ("Stock", data.model(), ()),
        ("Learned", zoo.weights(record.sha256).uri, ("--data-dir", folder)),
    ):
        detector = YoloxDetector(Path(path), COCO_CLASSES, "cpu")
        images, began_s = [scaled(each, detector.input_px) for each in frames], time.process_time()
        detector.detect(images * 3, ["person"])
        frame_ms, before_s = (time.process_time() - began_s) / 0.3, _children_cpu_s()
        gecko_run(data.clip("pets09-campus"), "--find", "person", *extra)
        rows.append([name, detector.input_px, frame_ms, _children_cpu_s() - before_s])
    cells = [
        [name, px, f"{ms:.1f} ({ms / rows[0][2]:.2f})", f"{s:.1f} ({s / rows[0][3]:.2f})"]
        for name, px, ms, s in rows
    ]
    header = [
        "Model",
        "Input, px",
        "CPU ms a frame (ratio)",
        "CPU s of `gecko run` on the whole clip (ratio)",
    ]
    return f"`gecko learn` took {learning_s:.0f} s.\n\n{table(header, cells)}"


def _children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
