import pytest
import torch

from gecko_functions.training.network import INPUT, Layer, Network
from gecko_functions.training.whitening import Whitening


def convolution(groups, random):
    weights = torch.randn(8, 8 // groups, 3, 3, generator=random), torch.zeros(8)
    return Network([Layer("Conv", (INPUT,), "only", {"group": groups}, weights)])


@pytest.mark.parametrize("groups", [1, 8])
def test_a_step_moves_the_outputs_alike_however_bright_the_inputs_are(groups):
    random = torch.Generator().manual_seed(0)
    network, images = convolution(groups, random), torch.randn(4, 8, 16, 16, generator=random)
    step = [torch.randn(each.shape, generator=random) for each in network.weights]

    def change(images):
        moves = Whitening.of(network, images).outwards(step)
        return torch.conv2d(images, *moves, groups=groups)

    torch.testing.assert_close(change(images + 50), change(images), atol=0.02, rtol=0)
    assert change(images).std() > 1


@pytest.mark.parametrize("groups", [1, 8])
def test_a_whitened_gradient_predicts_what_a_whitened_step_gains(groups):
    random = torch.Generator().manual_seed(0)
    network = convolution(groups, random)
    whitening = Whitening.of(network, torch.rand(4, 8, 16, 16, generator=random).cumsum(1))
    gradient, step = (
        [torch.randn(each.shape, generator=random) for each in network.weights] for _ in range(2)
    )

    def gain(gradient, step):
        return float(sum((a * b).sum() for a, b in zip(gradient, step, strict=True)))

    assert gain(whitening.inwards(gradient), step) == pytest.approx(
        gain(gradient, whitening.outwards(step)), rel=1e-3
    )


def test_blank_pictures_give_finite_steps():
    network = convolution(1, torch.Generator().manual_seed(0))
    whitening = Whitening.of(network, torch.zeros(2, 8, 8, 8))
    assert all(each.isfinite().all() for each in whitening.outwards(network.weights))
