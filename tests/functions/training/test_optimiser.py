import pytest
import torch

from gecko_core.vision.detectors.model_file import ModelFile
from gecko_core.vision.detectors.yolox import cell_grid
from gecko_functions.training.loss import detection_loss, distillation_loss
from gecko_functions.training.network import Network
from gecko_functions.training.optimiser import Optimiser
from gecko_functions.training.whitening import Whitening
from tests.harness import data


def descended(slope):
    """One step at a rate of a tenth, from weights of 2. They get a quarter of the running mean."""
    weights = torch.full((3,), 2.0, requires_grad=True)
    optimiser = Optimiser([weights], orthogonal=False)
    optimiser.descend((slope * weights).sum(), 1, 0.1, 0.25)
    return optimiser


def test_a_tensor_moves_by_a_share_of_its_size_and_its_mean_follows():
    optimiser = descended(1000)
    assert optimiser.weights[0].tolist() == pytest.approx([1.8] * 3, abs=1e-4)
    assert optimiser.mean[0].tolist() == pytest.approx([1.95] * 3, abs=1e-4)


@pytest.mark.parametrize("slope", [torch.inf, torch.nan])
def test_gradients_that_overflow_spoil_nothing(slope):
    optimiser = descended(torch.tensor([1, slope, 1]))
    assert optimiser.weights[0].tolist() == [2, 2, 2]
    assert all(each.isfinite().all() for each in optimiser.state)


@pytest.mark.parametrize("whitened", [False, True])
def test_a_step_never_waits_for_a_value_from_its_device(whitened):
    """Tensors on torch's meta device have no values, so reading one is an error."""
    start = Network.of(ModelFile.read(data.model())).with_classes([0, 2])
    network, pictures = start.trainable("meta"), 255 * torch.rand(2, 3, 64, 64)
    optimiser = Optimiser(network.weights, orthogonal=True)
    if whitened:
        tensors = Whitening.of(start, pictures).tensors
        optimiser.whitening = Whitening([each.to("meta") for each in tensors])
    with torch.device("meta"):
        objects, columns = (torch.empty(2, 5, 4), torch.empty(2, 5, 2)), torch.arange(2)
        grid = torch.tensor(cell_grid(64, 64))
    outputs = network(pictures.to("meta"))
    loss = detection_loss(outputs, grid, *objects, columns) + distillation_loss(outputs, outputs)
    optimiser.descend(loss, 1, 0.1, 0.25)
    assert all(each._version for each in (*network.weights, *optimiser.mean))
