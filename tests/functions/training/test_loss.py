import pytest
import torch
from torchvision.ops import generalized_box_iou_loss

from gecko_core.vision.detectors.yolox import cell_grid
from gecko_functions.training.loss import detection_loss

GRID = torch.tensor(cell_grid(64, 64))
BOXES = torch.tensor([[[8.0, 8, 24, 24], [36, 30, 60, 50]]])
CLASSES = torch.eye(2)[None]
OBJECTNESS = 4


def noise():
    return torch.rand(1, len(GRID), 7, generator=torch.Generator().manual_seed(0))


def loss_and_gradients(outputs, boxes, classes):
    outputs = outputs.clone().requires_grad_()
    loss = detection_loss(outputs, GRID, boxes, classes, torch.arange(2))
    return loss, torch.autograd.grad(loss, outputs)[0]


def padded(objects):
    return torch.cat([objects, torch.zeros(1, 5, objects.shape[2])], dim=1)


def test_rows_of_padding_change_nothing():
    plain = loss_and_gradients(noise(), BOXES, CLASSES)
    torch.testing.assert_close(loss_and_gradients(noise(), padded(BOXES), padded(CLASSES)), plain)


def test_a_picture_without_objects_only_lowers_the_objectness():
    _, gradients = loss_and_gradients(noise(), padded(BOXES[:, :0]), padded(CLASSES[:, :0]))
    assert (gradients[..., OBJECTNESS] > 0).all()
    assert gradients.count_nonzero() == len(GRID)


@pytest.mark.parametrize("index", [0, 1])
def test_an_object_claims_a_few_cells_near_its_centre(index):
    box = BOXES[:, [index]]
    _, gradients = loss_and_gradients(noise(), box, CLASSES[:, [index]])
    claimed = GRID[gradients[0, :, OBJECTNESS] < 0]
    offsets = (box[0, :, :2] + box[0, :, 2:]) / 2 / claimed[:, 2:] - claimed[:, :2] - 0.5
    assert 1 <= len(claimed) <= 10
    assert offsets.abs().max() < 1.5


def test_a_claimed_box_moves_as_generalised_iou_would_have_it():
    outputs = noise()
    _, gradients = loss_and_gradients(outputs, BOXES[:, :1], CLASSES[:, :1])
    claimed = gradients[0, :, OBJECTNESS] < 0
    raw, cells = outputs[0, claimed, :4].requires_grad_(), GRID[claimed]
    centres, halves = (
        (raw[:, :2] + cells[:, :2]) * cells[:, 2:],
        raw[:, 2:].exp() * cells[:, 2:] / 2,
    )
    boxes = torch.cat([centres - halves, centres + halves], dim=1)
    loss = 5 * generalized_box_iou_loss(boxes, BOXES[0, :1].expand_as(boxes), "mean")
    torch.testing.assert_close(gradients[0, claimed, :4], torch.autograd.grad(loss, raw)[0])
