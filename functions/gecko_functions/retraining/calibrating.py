"""Raises a new model's scores, if it is too unsure of the objects in held-out frames.

Tracks and queries have fixed thresholds. A model is less sure at a smaller input, and where lookalike
classes share its score. It then finds objects that it does not report.
"""

from collections.abc import Sequence
from pathlib import Path
from tempfile import NamedTemporaryFile

from gecko_core.storage.zoo import Zoo, layout
from gecko_core.storage.zoo.records import Example, Scene
from gecko_core.vision.detectors.onnx_detector import open_detector
from gecko_core.vision.model_formats import Stated
from gecko_core.vision.scores import Tally, tally_by_family
from gecko_functions.model_cache import picture
from gecko_functions.retraining.dataset import spread
from gecko_functions.selection.choice import tie_margin
from gecko_functions.training.network import Network
from gecko_functions.training.sizes import scaled

_MOST_SCENES = 32
_MOST_FRAMES = 96


def held_out_frames(zoo: Zoo, scope: str, scene_ids: Sequence[str]) -> list[Example]:
    """A sample that is quick to run, however large the data set is."""
    scenes = (
        zoo.read(layout.scene(scope, each), Scene) for each in spread(scene_ids, _MOST_SCENES)
    )
    return spread([frame for scene in scenes if scene for frame in scene.held_out], _MOST_FRAMES)


def score_lift(
    network: Network, input_px: int, classes: tuple[str, ...], frames: Sequence[Example], most: int
) -> int:
    """What to add to the logit of its objectness. Each step risks false alarms, so it must beat a tie."""
    labelled = [
        (scaled(picture(each), input_px), each.golden.detections) for each in frames if each.golden
    ]

    def tally(lift: int) -> Tally:
        with NamedTemporaryFile(suffix=".onnx") as file:
            (path := Path(file.name)).write_bytes(network.shifted(lift).to_onnx(input_px))
            detector = open_detector(path, Stated(classes), "cpu")
        return Tally.total(
            tally_by_family(detector.detect([image], classes)[0], golden, classes)
            for image, golden in labelled
        )

    before = tally(0)
    for lift in range(most):
        after = tally(lift + 1)
        if after.f1 <= before.f1 + tie_margin(before.reference):
            return lift
        before = after
    return most
