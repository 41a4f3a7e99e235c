"""The stored record of one retraining, from which any process can carry it on."""

from gecko_core.messages import Message
from gecko_core.protocol.calls import Outcome, Progress, Step
from gecko_core.storage.zoo.records import Boxes, ModelRecord
from gecko_functions.training.recipe import Recipe


class RetrainingRun(Message):
    id: str
    step: Step = "Labelling"
    recipe: Recipe
    classes: tuple[str, ...]
    consumed: tuple[str, ...]
    """The keys of all the examples that waited when it began."""
    chosen: tuple[str, ...]
    """Those that are labelled, in order of time."""
    labels: dict[str, Boxes | None] = {}
    """None for an example that could not be read."""
    checkpoint: str | None = None
    trained_steps: int = 0
    record: ModelRecord | None = None
    outcome: Outcome | None = None

    @property
    def progress(self) -> Progress:
        counts = {
            "Labelling": (len(self.labels), len(self.chosen)),
            "Training": (self.trained_steps, self.recipe.steps),
        }
        done, total = counts.get(self.step, (0, 0))
        outcome = self.outcome and self.outcome.model_copy(update={"classes": self.classes})
        return Progress(step=self.step, done=done, total=total, outcome=outcome)
