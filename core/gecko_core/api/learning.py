"""How a query's models are selected and retrained (§III-B, §III-D)."""

from typing import Literal

from pydantic import Field

from gecko_core.api.base import ApiModel, Check
from gecko_core.api.schedule import Schedule


class Drift(ApiModel):
    period_seconds: float = Field(default=30, ge=0.5, le=86400)
    """How often the picture is compared with the one that the model was selected for. A sudden
    change of most of the picture is compared at once."""
    distance: float = Field(default=0.5, gt=0, le=1.5)
    """The Hellinger distance that counts as large. It is multiplied by 0.85 to 1.4, by how much of
    the picture has changed and usually does, and by 0.78 until there is an embedding model."""
    checks_in_a_row: int = Field(default=3, ge=1, le=100)
    """How many large distances in a row make a new selection."""


class Mining(ApiModel):
    low_score: float = Field(default=0.3, ge=0.1, le=1)
    """Algorithm 1's low threshold. One box from here up to middleScore makes a frame hard."""
    middle_score: float = Field(default=0.5, ge=0.1, le=1)
    """Algorithm 1's middle threshold."""
    high_score: float = Field(default=0.7, ge=0.1, le=1)
    """Algorithm 1's high threshold. Boxes from middleScore up to here are doubtful."""
    sure_share: float = Field(default=0.8, ge=0, le=1)
    """Algorithm 1's lambda. A frame is hard if no more than this share of its boxes is not doubtful."""
    examples_per_hour: float = Field(default=60, ge=0, le=108_000)
    """The most hard examples that a camera uploads."""
    audits_per_hour: float = Field(default=6, ge=0, le=108_000)
    """How many random frames a camera uploads, on average, to measure accuracy by."""

    checks = (
        Check(
            "lowScore, middleScore and highScore must not fall",
            "self.lowScore <= self.middleScore && self.middleScore <= self.highScore",
            lambda self: self.low_score <= self.middle_score <= self.high_score,
        ),
    )


class Retraining(ApiModel):
    after_examples: int = Field(default=48, ge=8, le=400)
    """How many examples of one camera start a retraining, for all the cameras that it learns with."""
    schedule: Schedule | None = None
    """When retraining may run. Without one, always."""
    require_approval: bool = False
    """Hold a better model as a Candidate until its EdgeModel's spec.decision is Approve."""


class Learning(ApiModel):
    enabled: bool = True
    """If false, no frame or feature of this query's cameras is uploaded for learning, for any query."""
    drift: Drift = Drift()
    """When a changed scene makes a new selection."""
    mining: Mining = Mining()
    """Which frames are uploaded."""
    retraining: Retraining = Retraining()
    """When they are learned from."""


class Accuracy(ApiModel):
    f1: float
    """Against the golden model, on the latest random frames of the query's cameras."""
    frames: int
    """How many frames that is."""
    objects: int
    """How many objects the golden model found in them."""


class DescribedClass(ApiModel):
    """How far a class that is defined in words has come."""

    name: str
    """The class."""
    state: Literal["Learning", "NothingFound", "Unsure", "Learned"]
    """After NothingFound or Unsure, the teacher looks again at later frames."""
    frames: int
    """How many frames the teacher has seen, or before that, how many are collected for it."""
    objects: int
    """How many of the class the teacher found in them."""
    agreement: float | None = None
    """The F1 of the model in service against the teacher, on frames that it was not trained on."""
