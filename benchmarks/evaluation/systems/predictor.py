"""The paper's accuracy predictor A(m, f) of §III-B, which `select` is compared with."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from gecko_core.vision.features import Features

WIDTH = 256
LAYERS = 6
_STEPS, _BATCH, _LEARNING_RATE = 300, 32, 1e-3
_DROPOUT = 0.3


class Predictor(nn.Module):
    def __init__(self, features: Sequence[Features], f1: Mapping[str, Sequence[float]]) -> None:
        """It learns from each model's score for each of `features`."""
        super().__init__()
        torch.manual_seed(0)
        self._models, self._names = list(f1), list(features[0].roots)
        self.projections = nn.ModuleList(
            nn.Linear(len(features[0][name]), WIDTH) for name in self._names
        )
        self.layers = nn.ModuleList(
            nn.Linear(WIDTH * (1 if index else len(self._names)), WIDTH) for index in range(LAYERS)
        )
        self.output = nn.Linear(WIDTH, len(f1))
        self._learn(self._inputs(features), torch.tensor(list(f1.values())).T)

    def forward(self, parts: Sequence[Tensor]) -> Tensor:
        projected = [
            project(nn.functional.dropout(part, _DROPOUT, self.training))
            for project, part in zip(self.projections, parts, strict=True)
        ]
        hidden = self.layers[0](torch.cat(projected, dim=1)).relu()
        for layer in self.layers[1:]:
            hidden = hidden + layer(hidden).relu()
        return self.output(hidden).sigmoid()

    @torch.no_grad()
    def pick(self, features: Features) -> str:
        return self._models[int(self.eval()(self._inputs([features])).argmax())]

    def _learn(self, inputs: Sequence[Tensor], targets: Tensor) -> None:
        optimiser = torch.optim.AdamW(self.parameters(), fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimiser, _LEARNING_RATE, total_steps=_STEPS, pct_start=0.1
        )
        for _ in range(_STEPS):
            rows = torch.randint(len(targets), (_BATCH,))
            optimiser.zero_grad()
            nn.functional.mse_loss(self([part[rows] for part in inputs]), targets[rows]).backward()
            optimiser.step()
            schedule.step()

    def _inputs(self, features: Sequence[Features]) -> list[Tensor]:
        """Each feature is a vector of length 1, which is taken about its own mean."""
        parts = (
            torch.from_numpy(np.stack([each[name] for each in features])) for name in self._names
        )
        return [4 * (part - part.mean(dim=1, keepdim=True)) for part in parts]
