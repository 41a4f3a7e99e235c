from dataclasses import replace

import numpy as np
import pytest
import torch

from gecko_core.vision.detectors.model_file import ModelFile
from gecko_functions.training.channels import kept_channels
from gecko_functions.training.network import Network
from tests.harness import data


@pytest.fixture(scope="module")
def network():
    return Network.of(ModelFile.read(data.model())).with_classes([0])


@pytest.fixture
def pictures(people):
    return torch.tensor(np.stack(people)[:2, :224]).permute(0, 3, 1, 2).float()


def mixers(network):
    return [each for each in network.layers if each.weights and not each.is_depthwise]


def test_a_smaller_budget_keeps_a_part_of_what_a_larger_one_keeps(network, pictures):
    whole, more, fewer = (kept_channels(network, pictures, 256, share) for share in (1, 0.8, 0.5))
    assert all(len(whole[each.name]) == len(each.weights[0]) for each in mixers(network))
    assert all(torch.isin(fewer[name], more[name]).all() for name in more)
    counts = [sum(map(len, each.values())) for each in (whole, more, fewer)]
    assert counts[0] > counts[1] > counts[2]


def test_a_budget_out_of_reach_leaves_every_layer_usable(network, pictures):
    kept = kept_channels(network, pictures, 96, 0.001)
    for layer in mixers(network):
        assert min(32, len(layer.weights[0]) / 2) <= len(kept[layer.name]) <= 32


def test_channels_that_sway_no_detection_go_first(network, pictures):
    boxes, objectness, _ = network.heads[0]
    deaf = network.replacing(
        [
            replace(each, weights=(each.weights[0] * (torch.arange(64) >= 16)[:, None, None], bias))
            for each in (boxes, objectness)
            for bias in each.weights[1:]
        ]
    )
    kept = kept_channels(deaf, pictures, 256, 0.95)
    assert kept[boxes.inputs[0]].tolist() == list(range(16, 64))


def test_pictures_of_nothing_still_give_a_student(network):
    kept = kept_channels(network, torch.zeros(2, 3, 64, 64), 96, 0.65)
    assert all(0 < len(kept[each.name]) <= 96 for each in mixers(network))
