"""Cuts a small student out of a trained network.

The student has narrow layers, a smaller first kernel, one tower in each head where its teacher has
two, and ReLU for SiLU. Cutting alone would leave it blind. So each convolution in turn is then fitted
by least squares, to give what the teacher's gives from the inputs that it now gets (He et al., 2017).
"""

from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional

from gecko_functions.training.channels import kept_channels
from gecko_functions.training.network import INPUT, Layer, Network, Values

_RIDGE = 1e-3
_SHIFTS = -0.25, 0, 0.15, 0.3, 0.5, 0.75, 1, 1.5
_ROWS_TO_BEND = 4000
_MIN_SCALE = 0.05


@torch.no_grad()
def prune(teacher: Network, images: Tensor, max_channels: int, work_share: float) -> Network:
    """`images` are pictures like those that the student will see."""
    plain = _with_one_tower(teacher)
    kept = kept_channels(plain, images, max_channels, work_share)
    theirs, ours, layers = Values(teacher, images), Values(plain, images), []
    for original in teacher.layers:
        raw = original.before_activation(*theirs.take(original))
        theirs.put(original, original.activate(raw))
        if not (layer := plain.by_name.get(original.name)):
            continue
        inputs = ours.take(layer)
        if layer.kind == "Conv":
            wanted = raw[:, kept[layer.name]]
            wanted = _for_relu(wanted) if layer.activation == "SiLU" else wanted
            layer = _fitted(_cut(layer, kept), inputs[0], wanted)
        ours.put(layer, layer(*inputs))
        layers.append(layer)
    return Network(layers)


def _with_one_tower(network: Network) -> Network:
    """Classes are read from the features that boxes are."""
    return network.replacing(
        [
            replace(classes, inputs=boxes.inputs, weights=(0 * kernel, bias))
            for boxes, _, classes in network.heads
            for kernel, bias in [classes.weights]
        ]
    )


def _cut(layer: Layer, kept: dict[str, Tensor]) -> Layer:
    kernel, bias = (each[kept[layer.name]] for each in layer.weights)
    settings = layer.settings
    if layer.is_depthwise:
        settings = settings | {"group": len(kernel)}
    else:
        kernel = kernel[:, kept[layer.inputs[0]]]
    if layer.inputs == (INPUT,) and kernel.shape[2:] == (6, 6):  # a fifth of a student's time
        kernel, settings = kernel[..., 1:-1, 1:-1], settings | {"pads": [1] * 4}
    activation = "Relu" if layer.activation == "SiLU" else layer.activation
    return replace(layer, settings=settings, weights=(kernel, bias), activation=activation)


def _for_relu(values: Tensor) -> Tensor:
    """Scales and shifts each channel, so that its ReLU varies most like the SiLU of what it was."""
    rows = _rows(values, _ROWS_TO_BEND)
    wanted, shifts = functional.silu(rows), torch.tensor(_SHIFTS)
    tried = (rows + shifts[:, None, None]).relu()
    tried = tried - tried.mean(1, keepdim=True)
    agreements = (tried * wanted).sum(1)
    scales = (agreements / (tried.square().sum(1) + 1e-6)).clamp(min=_MIN_SCALE)
    best = (scales * agreements).argmax(0)
    return (values + shifts[best][:, None, None]) * scales.gather(0, best[None])[0, :, None, None]


def _fitted(layer: Layer, inputs: Tensor, wanted: Tensor) -> Layer:
    """Ridge regression, which leaves the weights as they are where the pictures say nothing."""
    kernel, (x, y) = layer.weights[0], layer.regression(inputs, wanted)
    x_mean, y_mean = x.mean(2, keepdim=True), y.mean(2, keepdim=True)
    x, y = x - x_mean, y - y_mean
    old, gram = kernel.reshape(*y.shape[:2], -1).double(), x @ x.mT
    ridge = _RIDGE * gram.diagonal(dim1=1, dim2=2).mean(1) + 1e-6 * x.shape[2]
    gram = gram + ridge[:, None, None] * torch.eye(x.shape[1], device=x.device)
    new = old + torch.linalg.solve(gram, x @ (y - old @ x).mT).mT
    bias = y_mean - new @ x_mean
    return replace(layer, weights=(new.reshape(kernel.shape).float(), bias.flatten().float()))


def _rows(values: Tensor, most: int) -> Tensor:
    """A row for each of some of the places in these feature maps."""
    rows = values.permute(0, 2, 3, 1).flatten(0, 2)
    return rows[:: len(rows) // most + 1 | 1]  # an odd step falls on every column
