"""Which frames are worth uploading to learn from (Table IV): a fixed rate, an adaptive one, or hard examples.

Each strategy trains a model on as many frames, for as many steps. All are scored on single frames.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import mean

import av
import numpy as np

from benchmarks import learning
from benchmarks.evaluation import golden, training
from benchmarks.halves import Halves, frames_at
from benchmarks.report import table
from benchmarks.scoring import reported_boxes
from gecko_core.vision.detectors.onnx_detector import open_detector
from gecko_functions.training.recipe import Recipe
from gecko_functions.training.sizes import scaled
from tests.harness import data

CLIPS = "pets09-campus", "pets01-carpark", "cdnet-highway", "overhead-road"
"""The two longest of each class, of those with movement throughout."""
_FRAMES = int(Recipe().labelled_frames * (1 - Recipe().held_out_share))


def compare() -> str:
    clips = [halves for name, halves in learning.learned().items() if name in CLIPS]
    # One rate at a time, as both would write the golden model's answers for a clip.
    columns = {
        "Stock model": [data.model()] * len(clips),
        "Fixed rate": _models(clips, adaptive=False),
        "Adaptive rate": _models(clips, adaptive=True),
        "Hard examples": [training.for_scene(each.clip.stem) for each in clips],
    }
    rows = [
        [halves.clip.stem, *(_f1(model, halves) for model in models)]
        for halves, *models in zip(clips, *columns.values(), strict=True)
    ]
    means = [mean(column) for column in list(zip(*rows, strict=True))[1:]]
    return table(["F1", *columns], [*rows, ["**mean**", *means]])


def _models(clips: Sequence[Halves], *, adaptive: bool) -> list[Path]:
    return training.side_by_side([partial(_model, each, adaptive=adaptive) for each in clips])


def _model(halves: Halves, *, adaptive: bool) -> Path:
    video, find = halves.first, halves.golden.find
    return training.trained(
        f"{video.stem}-{'adaptive' if adaptive else 'fixed'}",
        lambda: (
            (frames_at(video, [number])[number], golden.answer(video, number, find))
            for number in _picks(video, adaptive=adaptive)
        ),
        find,
        training.SCENE_RECIPE,
    )


def _picks(video: Path, *, adaptive: bool) -> Sequence[int]:
    """Evenly spaced in time, or in how much the picture has changed."""
    with av.open(video) as container:
        small = [
            each.to_ndarray(width=64, height=48, format="gray")
            for each in container.decode(video=0)
        ]
    changes = (np.abs(np.diff(np.array(small, float), axis=0)) > 8).mean(axis=(1, 2))
    progress = np.cumsum(changes if adaptive else np.ones_like(changes))
    return np.unique(np.searchsorted(progress, np.linspace(0, progress[-1], _FRAMES))).tolist()


def _f1(model: Path, halves: Halves) -> float:
    detector, labels, reported = open_detector(model, provider="cpu"), halves.golden, {}
    for number in labels.frames:
        image = frames_at(halves.second, [number])[number]
        (found,) = detector.detect([scaled(image, detector.input_px)], labels.find)
        reported[number] = reported_boxes(found, image.shape[1::-1])
    return labels.f1(reported)
