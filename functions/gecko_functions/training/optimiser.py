"""Changes weights by their gradients, and keeps a running mean of them.

A graph's norms are folded into its weights, which therefore differ widely in size. So each tensor
moves by a share of its own size, unless a whitening says how far. torch's optimisers would need
a group, and a slow pass, for each.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from gecko_functions.training.whitening import Whitening

_MIN_TENSOR_SIZE = 0.02
_MAX_GRADIENT = 10.0
_MIN_MATRIX_SIDE = 8
_NEWTON_SCHULZ = 3.4445, -4.7750, 2.0315
_ITERATIONS = 4


class Optimiser:
    def __init__(self, weights: Sequence[Tensor], *, orthogonal: bool) -> None:
        """It is Adam. If `orthogonal`, kernels that mix channels move as in Muon (Jordan et al., 2024)."""
        self.weights = list(weights)
        self.whitening: Whitening | None = None
        self.mean = [each.detach().clone() for each in weights]
        self._first = [torch.zeros_like(each) for each in weights]
        self._second = [torch.zeros_like(each) for each in weights]
        self._sizes = torch.stack([each.square().mean().sqrt() for each in self.mean]).clamp(
            min=_MIN_TENSOR_SIZE
        )
        self._matrices = [
            index
            for index, each in enumerate(weights)
            if orthogonal and each.dim() > 1 and min(each.shape[:2]) >= _MIN_MATRIX_SIDE
        ]

    @property
    def state(self) -> list[Tensor]:
        """All that a checkpoint must hold beside the weights."""
        return [*self.mean, *self._first, *self._second, self._sizes]

    @torch.no_grad()
    def descend(self, loss: Tensor, step: int, rate: float, mean_share: float) -> None:
        """`step` counts from 1. The new weights get `mean_share` of the running mean.

        Gradients that overflow count as zero, as do those of weights that are frozen.
        """
        gradients = list(torch.autograd.grad(loss, self.weights, materialize_grads=True))
        norm = torch.nn.utils.get_total_norm(gradients)
        torch._foreach_mul_(gradients, (_MAX_GRADIENT / norm).clamp(max=1))
        gradients = [each.nan_to_num_() for each in gradients]
        if self.whitening:
            gradients = self.whitening.inwards(gradients)
        torch._foreach_lerp_(self._first, gradients, 0.1)
        torch._foreach_lerp_(self._second, torch._foreach_mul(gradients, gradients), 0.01)
        spread = torch._foreach_add(torch._foreach_sqrt(self._second), 1e-8)
        moves = list(torch._foreach_div(self._first, spread))
        torch._foreach_mul_(moves, (1 - 0.99**step) ** 0.5 / (1 - 0.9**step))
        for index in self._matrices:
            moves[index] = _orthogonalised(moves[index])
        if self.whitening:
            moves = self.whitening.outwards(moves)
        else:
            torch._foreach_mul_(moves, self._sizes.unbind())
        torch._foreach_add_(self.weights, moves, alpha=-rate)
        torch._foreach_lerp_(self.mean, self.weights, mean_share)


def _orthogonalised(move: Tensor) -> Tensor:
    """The same directions, all about equally strong, so that the weak ones are learned as fast."""
    matrix = move.flatten(1)
    is_tall = matrix.shape[0] > matrix.shape[1]
    x = matrix.T if is_tall else matrix
    x = x / (x.norm() + 1e-12)
    a, b, c = _NEWTON_SCHULZ
    for _ in range(_ITERATIONS):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return (x.T if is_tall else x).reshape(move.shape) * max(matrix.shape) ** 0.5
