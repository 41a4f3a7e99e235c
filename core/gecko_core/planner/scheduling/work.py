"""How a stream's model and rate scale its demand, beside a usual stream on its pod's own model."""

from collections.abc import Sequence

from gecko_core.api import EdgeModel
from gecko_core.api.devices import DeviceClass
from gecko_core.api.query import Rate

USUAL_FPS = 2.5
"""About what a busy camera has analysed under the default rate."""
MODEL_SHARE_OF_PROCESS = 0.55
"""Where load is a pod's CPU time. The rest is mostly decoding, which no model makes cheaper."""
MODEL_SHARE_OF_INFERENCE = 0.85
"""Where load is the GPU's, or the time that the model's threads are busy."""


def recorded_cost(model: EdgeModel | None) -> float:
    """Of one frame, as a share of the generic model's."""
    learned = model.spec.learned if model else None
    return learned.cost if learned and learned.cost and learned.cost > 0 else 1.0


def rate_factor(rates: Sequence[Rate]) -> float:
    least, most = max(each.min_fps for each in rates), max(each.max_fps for each in rates)
    return min(max(USUAL_FPS, least), most) / USUAL_FPS


def weight(work: float, device: DeviceClass) -> float:
    """How many usual streams a stream counts as, if its model has `work` times as much to do."""
    share = MODEL_SHARE_OF_PROCESS if device.cpu_limit else MODEL_SHARE_OF_INFERENCE
    return 1 + (work - 1) * share
