"""Clips outside the usual set. They come without labels, so the golden model makes some."""

import json
from pathlib import Path

import av
import numpy as np

from benchmarks.halves import Halves, frames_at
from gecko_core.vision.detectors import GOLDEN_MODEL
from gecko_core.vision.detectors.loading import load_golden
from tests.harness import data

_VEHICLES = ["car", "truck", "bus"]
_FIND = {"brest-junction": _VEHICLES, "city-junction": _VEHICLES, "helmets": ["person"]}
_LABELLED_FRAMES = 30


def clips(folder: Path) -> dict[str, Halves]:
    """Their second halves are labelled once, and the labels stay in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    every = {}
    for name, find in _FIND.items():
        if not (clip := folder / f"{name}.mp4").exists():
            clip.symlink_to(data.more_footage(name))
        if not (labels := clip.with_suffix(".golden.json")).exists():
            labels.write_text(json.dumps({"find": find, "frames": _labelled(clip, find)}))
        every[name] = Halves.of(clip, folder)
    return every


def _labelled(clip: Path, find: list[str]) -> dict[int, list]:
    with av.open(clip) as container:
        count = container.streams.video[0].frames
    numbers = np.linspace(count // 2, count - 1, _LABELLED_FRAMES, dtype=int).tolist()
    golden = load_golden(GOLDEN_MODEL)
    return {
        number: (golden.detect([image], find)[0].boxes * (image.shape[1::-1] * 2)).tolist()
        for number, image in frames_at(clip, numbers).items()
    }
