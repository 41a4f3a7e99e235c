import numpy as np
import onnxruntime
import pytest
import torch

from gecko_core.vision.detectors.graph import read_graph
from gecko_core.vision.labels import COCO_CLASSES
from gecko_functions.training.augment import Sample, draw
from gecko_functions.training.network import Network
from gecko_functions.training.recipe import Recipe
from gecko_functions.training.sizes import larger_input_px
from gecko_functions.training.trainer import Trainer
from tests.harness import data


def test_the_graph_gives_the_same_outputs_in_torch_and_once_written_back(people, tmp_path):
    graph = read_graph(data.model(), len(COCO_CLASSES))
    blob = people[0][None, :224].transpose(0, 3, 1, 2).astype(np.float32)
    network = Network(graph)
    (tmp_path / "again.onnx").write_bytes(network.to_onnx(512))
    again = read_graph(tmp_path / "again.onnx", len(COCO_CLASSES))
    original, written = (
        onnxruntime.InferenceSession(each.content).run(None, {"images": blob})[0]
        for each in (graph, again)
    )
    np.testing.assert_allclose(network(torch.tensor(blob)).detach(), original, atol=2e-3)
    assert np.array_equal(written, original) and again.input_px == 512


def test_boxes_follow_their_objects_through_every_augmentation():
    frames = []
    for x in (20, 150, 300):
        image = np.zeros((240, 400, 3), np.uint8)
        image[100:160, x : x + 30] = 255
        frames.append(Sample(image, np.array([[x, 100, x + 30, 160.0]]), np.array([0])))
    random, count = np.random.default_rng(0), 0
    for _ in range(200):
        sample = draw(frames, Recipe(), random)
        for x1, y1, x2, y2 in sample.boxes.round().astype(int):
            count += 1
            assert (sample.image[y1:y2, x1:x2] > 150).mean() > 0.6
    assert count > 200


@pytest.mark.parametrize(
    "size", [(1920, 1080), (640, 480), (352, 288), (720, 480), (500, 500), (1080, 1920)]
)
def test_a_learned_models_input_has_under_one_and_a_half_times_the_pixels(size):
    def pixels(px):
        return np.ceil(np.array(size) * px / max(size) / 32).prod()

    assert 1.2 < pixels(larger_input_px(416, size, Recipe().max_cost)) / pixels(416) < 1.5


@pytest.mark.gpu
def test_training_on_cuda_resumes_and_changes_the_model(people, detector):
    graph = read_graph(data.model(), len(COCO_CLASSES))
    first, second = (Trainer(graph, COCO_CLASSES, ["person"], 416, Recipe(steps=5)) for _ in "ab")
    untrained = second.finish()
    first.add_frame(people[0], detector.detect(people[:1], ["person"])[0])
    for _ in range(5):
        first.advance()
    second.resume(first.checkpoint())
    assert torch.cuda.memory_allocated() > 0
    assert second.finish() == first.finish() != untrained
