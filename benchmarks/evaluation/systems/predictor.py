"""The accuracy predictor A(m, f) of §III-B: from content features to each model's F1."""

import json
from collections.abc import Mapping, Sequence

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from gecko_core.vision.features import Features, Name

WIDTH = 256
LAYERS = 6
_STEPS, _BATCH, _LEARNING_RATE = 300, 32, 1e-3
_DROPOUT = 0.3


class Predictor(nn.Module):
    def __init__(self, lengths: Mapping[Name, int], embedding_model: str | None) -> None:
        super().__init__()
        self.lengths, self.embedding_model = dict(lengths), embedding_model
        self.models: list[str] = []
        self.scenes: list[str] = []
        self.projections = nn.ModuleList(nn.Linear(length, WIDTH) for length in lengths.values())
        self.layers = nn.ModuleList(
            nn.Linear(WIDTH * (1 if index else len(lengths)), WIDTH) for index in range(LAYERS)
        )
        self.outputs = nn.ParameterList()
        """For each model, its weights and then its bias."""

    @classmethod
    def like(cls, features: Features) -> "Predictor":
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            return cls(
                {name: len(features[name]) for name in features.roots}, features.embedding_model
            )

    def takes(self, features: Features) -> bool:
        return features.embedding_model == self.embedding_model

    def forward(self, parts: Sequence[Tensor]) -> Tensor:
        projected = [
            project(nn.functional.dropout(part, _DROPOUT, self.training))
            for project, part in zip(self.projections, parts, strict=True)
        ]
        hidden = self.layers[0](torch.cat(projected, dim=1)).relu()
        for layer in self.layers[1:]:
            hidden = hidden + layer(hidden).relu()
        outputs = torch.stack(list(self.outputs))
        return (hidden @ outputs[:, :-1].T + outputs[:, -1]).sigmoid()

    @torch.no_grad()
    def predict(self, features: Features) -> dict[str, float]:
        return dict(
            zip(self.models, self.eval()(self._inputs([features]))[0].tolist(), strict=True)
        )

    def learn(self, features: Sequence[Features], f1: Mapping[str, Sequence[float]]) -> None:
        """`f1` has each model's score for each of `features`. Outputs that exist stay as they are."""
        kept = {
            name: output
            for name, output in zip(self.models, self.outputs, strict=True)
            if name in f1
        }
        self.models = [*kept, *(name for name in f1 if name not in kept)]
        inputs, targets = self._inputs(features), torch.tensor([f1[name] for name in self.models]).T
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(len(features))
            self.outputs = nn.ParameterList(
                kept[name].requires_grad_(False)
                if name in kept
                else nn.Parameter(torch.randn(WIDTH + 1) / WIDTH**0.5)
                for name in self.models
            )
            optimiser = torch.optim.AdamW(
                [each for each in self.parameters() if each.requires_grad], fused=True
            )
            schedule = torch.optim.lr_scheduler.OneCycleLR(
                optimiser, _LEARNING_RATE, total_steps=_STEPS, pct_start=0.1
            )
            self.train()
            for _ in range(_STEPS):
                rows = torch.randint(len(targets), (_BATCH,))
                optimiser.zero_grad()
                nn.functional.mse_loss(
                    self([part[rows] for part in inputs]), targets[rows]
                ).backward()
                optimiser.step()
                schedule.step()

    def to_bytes(self) -> bytes:
        about = [self.lengths, self.embedding_model, self.models, self.scenes]
        text = torch.frombuffer(bytearray(json.dumps(about).encode()), dtype=torch.uint8)
        return safetensors.torch.save(self.state_dict() | {"about": text})

    @classmethod
    def from_bytes(cls, content: bytes) -> "Predictor | None":
        """None if it is damaged: it can be trained again from the scenes."""
        try:
            tensors = safetensors.torch.load(content)
        except safetensors.SafetensorError:
            return None
        lengths, embedding_model, models, scenes = json.loads(
            tensors.pop("about").numpy().tobytes()
        )
        predictor = cls(lengths, embedding_model)
        predictor.models, predictor.scenes = models, scenes
        predictor.outputs = nn.ParameterList(torch.empty(WIDTH + 1) for _ in models)
        predictor.load_state_dict(tensors)
        return predictor

    def _inputs(self, features: Sequence[Features]) -> list[Tensor]:
        """Each feature is a vector of length 1, which is taken about its own mean."""
        parts = (
            torch.from_numpy(np.stack([each[name] for each in features])) for name in self.lengths
        )
        return [4 * (part - part.mean(dim=1, keepdim=True)) for part in parts]
