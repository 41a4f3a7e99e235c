"""Counts, occupancy and speeds against public ground truth, and what measuring costs a pod."""

import math
import shutil
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from statistics import median
from unittest.mock import patch

import av
import numpy as np

from benchmarks import learning, scoring
from benchmarks.accuracy import gecko_run
from benchmarks.fleet import FLEET
from benchmarks.report import table
from gecko_console import reports
from gecko_console.store import Store
from gecko_core.protocol.events import Batch
from gecko_core.protocol.reports import Kind, ReportQuery, Row
from gecko_core.vision.detectors.onnx_detector import open_detector
from gecko_core.vision.ground import Ground
from gecko_edge.analysis.analyser import Analyser
from gecko_edge.pod.outbox import Outbox
from tests.harness import builders, data, engines

_SHARES = 0.3, 0.4, 0.5, 0.6, 0.7, 0.8
_ACROSS = {f"across-{n}": [[0, y], [1, y]] for n, y in enumerate(_SHARES)}
_DOWN = {f"down-{n}": [[x, 0], [x, 1]] for n, x in enumerate(_SHARES)}
LINES = {
    "pets09-campus": _ACROSS | _DOWN,
    "tfl-blackfriars-am": _ACROSS,
    "tfl-blackfriars-pm": _ACROSS,
    "tfl-hydepark": _ACROSS,
}
"""The roads run up the picture, so a line down it would lie along the traffic."""
CAMPUS_GROUND = {
    (0.1, 0.35): (-5.88, 5.66),
    (0.5, 0.3): (0.72, -0.68),
    (0.9, 0.3): (4.04, -9.06),
    (0.9, 0.85): (-15.20, -15.34),
    (0.5, 0.6): (-12.28, -8.81),
    (0.1, 0.85): (-19.11, -8.13),
}
"""Computed from the calibration that was published with PETS 2009."""


def counts(folder: Path) -> str:
    rows, sums = [], np.zeros((3, 3))
    for name, lines in LINES.items():
        halves = learning.Halves.of(data.clip(name), learning.HOME)
        runs = (halves.clip, 0, False), *((halves.second, halves.middle, z) for z in (False, True))
        own = np.array([_count(folder, name, lines, *each) for each in runs])
        rows.append([name, *(f"{wrong:.0f} of {true:.0f}" for wrong, true, _ in own)])
        sums += own
    rows.append(["**all**", *(f"{wrong / true:.1%}" for wrong, true, _ in sums)])
    rows.append(["CPU, s", *(f"{cpu_s:.1f}" for *_, cpu_s in sums)])
    return table(["Crossings wrong", "Stock", "Stock, second half", "Learned, second half"], rows)


def occupancy(folder: Path) -> str:
    clip, rows = data.DATA / "more-footage/mall-long.mp4", []
    people = np.loadtxt(clip.with_suffix(".counts.csv"), delimiter=",", skiprows=1)[:, 1]
    truth = np.array([each.mean() for each in np.split(people, range(120, len(people), 120))])
    for title, is_learned, tiles in (
        ("Stock", False, 1),
        ("Learned", True, 1),
        ("Stock, `tiles: 3`", False, 3),
    ):
        _run(folder, builders.camera("mall", clip, tiles=tiles), ["person"], is_learned)
        means = np.array([row["mean"] for row in _report(folder, "occupancy", "1m")])
        rows.append([title, f"{means.mean():.1f}", f"{np.abs(means / truth - 1).mean():.0%}"])
    header = ["Model", f"Mean people, of {truth.mean():.1f}", "Mean error of a minute"]
    return table(header, rows)


def speeds(folder: Path) -> str:
    clip = data.clip("pets09-campus")
    points = [{"point": point, "metres": metres} for point, metres in CAMPUS_GROUND.items()]
    _run(
        folder,
        builders.camera("campus", clip, ground=points, lines=_named(_DOWN)),
        ["person"],
        False,
        lines=list(_DOWN),
    )
    rows = _report(folder, "speeds", "1d")
    true_kmh = dict(_true_speeds_kmh(clip))
    errors = [row["medianKmh"] / true_kmh[row["place"], row["direction"]] - 1 for row in rows]
    ours, theirs = median(row["medianKmh"] for row in rows), median(true_kmh.values())
    return (
        f"The median speed is {ours:.1f} km/h, and the ground truth's is {theirs:.1f}. In each of "
        f"{len(rows)} lines and directions, it is off by {min(errors):+.0%} to {max(errors):+.0%}."
    )


