"""The one set of training settings."""

from pydantic import Field

from gecko_core.messages import Message

_MOST_SCENES = 25


class Recipe(Message):
    labelled_frames: int = 48
    """The most that one retraining sends to the golden model, for each camera."""
    held_out_share: float = 0.25
    history_share: float = 0.2
    """The least share of training pictures that come from earlier scenes, against forgetting."""
    max_cost: float = 1.45
    """The teacher's input pixels, beside the generic model's. Small objects gain most from a larger input."""
    steps: int = 300
    """The teacher's, for one scene."""
    batch: int = 4
    crop_px: int = 256
    learning_rate: float = 2e-3
    """As a share of each tensor's own size, since the graph's norms are folded into its weights."""
    orthogonal: bool = True
    """Whether kernels move as in Muon, and not as in Adam."""
    whitened: bool = False
    """Whether the learning rate is a share of each layer's outputs instead. A student's is."""
    frozen_share: float = Field(default=0.2, ge=0, lt=1)
    """The teacher's first convolutions keep the parent's weights, as edges look alike at every site."""
    averaged_share: float = 0.25
    """The result is a running mean of the weights, which reaches back about this share of the steps."""
    pastes: int = 4
    moved_share: float = 0.5
    centred_share: float = 0.7
    flipped_share: float = 0.3
    zoom: float = 0.2
    shrink: float = 0.0
    """How much smaller a frame may be drawn beyond the zoom, as it is in a smaller input."""
    close_up_share: float = 0.0
    """The pictures that show one object from nearby. A student has some."""
    light: float = 0.2
    objectness_shift: float = -0.5
    """A retrained model is surer of itself than the stock one, for which the thresholds were set."""
    sharpness: float = Field(default=2, gt=0)
    """Pushes scores apart. Weak ones keep false tracks alive, and middling ones confirm tracks late."""
    most_score_lift: int = Field(default=3, ge=0)
    """The most that calibration adds to the logit of a model's objectness, after those two."""
    tuned_share: float = Field(default=0.5, ge=0, le=1)
    """How far the teacher's weights lie from the parent's towards the fine-tuned ones."""
    teacher_inputs: tuple[float, ...] = (1, 0.75, 0.5)
    """The pixels of the smaller inputs at which the teacher is offered too, beside the generic model's."""
    student_channels: int = Field(default=96, ge=8)
    """The most in any of its layers."""
    student_work: float = Field(default=0.65, gt=0)
    """The share of its multiplications that pruning leaves."""
    pruning_batches: int = 12
    student_inputs: tuple[float, ...] = (1.45, 0.9, 0.5)
    """The same for the student. Empty for no student."""
    student_steps: float = 2
    group_steps: float = 1
    """Both as multiples of the teacher's steps."""
    student_rate: float = 0.5
    """As a multiple of the teacher's learning rate. At higher rates it forgets what its parent knew."""
    student_variety: float = 1.6
    """How much more its pictures vary, as the teacher can say what is in any of them."""
    student_close_ups: float = 0.12
    """Pruning leaves it blind to objects that are larger than any in its pictures."""
    label_weight: float = 0.3
    """What labelled boxes count for in the student's loss, beside the teacher's outputs."""

    def for_scenes(self, count: int) -> "Recipe":
        """Scenes have much in common, so the steps grow only with the root of their number."""
        steps = round(self.steps * min(count, _MOST_SCENES) ** 0.5)
        return self.model_copy(update={"steps": steps})

    def for_student(self, steps_factor: float) -> "Recipe":
        return self.model_copy(
            update={
                "steps": round(self.steps * steps_factor),
                "learning_rate": self.learning_rate * self.student_rate,
                "whitened": True,
                "frozen_share": 0,
                "zoom": self.zoom * self.student_variety,
                "close_up_share": self.student_close_ups,
                "light": self.light * self.student_variety,
                "flipped_share": self.flipped_share * self.student_variety,
                "shrink": 1 - min(1, min(self.student_inputs, default=1) / self.max_cost) ** 0.5,
            }
        )
