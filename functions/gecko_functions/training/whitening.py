"""Lets a student's weights move by their effect on its layers' outputs.

A layer's inputs are all positive and much alike. A plain step therefore shifts its outputs far along
one direction, and hardly along the others. So gradients and steps are taken as if each layer's inputs
were centred and uncorrelated (Desjardins et al., 2015). The network itself stays as it is.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from gecko_functions.training.network import Layer, Network, Values

_DAMPING = 0.01
"""Directions in which the inputs vary less than this are not stretched any further."""
_PACE = 2.5
"""At the same learning rate, a whitened step may be this much longer than a plain one."""


class _Basis(NamedTuple):
    """Of one convolution. The first axis of each is its group."""

    centre: Tensor
    """The mean of its inputs, as a column."""
    stretch: Tensor
    """The matrix that makes its centred inputs uncorrelated."""
    scale: Tensor
    """How far each of its outputs moves, as a column."""


@dataclass(frozen=True)
class Whitening:
    tensors: list[Tensor]
    """The three of a `_Basis` for each convolution in turn, as a checkpoint holds them."""

    @classmethod
    @torch.no_grad()
    def of(cls, network: Network, images: Tensor) -> "Whitening":
        values, tensors = Values(network, images), list[Tensor]()
        for layer in network.layers:
            inputs = values.take(layer)
            raw = layer.before_activation(*inputs)
            values.put(layer, layer.activate(raw))
            if layer.weights:
                tensors += _basis(layer, inputs[0], raw)
        return cls(tensors)

    def inwards(self, gradients: Sequence[Tensor]) -> list[Tensor]:
        """From those of the network's kernels and biases, to those that whitened inputs would give."""
        whitened = []
        for (centre, stretch, scale), kernel, bias, shape in self._with(gradients):
            kernel = (kernel - bias * centre.mT) @ stretch.mT
            whitened += [(scale * kernel).reshape(shape), (scale * bias).flatten()]
        return whitened

    def outwards(self, moves: Sequence[Tensor]) -> list[Tensor]:
        """From steps that suit whitened inputs, to those that do the same to the network's own."""
        own = []
        for (centre, stretch, scale), kernel, bias, shape in self._with(moves):
            kernel = scale * kernel @ stretch
            own += [kernel.reshape(shape), (scale * bias - kernel @ centre).flatten()]
        return own

    def _with(
        self, weights: Sequence[Tensor]
    ) -> Iterator[tuple[_Basis, Tensor, Tensor, torch.Size]]:
        """Each convolution's basis, its kernel and bias as matrices, and its kernel's shape."""
        for index, (kernel, bias) in enumerate(zip(weights[::2], weights[1::2], strict=True)):
            basis = _Basis(*self.tensors[3 * index : 3 * index + 3])
            rows = basis.scale.shape[:2]
            yield basis, kernel.reshape(*rows, -1), bias.reshape(*rows, 1), kernel.shape


def _basis(layer: Layer, inputs: Tensor, outputs: Tensor) -> _Basis:
    x, y = layer.regression(inputs, outputs)
    centre = x.mean(2, keepdim=True)
    covariance = (x - centre) @ (x - centre).mT / x.shape[2]
    variances = covariance.diagonal(dim1=1, dim2=2)[:, None]
    spreads = (variances + _DAMPING * variances.mean() + 1e-8).sqrt()
    sizes, directions = torch.linalg.eigh(covariance / spreads / spreads.mT)
    stretch = directions * (sizes.clamp(min=0) + _DAMPING).rsqrt()[:, None] @ directions.mT
    scale = _PACE * y.std(2, keepdim=True) / (x.shape[1] + 1) ** 0.5
    return _Basis(centre.float(), (stretch / spreads).float(), scale.float())
