"""Content features of one frame (Table I), and the distance between two frames (eq. 1).

Eq. 1 treats each feature as a distribution. So each is kept as the square roots of its shares,
which makes the Hellinger distance a Euclidean one.
"""

from typing import Literal

import numpy as np
from pydantic import Field

from gecko_core.messages import Message
from gecko_core.vision.geometry import Floats

Name = Literal["light", "hoc", "hog", "embedding"]
LENGTHS: dict[Name, int] = {"light": 5, "hoc": 768, "hog": 5400}
"""The embedding's length is its model's."""
_WITHOUT_EMBEDDING = 0.78
"""How far apart the same frames are by the other three features, beside all four."""


class Features(Message):
    roots: dict[Name, bytes] = Field(repr=False)
    """As little-endian float16."""
    embedding_model: str | None = None
    """The hash of the model that made the embedding."""

    @classmethod
    def of(cls, values: dict[Name, Floats], embedding_model: str | None = None) -> "Features":
        roots = {name: _roots(each).astype("<f2").tobytes() for name, each in values.items()}
        return cls(roots=roots, embedding_model=embedding_model)

    def __getitem__(self, name: Name) -> Floats:
        return np.frombuffer(self.roots[name], "<f2").astype(np.float32)

    def distance(self, other: "Features") -> float:
        """From 0 to √2. Embeddings count only if one model made both."""
        names = self.roots if self.embedding_model == other.embedding_model else LENGTHS
        return float(np.mean([np.linalg.norm(self[name] - other[name]) for name in names]))

    def is_far(self, other: "Features", distance: float) -> bool:
        """`distance` is a threshold for all four features, and is adjusted if there are three."""
        all_four = self.embedding_model and self.embedding_model == other.embedding_model
        return self.distance(other) > distance * (1 if all_four else _WITHOUT_EMBEDDING)


def _roots(values: Floats) -> Floats:
    """Negative values count as none, and a feature of nothing but zeros is spread evenly."""
    shares = np.maximum(values.astype(np.float64).ravel(), 0) + 1e-12
    roots: Floats = np.sqrt(shares / shares.sum())
    return roots
