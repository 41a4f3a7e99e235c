"""The models of every system, from the clips' first halves. Each is kept once it is trained.

The baselines train as their papers do: the whole stock model is fine-tuned, for a scene or for a class.
They get the frames and labels that Gecko's own zoo was made from.
"""

import multiprocessing
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from benchmarks import learning
from benchmarks.evaluation import HOME
from gecko_cli.local.models import GENERIC_MODEL
from gecko_core.storage.zoo import Zoo, layout
from gecko_core.storage.zoo.records import Example, Scene
from gecko_core.vision.detections import Detections
from gecko_core.vision.detectors import Image
from gecko_core.vision.detectors.model_file import ModelFile
from gecko_core.vision.detectors.onnx_detector import OnnxDetector, open_detector
from gecko_core.vision.detectors.yolox import STRIDES
from gecko_core.vision.labels import COCO_CLASSES
from gecko_core.vision.model_formats import Stated
from gecko_functions.model_cache import picture
from gecko_functions.retraining.promotion import Measure, is_clear_gain
from gecko_functions.training.augment import Sample, draw
from gecko_functions.training.network import Network
from gecko_functions.training.recipe import Recipe
from gecko_functions.training.sizes import scaled
from gecko_functions.training.trainer import Trainer
from tests.harness import data

SCENE_RECIPE = Recipe(
    steps=300, learning_rate=2e-3, orthogonal=False, frozen_share=0, max_cost=1.45
)
CLASS_RECIPE = SCENE_RECIPE.model_copy(update={"steps": 3 * SCENE_RECIPE.steps})
"""A model for a whole class has more scenes to learn."""
_MOST_PROCESSES = 4
"""Each holds its training frames in memory."""

Labelled = tuple[Image, Detections]


class Model(NamedTuple):
    path: Path
    classes: tuple[str, ...] = COCO_CLASSES


Models = Callable[..., dict[str, Model]]
"""From the classes to find, the stock model and the learned ones, by name."""


@cache
def zoo() -> Zoo:
    learning.learned()
    return Zoo.under(learning.HOME)


def side_by_side(jobs: Sequence[Callable[[], Path]]) -> list[Path]:
    """Each job has one thread, as a model this small gains little from a second."""
    if not jobs:
        return []
    zoo()  # once, before the jobs ask for it
    processes = min(len(os.sched_getaffinity(0)), _MOST_PROCESSES)
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(processes, spawn, torch.set_num_threads, (1,)) as pool:
        futures = [pool.submit(job) for job in jobs]
        for future in futures:
            print(future.result(), flush=True)
    return [future.result() for future in futures]


@cache
def scenes(*find: str) -> list[Scene]:
    """Of these classes, or all of them."""
    every = zoo().read_all(layout.scenes("default"), Scene)
    return [each for each in every if not find or set(each.classes) == set(find)]


def training_frames(scene: Scene) -> list[Example]:
    return zoo().read_all(layout.frames("default", scene.id, "labelled"), Example)


@cache
def shared_models(*find: str) -> dict[str, Model]:
    """Gecko's zoo."""
    return {GENERIC_MODEL.name: Model(data.model())} | {
        each.name: Model(Path(zoo().weights(each.sha256).uri), each.classes)
        for each in zoo().models()
        if tuple(sorted(find)) in each.learned.checked
    }


@cache
def scene_models(*find: str) -> dict[str, Model]:
    own = {scene.camera.name: for_scene(scene.camera.name) for scene in scenes(*find)}
    return {GENERIC_MODEL.name: Model(data.model())} | {
        name: Model(path) for name, path in own.items() if path != data.model()
    }


@cache
def for_scene(clip: str) -> Path:
    """The stock model, where the clip's own is not clearly better on its held-out frames."""
    scene = next(each for each in scenes() if each.camera.name == clip)
    path = trained(clip, lambda: _pairs(training_frames(scene)), scene.classes, SCENE_RECIPE)
    before, after = (measure(Model(each), scene).frames for each in (data.model(), path))
    return path if is_clear_gain(before, after) else data.model()


def for_class(find: Sequence[str]) -> Path:
    def frames() -> Iterable[Labelled]:
        for scene in scenes(*find):
            yield from _pairs([*training_frames(scene), *scene.held_out])

    return trained(f"all-{find[0]}", frames, find, CLASS_RECIPE)


@cache
def detector(model: Model) -> OnnxDetector:
    return open_detector(model.path, Stated(model.classes), "cpu")


def detect(model: Model, image: Image, find: Sequence[str]) -> Detections:
    return detector(model).detect([scaled(image, detector(model).input_px)], find)[0]


def measure(model: Model, scene: Scene) -> Measure:
    """On the scene's held-out frames."""
    path = HOME / "measures" / f"{model.path.stem}-{scene.id}.json"
    if not path.exists():
        frames = [
            (detect(model, image, scene.classes), golden)
            for image, golden in _pairs(scene.held_out)
        ]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(Measure.of(frames, scene.classes).model_dump_json())
    return Measure.model_validate_json(path.read_bytes())


def trained(
    name: str, frames: Callable[[], Iterable[Labelled]], find: Sequence[str], recipe: Recipe
) -> Path:
    path = HOME / "models" / f"{name}.onnx"
    if not path.exists():
        graph, labelled = ModelFile.read(data.model()), list(frames())
        input_px = min(
            _larger_input_px(graph.yolox_px, image.shape[1::-1], recipe.max_cost)
            for image, _ in labelled
        )
        samples = [
            partial(replace, Sample.of(scaled(image, input_px), golden, find))
            for image, golden in labelled
        ]
        columns = [COCO_CLASSES.index(each) for each in find]
        trainer = Trainer(Network.of(graph), partial(draw, samples, recipe), recipe, columns)
        while not trainer.is_done:
            trainer.advance()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(trainer.result().shifted(recipe.objectness_shift).to_onnx(input_px))
    return path


def _larger_input_px(generic_px: int, size: tuple[int, int], max_cost: float) -> int:
    """The longest side whose padded input has at most `max_cost` times the generic model's pixels."""

    def cells(px: int) -> float:
        return float(np.ceil(np.array(size) * px / max(size) / STRIDES[-1]).prod())

    sides = range(generic_px, 2 * generic_px, STRIDES[-1])
    return max(px for px in sides if cells(px) <= max_cost * cells(generic_px))


def _pairs(examples: Iterable[Example]) -> list[Labelled]:
    return [(picture(each), each.golden.detections) for each in examples]