def cost(folder: Path) -> str:
    """The measuring's own calls are timed, as they are far smaller than the noise between two runs."""
    spent_s, detector = Counter(), open_detector(data.model(), provider="cpu")
    outbox = Outbox(folder / "outbox.db", 2**30)

    def timed(call: Callable) -> Callable:
        def wrapped(*arguments: object, **options: object) -> object:
            began_s, result = time.thread_time(), call(*arguments, **options)
            spent_s["measuring"] += time.thread_time() - began_s
            return result

        return wrapped

    def publish(_: object, batch: Batch) -> None:
        outbox.put(batch.model_copy(update={"measurements": ()}))
        if batch.measurements:
            timed(outbox.put)(Batch(claim=batch.claim, measurements=batch.measurements))

    began_s = time.process_time()
    with (
        patch.object(Analyser, "_measure", timed(Analyser._measure)),
        patch.object(Analyser, "measurements", timed(Analyser.measurements)),
        patch.object(engines.Collector, "publish", publish),
    ):
        for clip in map(data.clip, FLEET):
            engines.run_file(detector, clip, builders.query("q", scoring.Golden.of(clip).find))
    share = spent_s["measuring"] / (time.process_time() - began_s)
    return f"Measuring takes {share:.1%} of the engine's CPU on the fleet's eight clips, read as files."


def _count(
    folder: Path, name: str, lines: dict, path: Path, first: int, is_learned: bool
) -> tuple[int, int, float]:
    """The sum of the errors of each line and direction, the true crossings, and the CPU time."""
    find = ["person"] if name.startswith("pets") else ["vehicle"]
    if is_learned:  # a zoo serves the classes that it has learned
        find = scoring.Golden.of(data.clip(name)).find
    cpu_s = _run(
        folder,
        builders.camera(name, path, lines=_named(lines)),
        find,
        is_learned,
        lines=list(lines),
    )
    errors = Counter[tuple]()
    for row in _report(folder, "counts", "1d"):
        errors[row["place"], row["direction"]] += row["count"]
    tracks = {
        track: {n: box for n, box in boxes.items() if n >= first}
        for track, boxes in scoring.ground_truth(data.clip(name)).items()
    }
    truth = Counter(
        {
            (line, direction): count
            for line, ends in lines.items()
            for direction, count in scoring.crossings(tracks, *_in_pixels(path, ends)).items()
        }
    )
    errors.subtract(truth)
    return sum(map(abs, errors.values())), truth.total(), cpu_s


def _true_speeds_kmh(clip: Path) -> Iterator[tuple[tuple[str, str], float]]:
    """By line and direction: the median, over each crossing, of the two seconds around it."""
    ground, speeds = Ground(list(CAMPUS_GROUND), list(CAMPUS_GROUND.values())), {}
    with av.open(clip) as container:
        video = container.streams.video[0]
        width, height, fps = video.width, video.height, round(video.average_rate)
    for boxes in scoring.ground_truth(clip).values():
        feet = {n: ((x1 + x2) / 2 / width, y2 / height) for n, (x1, _, x2, y2) in boxes.items()}
        for line, ((x, _), _) in _DOWN.items():
            for n in (
                n for n in feet if n - 1 in feet and (feet[n - 1][0] < x) != (feet[n][0] < x)
            ):
                a, b = max(n - fps, min(feet)), min(n + fps, max(feet))
                metres = math.dist(ground.metres(feet[a]), ground.metres(feet[b]))
                direction = "LeftToRight" if feet[n][0] < x else "RightToLeft"
                speeds.setdefault((line, direction), []).append(3.6 * metres * fps / (b - a))
    return ((key, median(each)) for key, each in speeds.items())


def _run(folder: Path, camera: dict, find: list[str], is_learned: bool, **measure: object) -> float:
    """Gives the CPU time."""
    shutil.rmtree(folder / "data", ignore_errors=True)
    if is_learned:
        learning.learned()
        waiting = shutil.ignore_patterns("cameras")
        shutil.copytree(learning.HOME / "zoo", folder / "data/zoo", ignore=waiting)
    query = builders.query("q", find, measure=measure, events=False)
    manifests, before_s = (
        builders.write_manifests(folder / "all.yaml", camera, query),
        learning.children_cpu_s(),
    )
    gecko_run("-f", manifests, "--data-dir", folder / "data", "--start", "2026-01-01T12:00:00Z")
    return learning.children_cpu_s() - before_s


def _report(folder: Path, kind: Kind, every: str) -> list[Row]:
    with closing(Store(folder / "data")) as store:
        return reports.report(store.database, kind, ReportQuery(every=every), None)


def _named(lines: dict) -> list[dict]:
    return [{"name": name, "points": points} for name, points in lines.items()]


def _in_pixels(clip: Path, points: list) -> list[complex]:
    with av.open(clip) as container:
        video = container.streams.video[0]
        return [complex(x * video.width, y * video.height) for x, y in points]
