"""Accuracy and speed on files: F1 of each clip, and visits and crossings against public ground truth."""

import json
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import mean

import av

from benchmarks import scoring
from benchmarks.report import table
from benchmarks.systems.common import StockModel
from gecko_core.vision.detectors.onnx_detector import open_detector
from gecko_core.vision.labels import COCO_CLASSES
from tests.harness import builders, data

LINES = {
    "middle": [[0.5, 0], [0.5, 1]],
    "right": [[0.75, 0], [0.75, 1]],
    "across": [[0, 0.45], [1, 0.45]],
    "slanted": [[0.3, 0.2], [0.4, 0.9]],
}


def gecko_run(*arguments: object, model: Path | None = None) -> list[dict]:
    command = [
        sys.executable,
        "-m",
        "gecko_cli",
        "run",
        "--json",
        "--model",
        model or data.model(),
        *map(str, arguments),
    ]
    return [
        json.loads(line)
        for line in subprocess.run(command, check=True, capture_output=True).stdout.splitlines()
    ]


def measure(folder: Path) -> str:
    stock, rows = StockModel(str(data.model())), []
    for clip in sorted((data.DATA / "footage").glob("*.mp4")):
        golden, began_s = scoring.Golden.of(clip), time.monotonic()
        gecko_run(clip, "--find", ",".join(golden.find), "--tracks", folder / "tracks.csv")
        elapsed_s, columns = (
            time.monotonic() - began_s,
            [COCO_CLASSES.index(each) for each in golden.find],
        )
        with av.open(clip) as container:
            frames = (
                (n, frame)
                for n, frame in enumerate(container.decode(video=0))
                if n in golden.frames
            )
            every = {
                n: stock.detect(frame.to_ndarray(format="bgr24"), columns)[0] for n, frame in frames
            }
            speed = container.duration / av.time_base / elapsed_s
        rows.append(
            [
                clip.stem,
                golden.f1(scoring.by_frame(scoring.read_tracks(folder / "tracks.csv"))),
                golden.f1(every),
                f"{speed:.1f}",
            ]
        )
    rows.append(["**mean**", mean(row[1] for row in rows), mean(row[2] for row in rows), ""])
    return (
        table(
            ["Clip", "Gecko's F1", "Stock model on every frame", "Times real time, with start-up"],
            rows,
        )
        + "\n\n"
        + _campus(folder)
    )


def other_detectors(folder: Path) -> str:
    """Each COCO model that others exported, with no option but `--model` and `--find`."""
    clip, tracks, rows = data.clip("pets09-campus"), folder / "tracks.csv", []
    references = (
        scoring.Golden.of(clip),
        scoring.Golden(["person"], scoring.by_frame(scoring.ground_truth(clip))),
    )
    for path in data.model(), *sorted((data.DATA / "models/others").glob("*.onnx")):
        if (detector := open_detector(path)).classes == COCO_CLASSES:
            gecko_run(clip, "--find", "person", "--tracks", tracks, model=path)
            boxes = scoring.by_frame(scoring.read_tracks(tracks))
            found = path.stem, detector.family, detector.input_px
            rows.append([*found, *(each.f1(boxes) for each in references)])
    return table(["File", "Family", "Input", "F1", "Against public ground truth"], rows)


def _campus(folder: Path) -> str:
    clip = data.clip("pets09-campus")
    lines = [{"name": name, "points": points} for name, points in LINES.items()]
    crossings = [builders.query(name, rule={"type": "Crosses", "line": name}) for name in LINES]
    bodies = builders.camera("campus", clip, lines=lines), builders.query("visits"), *crossings
    builders.write_manifests(folder / "campus.yaml", *bodies)
    counts = Counter(
        e["data"]["query"]
        for e in gecko_run("-f", folder / "campus.yaml")
        if not e["type"].endswith("disappeared")
    )
    truth = scoring.ground_truth(clip)
    expected = {"visits": len(truth)} | {
        name: scoring.crossings(truth, *(complex(768 * x, 576 * y) for x, y in points)).total()
        for name, points in LINES.items()
    }
    rows = [
        [
            f"crossings of {LINES[name]}" if name in LINES else name,
            counts[name],
            count,
            f"{counts[name] / count - 1:+.0%}",
        ]
        for name, count in expected.items()
    ]
    return table(["On pets09-campus", "Gecko", "Ground truth", "Difference"], rows)
