"""The training loop. It can stop after any step, and go on from a checkpoint in another process."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from gecko_core.vision.detectors.yolox import cell_grid
from gecko_functions.training.augment import Sample
from gecko_functions.training.loss import detection_loss, distillation_loss
from gecko_functions.training.network import Network
from gecko_functions.training.optimiser import Optimiser
from gecko_functions.training.recipe import Recipe
from gecko_functions.training.whitening import Whitening

_WARM_UP_SHARE = 0.05
_WHITENING_PICTURES = 32
_WHITENING_EVERY_STEPS = 100

Draw = Callable[[np.random.Generator], Sample]
"""Makes one training picture."""


class Trainer:
    def __init__(
        self,
        network: Network,
        draw: Draw,
        recipe: Recipe,
        columns: Sequence[int] | None = None,
        teacher: Network | None = None,
    ) -> None:
        """`columns` are the network's classes that samples name by their place. By default, all.

        With a `teacher`, the network also learns to give that one's outputs on every picture.
        """
        self.step = 0
        self._draw, self._recipe = draw, recipe
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        # Through ONNX, so that its layers have the names that they will have after a checkpoint.
        self._network = Network.from_onnx(network.to_onnx(recipe.crop_px)).trainable(self._device)
        self._teacher = teacher and teacher.trainable(self._device)
        self._columns = torch.tensor(columns or range(network.class_count), device=self._device)
        self._grid = torch.tensor(cell_grid(recipe.crop_px, recipe.crop_px), device=self._device)
        self._optimiser = Optimiser(self._network.weights, orthogonal=recipe.orthogonal)

    @property
    def is_done(self) -> bool:
        return self.step >= self._recipe.steps

    def advance(self) -> None:
        recipe = self._recipe
        # So a run that was resumed draws the same pictures.
        random = np.random.default_rng(self.step)
        batch = [self._draw(random) for _ in range(recipe.batch)]
        if recipe.whitened and self.step % _WHITENING_EVERY_STEPS == 0:
            samples = [self._draw(random) for _ in range(_WHITENING_PICTURES)]
            self._optimiser.whitening = Whitening.of(
                self._network, pictures_of(samples, self._device)
            )
        truth, wanted = _objects_of(batch, len(self._columns), self._device)
        pictures = pictures_of(batch, self._device)
        outputs = self._network.frozen(recipe.frozen_share)(pictures)
        loss = detection_loss(outputs, self._grid, truth, wanted, self._columns)
        if self._teacher:
            with torch.no_grad():
                taught = self._teacher(pictures)
            loss = recipe.label_weight * loss + distillation_loss(outputs, taught)
        self.step = step = self.step + 1
        warmth = min(1, step / (_WARM_UP_SHARE * recipe.steps))
        decay = 0.55 + 0.45 * float(np.cos(np.pi * step / recipe.steps))
        self._optimiser.descend(
            loss,
            step,
            recipe.learning_rate * warmth * decay,
            min(1, max(1 / (recipe.averaged_share * recipe.steps), 2 / (step + 1))),
        )

    def checkpoint(self) -> bytes:
        whitening = self._optimiser.whitening
        tensors = {
            str(index): each.detach().cpu().contiguous()
            for index, each in enumerate(
                [*self._optimiser.state, *(whitening.tensors if whitening else ())]
            )
        }
        graph = bytearray(self._network.to_onnx(self._recipe.crop_px))
        return safetensors.torch.save(
            tensors
            | {"step": torch.tensor(self.step), "graph": torch.frombuffer(graph, dtype=torch.uint8)}
        )

    @classmethod
    def resumed(
        cls, checkpoint: bytes, draw: Draw, recipe: Recipe, teacher: Network | None = None
    ) -> "Trainer":
        tensors = safetensors.torch.load(checkpoint)
        network = Network.from_onnx(tensors.pop("graph").numpy().tobytes())
        trainer = cls(network, draw, recipe, teacher=teacher)
        trainer.step = int(tensors.pop("step"))
        for index, each in enumerate(trainer._optimiser.state):
            each.copy_(tensors.pop(str(index)))
        if rest := [tensors[key].to(trainer._device) for key in sorted(tensors, key=int)]:
            trainer._optimiser.whitening = Whitening(rest)
        return trainer

    def result(self) -> Network:
        """The network with its averaged weights."""
        means = iter(self._optimiser.mean)
        return Network(
            [
                replace(layer, weights=tuple(next(means).cpu() for _ in layer.weights))
                for layer in self._network.layers
            ]
        )


def pictures_of(samples: Sequence[Sample], device: str = "cpu") -> Tensor:
    images = torch.from_numpy(np.stack([each.image for each in samples])).to(device)
    return images.permute(0, 3, 1, 2).float()


def _objects_of(samples: Sequence[Sample], classes: int, device: str) -> tuple[Tensor, Tensor]:
    """Their boxes and classes as the loss takes them, padded to the most that any has."""
    rows = max(1, *(len(each.boxes) for each in samples))
    truth, wanted = (np.zeros((len(samples), rows, n), np.float32) for n in (4, classes))
    for index, each in enumerate(samples):
        truth[index, : len(each.boxes)] = each.boxes
        wanted[index, np.arange(len(each.kinds)), each.kinds] = 1
    return torch.from_numpy(truth).to(device), torch.from_numpy(wanted).to(device)
