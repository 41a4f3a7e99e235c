"""Runs a training step as a CUDA graph.

A step is thousands of tiny kernels. Launching them one by one takes Python longer than a CPU needs
for the whole step. A graph is a recording of them, which the GPU replays by itself.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from gecko_core.vision.detectors import CUDA_SETUP


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    """Where it reads its arguments."""


class CudaGraphs:
    """The recordings of one step, for each shape of its arguments."""

    def __init__(self) -> None:
        self._recordings: dict[tuple[torch.Size, ...], _Recording] = {}

    def run(self, step: Callable[..., None], *arguments: Tensor) -> None:
        """`step` may change other tensors only in place, and must not read any tensor's values."""
        shapes = tuple(each.shape for each in arguments)
        if recording := self._recordings.get(shapes):
            for place, each in zip(recording.inputs, arguments, strict=True):
                place.copy_(each)
            recording.graph.replay()
            return
        graph, inputs = torch.cuda.CUDAGraph(), [each.cuda() for each in arguments]
        step(
            *inputs
        )  # recording runs nothing, and needs the libraries to have chosen their kernels
        with CUDA_SETUP, torch.cuda.graph(graph, capture_error_mode="thread_local"):
            step(*inputs)
        self._recordings[shapes] = _Recording(graph, inputs)
