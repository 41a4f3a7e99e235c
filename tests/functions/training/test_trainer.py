from functools import partial

import numpy as np
import onnxruntime
import pytest
import torch

from gecko_core.vision.detections import Detections
from gecko_core.vision.detectors.model_file import ModelFile
from gecko_functions.training.augment import Sample, draw
from gecko_functions.training.loss import distillation_loss
from gecko_functions.training.network import Network
from gecko_functions.training.pruning import prune
from gecko_functions.training.recipe import Recipe
from gecko_functions.training.trainer import Trainer, pictures_of
from tests.harness import data


def test_the_graph_gives_the_same_outputs_in_torch_and_once_written_back(people, tmp_path):
    graph = ModelFile.read(data.model())
    blob = people[0][None, :224].transpose(0, 3, 1, 2).astype(np.float32)
    network = Network.of(graph)
    (tmp_path / "again.onnx").write_bytes(network.to_onnx(512))
    again = ModelFile.read(tmp_path / "again.onnx")
    original, written = (
        onnxruntime.InferenceSession(each.content).run(None, {"images": blob})[0]
        for each in (graph, again)
    )
    np.testing.assert_allclose(network(torch.tensor(blob)).detach(), original, atol=2e-3)
    assert np.array_equal(written, original) and again.yolox_px == 512


def test_a_student_is_much_smaller_and_still_sees_what_its_teacher_sees(people, tmp_path):
    teacher = Network.of(ModelFile.read(data.model())).with_classes([2, 0])
    pictures = torch.tensor(np.stack(people)[:, :224]).permute(0, 3, 1, 2).float()
    student = prune(teacher, pictures[:8], 96, Recipe().student_work)
    (path := tmp_path / "student.onnx").write_bytes(student.to_onnx(416))
    assert path.stat().st_size < 0.5 * data.model().stat().st_size
    assert "SiLU" not in {layer.activation for layer in student.layers}
    blob = pictures[-1:].contiguous()
    (ours,) = onnxruntime.InferenceSession(ModelFile.read(path).content).run(
        None, {"images": blob.numpy()}
    )
    assert np.corrcoef(ours[0, :, 4], teacher(blob)[0, :, 4])[0, 1] > 0.8


def test_a_student_learns_from_its_teacher_what_no_label_says(people):
    teacher = Network.of(ModelFile.read(data.model())).with_classes([0])
    blind, unlabelled = teacher.shifted(-4), Sample.of(people[0], Detections.empty(), ["person"])
    recipe = Recipe(steps=12, batch=1, crop_px=128, label_weight=0, learning_rate=1e-3)
    trainer = Trainer(blind, partial(draw, [lambda: unlabelled], recipe), recipe, teacher=teacher)
    while not trainer.is_done:
        trainer.advance()
    picture = torch.tensor(people[-1][None, :224]).permute(0, 3, 1, 2).float()
    before, after = (
        distillation_loss(each(picture), teacher(picture)) for each in (blind, trainer.result())
    )
    assert after < before


def student_trainer(people, **settings):
    teacher = Network.of(ModelFile.read(data.model())).with_classes([0])
    sample = Sample.of(people[0], Detections.empty(), ["person"])
    recipe = Recipe(steps=4, batch=1, crop_px=64).for_student(1).model_copy(update=settings)
    drawing = partial(draw, [lambda: sample], recipe)
    return Trainer(teacher.shifted(-1), drawing, recipe, teacher=teacher), drawing, teacher, recipe


def finished(trainer):
    while not trainer.is_done:
        trainer.advance()
    return trainer.result().weights


def test_a_teacher_keeps_its_parents_first_layers_and_a_student_keeps_none(people, detector):
    parent = Network.of(ModelFile.read(data.model())).with_classes([0])
    sample = Sample.of(people[0], detector.detect(people[:1], ["person"])[0], ["person"])
    recipe = Recipe(steps=2, batch=1, crop_px=128)
    teacher, student = (
        finished(Trainer(parent, partial(draw, [lambda: sample], each), each))
        for each in (recipe, recipe.for_student(1))
    )
    kept = list(map(torch.equal, parent.weights, teacher))
    assert all(kept[:46]) and not any(kept[46:92])
    assert not any(map(torch.equal, parent.weights[:46], student))


def test_a_student_that_was_resumed_ends_with_the_same_weights(people):
    first, drawing, teacher, recipe = student_trainer(people)
    first.advance()
    second = Trainer.resumed(first.checkpoint(), drawing, recipe, teacher)
    assert all(map(torch.equal, finished(first), finished(second)))


def test_a_checkpoint_without_a_whitening_goes_on_with_plain_steps(people):
    first, drawing, teacher, recipe = student_trainer(people, whitened=False)
    first.advance()
    whitened = recipe.model_copy(update={"whitened": True})
    second = Trainer.resumed(first.checkpoint(), drawing, whitened, teacher)
    assert all(map(torch.equal, finished(first), finished(second)))


@pytest.mark.gpu
def test_pruning_and_training_on_cuda_resume_and_change_the_model(people, detector):
    teacher = Network.of(ModelFile.read(data.model())).with_classes([0])
    sample = Sample.of(people[0], detector.detect(people[:1], ["person"])[0], ["person"])
    recipe = Recipe(steps=5).for_student(1)
    drawing = partial(draw, [lambda: sample], recipe)
    student = prune(teacher, pictures_of([drawing(np.random.default_rng(0))]), 96, 0.65)
    first = Trainer(student, drawing, recipe, teacher=teacher)
    while not first.is_done:
        first.advance()
    second = Trainer.resumed(first.checkpoint(), drawing, recipe)
    assert torch.cuda.memory_allocated() > 0
    assert all(map(torch.equal, first.result().weights, second.result().weights))
    assert not torch.equal(first.result().weights[0], student.weights[0])
