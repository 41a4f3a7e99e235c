"""Chooses the channels of a network that its student keeps.

A channel is worth as much as the detections would suffer without it, once the other channels have
stood in for it. Those that are worth least for their work go first, until the work is within a budget.
So a layer's width follows from the cameras' own pictures.
"""

from collections import defaultdict
from typing import NamedTuple

import scipy.linalg
import torch
from torch import Tensor

from gecko_functions.training.network import INPUT, Network

_BLOCK = 16
"""ONNX Runtime works on this many channels at a time, so fewer cost as much."""
_FEWEST = 32
"""No wide layer is cut to fewer. It may serve objects of a size that the pictures happen to lack."""
_WORK_OF_AN_OUTPUT = 12
"""Storing one value takes about as long as this many multiplications."""
_BOX_WEIGHT = 4.0
_PICTURES_AT_ONCE = 2

_Bundles = dict[str, list[str]]
"""For each layer, the convolutions whose channels make up its output, in order."""


class _Ranking(NamedTuple):
    order: Tensor
    """A bundle's channels, from the most needed to the least."""
    worth: list[float]
    """What each adds to those before it."""


def kept_channels(
    network: Network, images: Tensor, most: int, work_share: float
) -> dict[str, Tensor]:
    """For each layer, the channels of its output that stay.

    No convolution keeps more than `most`, and they do about `work_share` of the work that they did.
    """
    bundles = _bundles(network)
    with torch.no_grad():
        shapes = {name: each.shape for name, each in _outputs(network, images[:1])[0].items()}
    full = {name: shape[1] for name, shape in shapes.items()}
    rankings = {
        name: _ranked(each) for name, each in _covariances(network, images, bundles, full).items()
    }

    def work(widths: dict[str, int]) -> int:
        return _work(network, bundles, shapes, widths)

    widths = full | {name: min(most, full[name]) for name in rankings}
    budget = work_share * work(full)
    while (now := work(widths)) > budget:
        losses = {
            (name, fewer): sum(ranking.worth[fewer : widths[name]])
            / (now - work(widths | {name: fewer}))
            for name, ranking in rankings.items()
            for fewer in [(widths[name] - 1) // _BLOCK * _BLOCK]
            if fewer >= min(_FEWEST, full[name] / 2)
        }
        if not losses:
            break
        widths.update([min(losses, key=losses.__getitem__)])

    masks = {name: torch.ones(width, dtype=torch.bool) for name, width in full.items()}
    for name, ranking in rankings.items():
        masks[name][ranking.order[widths[name] :]] = False
    return {
        name: torch.cat([masks[part] for part in parts]).nonzero()[:, 0]
        for name, parts in bundles.items()
    }


def _bundles(network: Network) -> _Bundles:
    """A depthwise convolution keeps its input's channels, and a sum ties those of its two inputs."""
    bundles = {INPUT: [INPUT]}
    for layer in network.layers:
        parts = [bundles[name] for name in layer.inputs]
        if layer.kind == "Conv" and not layer.is_depthwise:
            bundles[layer.name] = [layer.name]
        elif layer.kind == "Add":
            bundles[layer.inputs[0]] = bundles[layer.name] = parts[1]
        else:
            bundles[layer.name] = [name for part in parts for name in part]
    return bundles


def _work(
    network: Network, bundles: _Bundles, shapes: dict[str, torch.Size], widths: dict[str, int]
) -> int:
    """In multiplications, if the bundles had these widths."""
    total = 0
    for layer in network.layers:
        if layer.kind == "Conv":
            inputs, outputs = (
                sum(widths[part] for part in bundles[name]) for name in (*layer.inputs, layer.name)
            )
            reads = layer.weights[0].shape[2:].numel() * (1 if layer.is_depthwise else inputs)
            total += shapes[layer.name][2:].numel() * outputs * (reads + _WORK_OF_AN_OUTPUT)
    return total


def _outputs(network: Network, images: Tensor) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """Every layer's output, and the input of each convolution that mixes channels.

    Such an input is a view of its own, so its gradient is of that one reader.
    """
    outputs, read = {INPUT: images.contiguous(memory_format=torch.channels_last)}, {}
    for layer in network.layers:
        inputs = [outputs[name] for name in layer.inputs]
        if layer.kind == "Conv" and not layer.is_depthwise:
            read[layer.name] = inputs[0] = inputs[0].view_as(inputs[0])
        outputs[layer.name] = layer(*inputs)
    return outputs, read


def _covariances(
    network: Network, images: Tensor, bundles: _Bundles, widths: dict[str, int]
) -> dict[str, Tensor]:
    """Of each bundle's channels, where places and channels count as far as they sway detections."""
    total: defaultdict[str, Tensor] = defaultdict(lambda: torch.zeros(()))
    random = torch.Generator().manual_seed(0)
    for some in images.split(_PICTURES_AT_ONCE):
        with torch.enable_grad():
            outputs, read = _outputs(network, some.detach().requires_grad_())
            last = outputs[network.layers[-1].name]
            gradients = torch.autograd.grad(last, [*read.values()], _doubts(last.detach(), random))
        for (reader, values), gradient in zip(read.items(), gradients, strict=True):
            rows, sway = (each.permute(0, 2, 3, 1).flatten(0, 2) for each in (values, gradient))
            by_place, by_channel = sway.square().sum(1, keepdim=True), sway.square().sum(0)
            by_place = by_place / (by_place.sum() + 1e-30)
            rows = (rows - (by_place * rows).sum(0)) * (by_place * by_channel).sqrt()
            names = bundles[network.by_name[reader].inputs[0]]
            for name, part in zip(names, rows.split([widths[n] for n in names], 1), strict=True):
                total[name] = total[name] + (part.T @ part).detach()
    del total[INPUT]
    return total


def _doubts(outputs: Tensor, random: torch.Generator) -> Tensor:
    """Random gradients of the outputs, as large as labels would give them (Fisher's information)."""
    present, scores = outputs[..., 4:5], outputs[..., 4:]
    spread = torch.cat(
        [torch.full_like(outputs[..., :4], _BOX_WEIGHT), 1 / (scores * (1 - scores) + 1e-6)], -1
    )
    spread[..., :4] *= present
    spread[..., 5:] *= present
    return spread.sqrt() * torch.randn(outputs.shape, generator=random)


def _ranked(covariance: Tensor) -> _Ranking:
    """Picks again and again the channel that those picked so far explain least."""
    factor, pivots, rank, _ = scipy.linalg.lapack.dpstrf(covariance.double().numpy(), tol=0)
    worth = torch.tensor(factor).triu()[:rank].square().sum(1)
    return _Ranking(torch.tensor(pivots - 1), worth.tolist())
