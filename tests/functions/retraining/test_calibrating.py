import pytest

from gecko_core.storage.zoo import layout
from gecko_core.storage.zoo.records import Boxes, Scene
from gecko_core.vision.detectors.model_file import ModelFile
from gecko_core.vision.scores import REPORTED_SCORE
from gecko_functions.retraining.calibrating import held_out_frames, score_lift
from gecko_functions.training.network import Network
from tests.harness import data, zoos


@pytest.fixture(scope="module")
def stock():
    return Network.of(ModelFile.read(data.model())).with_classes([0])


@pytest.fixture(scope="module")
def frames(people, detector):
    """Labelled by the stock model."""
    return [
        zoos.example(image, 0).model_copy(
            update={"golden": Boxes.of(found[found.scores >= REPORTED_SCORE])}
        )
        for image, found in zip(people[:4], detector.detect(people[:4], ["person"]), strict=True)
    ]


@pytest.mark.parametrize(
    ("shift", "most", "expected"), [(0, 3, 0), (1, 3, 0), (-2, 3, 2), (-2, 1, 1), (-2, 0, 0)]
)
def test_scores_are_raised_only_as_far_as_they_were_too_low(stock, frames, shift, most, expected):
    assert score_lift(stock.shifted(shift), 416, ("person",), frames, most) == expected


def test_frames_without_objects_raise_no_scores(stock, frames):
    empty = [each.model_copy(update={"golden": Boxes()}) for each in frames]
    assert score_lift(stock.shifted(-2), 416, ("person",), empty, 3) == 0


def test_a_large_data_set_gives_a_small_sample_from_its_first_scene_to_its_last(zoo, people):
    frame, ids = zoos.example(people[0][:8, :8], 0), [str(number) for number in range(100)]
    for name in ids:
        held_out = (frame.model_copy(update={"model": name}),) * 12
        scene = Scene(id=name, created_s=0, classes=("person",), features=(), held_out=held_out)
        zoo.write(layout.scene("default", name), scene)
    sample = held_out_frames(zoo, "default", ids)
    assert (len(sample), sample[0].model, sample[-1].model) == (96, "0", "99")
