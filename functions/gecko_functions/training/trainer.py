"""The training loop. It can stop after any step, and go on from a checkpoint in another process."""

from collections.abc import Sequence

import numpy as np
import safetensors.torch
import torch

from gecko_core.vision.detections import Detections
from gecko_core.vision.detectors import Image
from gecko_core.vision.detectors.graph import Graph
from gecko_core.vision.detectors.yolox import cell_grid
from gecko_functions.training.augment import Sample, draw
from gecko_functions.training.loss import detection_loss
from gecko_functions.training.network import Network
from gecko_functions.training.recipe import Recipe
from gecko_functions.training.sizes import scaled

_WARM_UP_SHARE = 0.05
_MIN_TENSOR_SIZE = 0.02
_MAX_GRADIENT = 10.0


class Trainer:
    def __init__(
        self,
        graph: Graph,
        classes: Sequence[str],
        wanted: Sequence[str],
        input_px: int,
        recipe: Recipe,
    ) -> None:
        """`classes` are the model's outputs, of which only the `wanted` are trained."""
        self.step = 0
        self._recipe, self._wanted, self._input_px = recipe, list(wanted), input_px
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        self._network = Network(graph).to(self._device)
        self._columns = torch.tensor([classes.index(name) for name in wanted], device=self._device)
        self._grid = torch.tensor(cell_grid(recipe.crop_px, recipe.crop_px), device=self._device)
        self._frames: list[Sample] = []
        self._weights = list(self._network.weights)
        self._sizes = [
            max(float(each.detach().square().mean().sqrt()), _MIN_TENSOR_SIZE)
            for each in self._weights
        ]
        self._state = {
            "mean": [each.detach().clone() for each in self._weights],
            "first": [torch.zeros_like(each) for each in self._weights],
            "second": [torch.zeros_like(each) for each in self._weights],
        }

    def add_frame(self, image: Image, golden: Detections) -> None:
        image, golden = scaled(image, self._input_px), golden[np.isin(golden.labels, self._wanted)]
        kinds = np.array([self._wanted.index(name) for name in golden.labels.tolist()], np.intp)
        self._frames.append(Sample(image, golden.boxes * np.tile(image.shape[1::-1], 2), kinds))

    def advance(self) -> None:
        # So a run that was resumed draws the same pictures.
        random = np.random.default_rng(self.step)
        batch = [draw(self._frames, self._recipe, random) for _ in range(self._recipe.batch)]
        images = torch.from_numpy(np.stack([each.image for each in batch])).to(self._device)
        objects = [
            (
                torch.tensor(each.boxes, dtype=torch.float32, device=self._device),
                torch.tensor(each.kinds, device=self._device),
            )
            for each in batch
        ]
        outputs = self._network(images.permute(0, 3, 1, 2).float())
        self._network.zero_grad()
        detection_loss(outputs, self._grid, objects, self._columns).backward()
        self.step += 1
        if torch.nn.utils.clip_grad_norm_(self._weights, _MAX_GRADIENT, foreach=True).isfinite():
            self._descend()

    def checkpoint(self) -> bytes:
        tensors = {
            f"{name}.{index}": tensor.detach().cpu().contiguous()
            for name, each in self._all_state().items()
            for index, tensor in enumerate(each)
        }
        return safetensors.torch.save(tensors | {"step": torch.tensor(self.step)})

    @torch.no_grad()
    def resume(self, checkpoint: bytes) -> None:
        tensors = safetensors.torch.load(checkpoint)
        self.step = int(tensors["step"])
        for name, each in self._all_state().items():
            for index, tensor in enumerate(each):
                tensor.copy_(tensors[f"{name}.{index}"])

    @torch.no_grad()
    def finish(self) -> bytes:
        """The averaged weights, as ONNX."""
        torch._foreach_copy_(self._weights, self._state["mean"])
        return self._network.to_onnx(self._input_px, self._recipe.objectness_shift)

    def _all_state(self) -> dict[str, list[torch.Tensor]]:
        return self._state | {"weights": self._weights}

    @torch.no_grad()
    def _descend(self) -> None:
        """Adam, with a rate for each tensor. torch's would need a group, and a slow pass, for each."""
        recipe, step = self._recipe, self.step
        gradients, first, second = (
            [each.grad for each in self._weights],
            self._state["first"],
            self._state["second"],
        )
        torch._foreach_lerp_(first, gradients, 0.1)
        torch._foreach_lerp_(second, torch._foreach_mul(gradients, gradients), 0.01)
        share = min(1, step / (_WARM_UP_SHARE * recipe.steps)) * (
            0.55 + 0.45 * np.cos(np.pi * step / recipe.steps)
        )
        rate = float(recipe.learning_rate * share * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step))
        spread = torch._foreach_add(torch._foreach_sqrt(second), 1e-8)
        torch._foreach_addcdiv_(
            self._weights, first, spread, [-rate * size for size in self._sizes]
        )
        weight = max(1 / (recipe.averaged_share * recipe.steps), 2 / (step + 1))
        torch._foreach_lerp_(self._state["mean"], self._weights, min(weight, 1))
