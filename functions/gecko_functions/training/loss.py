"""How far a network's outputs are from labelled boxes, and from a teacher's outputs."""

import torch
from torch import Tensor
from torch.nn import functional
from torchvision.ops import box_iou, generalized_box_iou_loss

_CENTRE_RADIUS = 1.5
_CANDIDATES = 10
_BOX_WEIGHT = 5.0
_TAUGHT_BOX_WEIGHT = 2.0
_IOU_COST = 3.0
_BARRED = 1e5


def detection_loss(
    outputs: Tensor, grid: Tensor, objects: list[tuple[Tensor, Tensor]], columns: Tensor
) -> Tensor:
    """YOLOX's (Ge et al., 2021): each object claims the few cells that already describe it best.

    `grid` holds each cell's x, y and stride. `objects` are each picture's boxes in pixels, and their
    classes as indices into `columns`, which are the only classes that are trained.
    """
    centres = (outputs[..., :2] + grid[:, :2]) * grid[:, 2:]
    halves = outputs[..., 2:4].clamp(max=8).exp() * grid[:, 2:] / 2
    boxes = torch.cat([centres - halves, centres + halves], dim=-1)
    objectness, classes = outputs[..., 4], outputs[..., 5 + columns]
    present, total = torch.zeros_like(objectness), outputs.new_zeros(())
    for index, (truth, kinds) in enumerate(objects):
        if not len(truth):
            continue
        wanted = functional.one_hot(kinds, len(columns)).float()
        scores = classes[index] * objectness[index, :, None]
        cells, owners, overlaps = _assign(
            boxes[index].detach(), scores.detach(), grid, truth, wanted
        )
        present[index, cells] = 1
        total = total + _BOX_WEIGHT * generalized_box_iou_loss(
            boxes[index, cells], truth[owners], "sum"
        )
        total = (
            total + _cross_entropy(classes[index, cells], wanted[owners] * overlaps[:, None]).sum()
        )
    return (total + _cross_entropy(objectness, present).sum()) / present.sum().clamp(
        min=len(objects)
    )


def distillation_loss(outputs: Tensor, taught: Tensor) -> Tensor:
    """Cell by cell. Boxes and classes count only as far as the teacher sees an object there."""
    present = taught[..., 4:5]
    boxes = _TAUGHT_BOX_WEIGHT * (outputs[..., :4] - taught[..., :4]).abs()
    classes = _cross_entropy(outputs[..., 5:], taught[..., 5:])
    total = _cross_entropy(outputs[..., 4:5], present).sum()
    total = total + (present * torch.cat([boxes, classes], dim=-1)).sum()
    return total / present.sum().clamp(min=len(taught))


def _assign(
    boxes: Tensor, scores: Tensor, grid: Tensor, truth: Tensor, wanted: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """SimOTA. Gives the cells that were claimed, the object of each, and how well it fits."""
    offsets = (truth[:, None, :2] + truth[:, None, 2:]) / 2 / grid[:, 2:] - grid[:, :2] - 0.5
    near = (offsets.abs() < _CENTRE_RADIUS).all(dim=-1)
    cells = near.any(dim=0).nonzero()[:, 0]
    near, overlaps = near[:, cells], box_iou(truth, boxes[cells])
    mismatch = _cross_entropy(scores[None, cells].sqrt(), wanted[:, None]).sum(dim=-1)
    costs = mismatch - _IOU_COST * (overlaps + 1e-8).log() + _BARRED * ~near
    quotas = (
        overlaps.topk(min(_CANDIDATES, len(cells)), dim=1).values.sum(dim=1).floor().clamp(min=1)
    )
    claims = costs.argsort(dim=1).argsort(dim=1) < quotas[:, None]
    claimed = claims.any(dim=0).nonzero()[:, 0]
    owners = costs.masked_fill(~claims, torch.inf)[:, claimed].argmin(dim=0)
    return cells[claimed], owners, overlaps[owners, claimed]


def _cross_entropy(probabilities: Tensor, targets: Tensor) -> Tensor:
    """The graph ends in sigmoids, so logits are not to be had."""
    kept = probabilities * (1 - 2e-6) + 1e-6
    return -(targets * kept.log() + (1 - targets) * (1 - kept).log())
