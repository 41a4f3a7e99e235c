"""The stored record of one retraining, from which any process can carry it on."""

from gecko_core.api.base import Key
from gecko_core.api.model import Role
from gecko_core.messages import Message
from gecko_core.names import digest
from gecko_core.protocol.calls import ModelRef, Outcome, Progress, Step
from gecko_core.storage.zoo.records import Boxes, Finding, ModelRecord
from gecko_functions.describing.calibration import MAX_QUESTIONS
from gecko_functions.retraining.promotion import Measure
from gecko_functions.training.recipe import Recipe

MAX_CAMERAS = 64
"""How many may bring new examples to one retraining. The others wait for the next."""


class Child(Message):
    """A new model. One training's weights make several, each with an input size of its own."""

    model: ModelRef
    role: Role
    cost: float
    input_px: int | None = None
    score_lift: int = 0
    """What calibration has added to the logit of its objectness."""


class SceneCheck(Message):
    camera: Key | None
    incumbent: str
    """The model that the scene would get if nothing new were kept."""
    incumbent_cost: float
    measures: dict[str, Measure]
    """By model: of the generic one, the incumbent and the children."""
    self_taught: bool = False
    object_size: float | None = None


class RetrainingRun(Message):
    id: str
    step: Step = "Labelling"
    recipe: Recipe
    classes: tuple[str, ...]
    descriptions: dict[str, str] = {}
    cameras: tuple[Key, ...]
    """Those whose examples it takes. Each gives the data set a new scene."""
    consumed: tuple[str, ...]
    """The keys of all the examples that waited when it began, in order of camera and time."""
    chosen: tuple[str, ...]
    """Those that the golden model labels."""
    labels: dict[str, Boxes | None] = {}
    """None for an example that could not be read. Until they are verified, a teacher's are only proposals."""
    opinions: dict[str, tuple[float, ...]] = {}
    """By described class: what the verifier has made of the proposals that it was asked about."""
    findings: tuple[Finding, ...] = ()
    stored_scenes: int = 0
    scenes: dict[Role, tuple[str, ...]] = {}
    """What each training learns from, in their order. A group is added only if one is needed."""
    checkpoint: str | None = None
    trained_steps: int = 0
    """Of the training that is under way."""
    children: tuple[Child, ...] = ()
    checks: dict[str, SceneCheck] = {}
    """By scene."""
    record: ModelRecord | None = None
    """The first of the children that are kept. The last release stored its only one here."""
    others: tuple[ModelRecord, ...] = ()
    outcome: Outcome | None = None

    @property
    def untrained(self) -> list[Role]:
        return [role for role in self.scenes if all(each.role != role for each in self.children)]

    @property
    def progress(self) -> Progress:
        total = sum(self.recipe_for(role).steps for role in self.scenes)
        left = sum(self.recipe_for(role).steps for role in self.untrained) - self.trained_steps
        counts = {
            "Labelling": (len(self.labels), len(self.chosen)),
            "Verifying": (sum(map(len, self.opinions.values())), MAX_QUESTIONS * len(self.classes)),
            "Training": (total - left, total),
        }
        done, total = counts.get(self.step, (0, 0))
        outcome = self.outcome and self.outcome.model_copy(update={"classes": self.classes})
        return Progress(
            step=self.step, done=done, total=total, findings=self.findings, outcome=outcome
        )

    def children_for(self, scene_id: str) -> list[Child]:
        """A group's models are not offered to other scenes, which they have partly forgotten."""
        in_group = scene_id in self.scenes.get("Group", ())
        return [each for each in self.children if each.role != "Group" or in_group]

    def scene_of(self, camera: Key) -> str:
        return digest(self.id, camera, length=8)

    def recipe_for(self, role: Role) -> Recipe:
        recipe = self.recipe.for_scenes(len(self.scenes[role]))
        if role == "Large":
            # The parent has never seen a described class, so none of its layers is known to suit it.
            return recipe.model_copy(update={"frozen_share": 0}) if self.descriptions else recipe
        return recipe.for_student(recipe.student_steps if role == "Small" else recipe.group_steps)
