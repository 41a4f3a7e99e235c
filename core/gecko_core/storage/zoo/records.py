"""What the zoo stores. These are its format: fields may be added, with defaults, but never changed."""

from typing import Literal

import numpy as np
from pydantic import Field

from gecko_core.api.base import Key, ObjectName
from gecko_core.api.model import Classes, Learned, ModelFormat, Stage
from gecko_core.messages import Message
from gecko_core.storage.zoo.layout import SHARED, scope_of
from gecko_core.vision.detections import Detections
from gecko_core.vision.features import Features
from gecko_core.vision.geometry import Box, areas
from gecko_core.vision.labels import COCO_CLASSES
from gecko_core.vision.scores import Tally

FORMAT = 1
BY_DECISION = "by its EdgeModel's spec.decision"


class Embedding(Message):
    name: str
    sha256: str


class Header(Message):
    format: int = FORMAT
    embedding: Embedding | None = None
    """The model that the zoo's features were made with."""


class Boxes(Message):
    rows: tuple[tuple[Box, float, str], ...] = ()

    @classmethod
    def of(cls, found: Detections) -> "Boxes":
        columns = (
            found.boxes.astype(float).round(4),
            found.scores.astype(float).round(3),
            found.labels,
        )
        return cls(rows=tuple(zip(*(each.tolist() for each in columns), strict=True)))

    @property
    def detections(self) -> Detections:
        return (
            Detections(*map(np.array, zip(*self.rows, strict=True)))
            if self.rows
            else Detections.empty()
        )


class Example(Message):
    kind: Literal["Hard", "Motion", "Audit"]
    """By Algorithm 1; motion with no detection; or at random."""
    time_s: float
    model: str
    size: tuple[int, int]
    """Of the source frame."""
    classes: tuple[str, ...]
    """What was looked for."""
    found: Boxes
    golden: Boxes | None = None
    """Model-labelled, once a retraining has used it."""
    jpeg: bytes = Field(repr=False)


class Correction(Message):
    """A person's verdict on one box."""

    time_s: float
    box: Box
    original: str
    """What the model took it for."""
    label: str | None
    """What it is. None for a false alarm."""


class ModelRecord(Message):
    name: ObjectName
    sha256: str
    classes: Classes = COCO_CLASSES
    format: ModelFormat | None = None
    created_s: float
    parent: str | None = None
    learned: Learned | None = None
    """None for a model that a user pushed."""
    input_px: int | None = None
    """The longer side of a learned model's input. Older models do not say."""
    stage: Stage = "Promoted"
    note: str = ""
    """Why it is at this stage."""
    withdrawn_from: tuple[str, ...] = ()
    """The cameras on which audits found it worse than its parent."""

    @property
    def is_general(self) -> bool:
        """Whether it is for new scenes alone. On known ones, its unsharpened scores make worse tracks."""
        return bool(self.learned and self.learned.role == "General")

    def is_meant_for(self, camera: Key | None) -> bool:
        if not (self.learned and self.learned.role == "Group"):
            return True
        return str(camera) in {each.camera for each in self.learned.cameras}

    def serves(self, scope: str) -> bool:
        learned = self.learned
        return not learned or scope == (
            SHARED if learned.shared else scope_of(learned.namespace, learned.descriptions)
        )


class Scene(Message):
    """What one camera showed before one retraining: how it looked, and frames to measure models on."""

    id: str
    created_s: float
    classes: tuple[str, ...]
    features: tuple[Features, ...]
    held_out: tuple[Example, ...]
    camera: Key | None = None
    """Older scenes name none."""
    self_taught: bool = False
    """Whether the generic model labelled some classes, as the golden one lacks them."""

    @property
    def objects(self) -> int:
        """How many the golden model found in the held-out frames."""
        return sum(len(each.golden.rows) for each in self.held_out if each.golden)

    @property
    def object_size(self) -> float | None:
        """The side of a square as large as the median one of those, beside the frame's longer side."""
        shares = [
            area * min(each.size) / max(each.size)
            for each in self.held_out
            if each.golden
            for area in areas(each.golden.detections.boxes)
        ]
        return float(np.median(shares) ** 0.5) if shares else None


class Finding(Message):
    """What the teacher made of one described class."""

    name: str
    verdict: Literal["Found", "NothingFound", "Unsure"]
    frames: int
    objects: int
    message: str


class Findings(Message):
    """What the teacher last made of one set of descriptions."""

    scope: str
    classes: tuple[Finding, ...]
    sheet_name: str
    sheet: bytes = Field(repr=False)
    """The contact sheet, as a JPEG."""


class Scores(Message):
    f1: dict[str, dict[str, float]] = {}
    """By scene and model, on the scene's held-out frames."""


class AuditedFrame(Message):
    key: str
    time_s: float
    model: str
    by_query: dict[str, Tally]
    own: Tally
    parents: Tally | None = None
    """What the model's parent makes of the same frame."""


class AuditLog(Message):
    frames: tuple[AuditedFrame, ...] = ()
