"""The one set of training settings."""

from gecko_core.messages import Message


class Recipe(Message):
    labelled_frames: int = 48
    """The most that one retraining sends to the golden model."""
    held_out_share: float = 0.25
    history_share: float = 0.2
    """The share of training frames that give way to the parent's own, against forgetting."""
    max_cost: float = 1.45
    """Input pixels, beside the generic model's. Small objects gain most from a larger input."""
    steps: int = 300
    batch: int = 4
    crop_px: int = 256
    learning_rate: float = 2e-3
    """As a share of each tensor's own size, since the graph's norms are folded into its weights."""
    averaged_share: float = 0.25
    """The result is a running mean of the weights, which reaches back about this share of the steps."""
    pastes: int = 4
    moved_share: float = 0.5
    centred_share: float = 0.7
    flipped_share: float = 0.3
    zoom: float = 0.2
    light: float = 0.2
    objectness_shift: float = -0.5
    """A retrained model is surer of itself than the stock one, for which the thresholds were set."""
