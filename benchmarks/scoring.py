"""How boxes, visits and crossings are scored against references."""

import csv
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from gecko_core.vision.detections import Detections
from gecko_core.vision.geometry import Box
from gecko_core.vision.scores import REPORTED_SCORE, count_matches

Tracks = Mapping[str, Mapping[int, Box]]
"""By track: its box in each frame."""


@dataclass(frozen=True)
class Golden:
    find: list[str]
    frames: dict[int, list[Box]]

    @classmethod
    def of(cls, clip: Path) -> "Golden":
        content = json.loads(clip.with_suffix(".golden.json").read_text(encoding="utf-8"))
        return cls(content["find"], {int(n): boxes for n, boxes in content["frames"].items()})

    def f1(self, reported: Mapping[int, Sequence[Box]]) -> float:
        pairs = [(reported.get(frame, ()), boxes) for frame, boxes in self.frames.items()]
        total = sum(len(ours) + len(theirs) for ours, theirs in pairs)
        return 2 * sum(_matches(*pair) for pair in pairs) / total if total else 1.0


def by_frame(tracks: Tracks) -> dict[int, list[Box]]:
    frames = defaultdict(list)
    for boxes in tracks.values():
        for frame, box in boxes.items():
            frames[frame].append(box)
    return frames


def read_tracks(path: Path, camera: str | None = None) -> Tracks:
    """From the file that `gecko run --tracks` writes."""
    tracks: defaultdict[str, dict[int, Box]] = defaultdict(dict)
    with path.open(newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            box = float(row["x1"]), float(row["y1"]), float(row["x2"]), float(row["y2"])
            if camera in (None, row["camera"]):
                tracks[row["track"]][int(row["frame"])] = box
    return tracks


def ground_truth(clip: Path) -> Tracks:
    tracks: defaultdict[str, dict[int, Box]] = defaultdict(dict)
    rows = np.loadtxt(clip.with_suffix(".gt.csv"), delimiter=",", usecols=range(6))
    for number, (frame, track, x, y, width, height) in enumerate(rows.tolist()):
        # MOT's format gives the id -1 to every box that belongs to no track.
        name = str(int(track)) if track >= 0 else f"box-{number}"
        tracks[name][int(frame) - 1] = x, y, x + width, y + height
    return tracks


def visits(tracks: Tracks, fps: float) -> Tracks:
    """The tracks that are in view for more than a second."""
    return {track: boxes for track, boxes in tracks.items() if len(boxes) > fps}


def recalled(reference: Tracks, reported: Mapping[int, Sequence[Box]]) -> int:
    """How many of the reference's visits have a reported box on them in some frame."""
    return sum(
        any(_matches([box], reported.get(frame, ())) for frame, box in boxes.items())
        for boxes in reference.values()
    )


def crossings(tracks: Tracks, start: complex, end: complex) -> Counter[str]:
    """How often a foot passes through the segment, by direction. Points are x + iy in pixels."""
    counts = Counter[str]()
    for boxes in tracks.values():
        feet = (complex((x1 + x2) / 2, y2) for _, (x1, _, x2, y2) in sorted(boxes.items()))
        for a, b in pairwise((foot - start) / (end - start) for foot in feet):
            if (a.imag > 0) != (b.imag > 0):
                through = 0 <= a.real + (b.real - a.real) * a.imag / (a.imag - b.imag) <= 1
                counts["LeftToRight" if b.imag > 0 else "RightToLeft"] += through
    return counts


def reported_boxes(found: Detections, size: tuple[int, int]) -> list[Box]:
    """Those that score enough to count, in the pixels of a frame of this width and height."""
    return (found.boxes[found.scores >= REPORTED_SCORE] * (size * 2)).tolist()


def _matches(ours: Iterable[Box], theirs: Iterable[Box]) -> int:
    return count_matches(*(np.array(list(each), float).reshape(-1, 4) for each in (ours, theirs)))
