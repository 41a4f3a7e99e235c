"""How far a network's outputs are from labelled boxes, and from a teacher's outputs.

No shape here depends on a tensor's values, so Python never has to wait for a GPU.
"""

import torch
from torch import Tensor

from gecko_core.vision.geometry import areas

_CENTRE_RADIUS = 1.5
_CANDIDATES = 10
_BOX_WEIGHT = 5.0
_TAUGHT_BOX_WEIGHT = 2.0
_IOU_COST = 3.0
_BARRED = 1e5
_LEAST_AREA = 1e-7


def detection_loss(
    outputs: Tensor, grid: Tensor, truth: Tensor, wanted: Tensor, columns: Tensor
) -> Tensor:
    """YOLOX's (Ge et al., 2021): each object claims the few cells that already describe it best.

    `grid` holds each cell's x, y and stride. `truth` is `(pictures, objects, 4)` in pixels. `wanted` is
    `(pictures, objects, columns)`, with a 1 at each object's class, or none in a row that is padding.
    `columns` are the only classes that are trained.
    """
    centres = (outputs[..., :2] + grid[:, :2]) * grid[:, 2:]
    halves = outputs[..., 2:4].clamp(max=8).exp() * grid[:, 2:] / 2
    boxes = torch.cat([centres - halves, centres + halves], dim=-1)
    objectness, classes = outputs[..., 4], outputs.index_select(-1, 5 + columns)
    present, owners = _assign(boxes, classes * objectness[..., None], grid, truth, wanted)
    own_truth, own_class = (each.take_along_dim(owners[..., None], 1) for each in (truth, wanted))
    overlaps, unions = _overlaps(boxes, own_truth)
    box_losses = _BOX_WEIGHT * (1 - overlaps + _gaps(boxes, own_truth, unions))
    class_losses = _cross_entropy(classes, own_class * overlaps.detach()[..., None]).sum(dim=-1)
    losses = present * (box_losses + class_losses) + _cross_entropy(objectness, present)
    return losses.sum() / present.sum().clamp(min=len(outputs))


def distillation_loss(outputs: Tensor, taught: Tensor) -> Tensor:
    """Cell by cell. Boxes and classes count only as far as the teacher sees an object there."""
    present = taught[..., 4:5]
    boxes = _TAUGHT_BOX_WEIGHT * (outputs[..., :4] - taught[..., :4]).abs()
    classes = _cross_entropy(outputs[..., 5:], taught[..., 5:])
    total = _cross_entropy(outputs[..., 4:5], present).sum()
    total = total + (present * torch.cat([boxes, classes], dim=-1)).sum()
    return total / present.sum().clamp(min=len(taught))


@torch.no_grad()
def _assign(
    boxes: Tensor, scores: Tensor, grid: Tensor, truth: Tensor, wanted: Tensor
) -> tuple[Tensor, Tensor]:
    """SimOTA. For each cell, gives 1 if an object has claimed it, and that object's index.

    Its tables are `(pictures, objects, cells)`.
    """
    truth, is_object = truth[:, :, None], wanted.any(dim=-1, keepdim=True)
    x, y = (
        (truth[..., axis] + truth[..., axis + 2]) / 2 / grid[:, 2] - grid[:, axis] - 0.5
        for axis in (0, 1)
    )
    near = (x.abs() < _CENTRE_RADIUS) & (y.abs() < _CENTRE_RADIUS) & is_object
    is_candidate = near.any(dim=1, keepdim=True)
    overlaps = _overlaps(truth, boxes[:, None])[0] * is_candidate
    mismatch = _cross_entropy(scores[:, None].sqrt(), wanted[:, :, None]).sum(dim=-1)
    costs = mismatch - _IOU_COST * (overlaps + 1e-8).log() + _BARRED * ~near
    quotas = overlaps.topk(_CANDIDATES).values.sum(dim=-1, keepdim=True).floor().clamp(min=1)
    cheapest = costs.masked_fill(~is_candidate, torch.inf).topk(_CANDIDATES, largest=False).indices
    is_taken = (torch.arange(_CANDIDATES, device=costs.device) < quotas) & is_object
    claims = torch.zeros_like(near).scatter(-1, cheapest, is_taken)
    return claims.any(dim=1).float(), costs.masked_fill(~claims, torch.inf).min(dim=1).indices


def _overlaps(ours: Tensor, theirs: Tensor) -> tuple[Tensor, Tensor]:
    """The IoU of each box with the one that it is broadcast against, and the area of their union."""
    width, height = (
        ours[..., axis + 2].minimum(theirs[..., axis + 2])
        - ours[..., axis].maximum(theirs[..., axis])
        for axis in (0, 1)
    )
    shared = width.clamp(min=0) * height.clamp(min=0)
    unions = areas(ours) + areas(theirs) - shared
    return shared / (unions + _LEAST_AREA), unions


def _gaps(ours: Tensor, theirs: Tensor, unions: Tensor) -> Tensor:
    """The share of a box around both that neither covers, as in generalised IoU."""
    sides = ours[..., 2:].maximum(theirs[..., 2:]) - ours[..., :2].minimum(theirs[..., :2])
    hull = sides[..., 0] * sides[..., 1]
    return (hull - unions) / (hull + _LEAST_AREA)


def _cross_entropy(probabilities: Tensor, targets: Tensor) -> Tensor:
    """The graph ends in sigmoids, so logits are not to be had."""
    kept = probabilities * (1 - 2e-6) + 1e-6
    return -(targets * kept.log() + (1 - targets) * (1 - kept).log())
