from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch

from gecko_core.vision.detectors import GpuOptions
from gecko_core.vision.detectors.model_file import ModelFile
from gecko_core.vision.detectors.onnx_detector import open_detector
from gecko_functions.training import trainer
from gecko_functions.training.augment import Sample, draw
from gecko_functions.training.cuda_graphs import CudaGraphs
from gecko_functions.training.network import Network
from gecko_functions.training.recipe import Recipe
from tests.harness import data

pytestmark = pytest.mark.gpu


@pytest.fixture
def moves(people, detector):
    """Trains by a recipe, and gives how far each weight has moved."""
    teacher = Network.of(ModelFile.read(data.model())).with_classes([0])
    start = Network.from_onnx(teacher.shifted(-1).to_onnx(416))
    sample = Sample.of(people[0], detector.detect(people[:1], ["person"])[0], ["person"])
    crowd = replace(sample, boxes=np.tile(sample.boxes, (12, 1)), kinds=np.tile(sample.kinds, 12))

    def train(recipe):
        drawing = partial(draw, [lambda: sample] * 6 + [lambda: crowd], recipe)
        own = trainer.Trainer(start, drawing, recipe, teacher=teacher)
        while not own.is_done:
            own.advance()
        pairs = zip(own.result().weights, start.weights, strict=True)
        return torch.cat([(after - before).flatten() for after, before in pairs])

    return train


def test_every_call_counts_once_and_python_runs_only_for_a_new_shape():
    total, graphs, shapes = torch.zeros((), device="cuda"), CudaGraphs(), []

    def step(numbers):
        shapes.append(len(numbers))
        total.add_(numbers.sum())

    for numbers in [1.0], [2.0], [4.0, 8.0], [16.0], [32.0, 64.0]:
        graphs.run(step, torch.tensor(numbers))
    assert (total.item(), shapes) == (127, [1, 1, 2, 2])


@pytest.mark.parametrize("whitened", [False, True])
def test_a_gpu_moves_the_weights_as_a_cpu_does(moves, monkeypatch, whitened):
    monkeypatch.setattr(trainer, "_WHITENING_EVERY_STEPS", 4)
    recipe = Recipe(steps=10).for_student(1).model_copy(update={"whitened": whitened})
    on_gpu = moves(recipe)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    on_cpu = moves(recipe)
    assert (on_gpu - on_cpu).norm() < 0.2 * on_cpu.norm()


def test_models_load_and_run_on_the_gpu_while_another_thread_trains(moves, people):
    def count_people():
        detector = open_detector(data.model(), None, "cuda", 1, GpuOptions("fp32"))
        return len(detector.detect(people[:1], ["person"])[0])

    expected, counts = count_people(), []
    with ThreadPoolExecutor(1) as pool:
        training = pool.submit(lambda: [moves(Recipe(steps=2)) for _ in range(8)])
        while not training.done():
            counts.append(count_people())
    assert all(each.isfinite().all() and each.any() for each in training.result())
    assert set(counts) == {expected}
