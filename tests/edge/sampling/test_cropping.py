import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gecko_core.vision.detections import Detections
from gecko_core.vision.scores import Tally
from gecko_edge.sampling.cropping import LEAST_SIDE_PX, WHOLE_EVERY_S, Cropper
from tests.harness import media

WIDTH, HEIGHT = 416, 234
WHOLE = [(HEIGHT, WIDTH)]
PARKED = 300, 150, 340, 180


def scene(*boxes, ground=90):
    picture = np.full((HEIGHT, WIDTH, 3), ground, np.uint8)
    for left, top, right, bottom in boxes:
        picture[top:bottom, left:right] = 255
    return picture


def white_things(image):
    """A model that is never wrong about what it is shown."""
    stats = cv2.connectedComponentsWithStats((image[..., 0] == 255).astype(np.uint8))[2][1:]
    boxes = np.hstack([stats[:, :2], stats[:, :2] + stats[:, 2:4]]) / (image.shape[1::-1] * 2)
    return Detections(boxes, np.full(len(boxes), 0.9), np.full(len(boxes), "person"))


class Watch:
    def __init__(self, min_fps=0.1):
        self.cropper, self.min_fps = Cropper(), min_fps

    def see(self, time_s, picture, masked=None):
        """The shapes that the model was shown, and the boxes that came of it."""
        masked = picture if masked is None else masked
        crops = self.cropper.cut(time_s, picture, masked, self.min_fps)
        found = self.cropper.join(crops, [white_things(each) for each in crops.images])
        boxes = (found.boxes * (picture.shape[1::-1] * 2)).round().astype(int)
        return [each.shape[:2] for each in crops.images], sorted(map(tuple, boxes.tolist()))


def test_the_model_sees_only_what_moves_and_what_stands_still_is_remembered():
    watch = Watch()
    assert watch.see(0, scene((40, 40, 60, 90), PARKED))[0] == WHOLE
    shapes, boxes = watch.see(0.4, scene((50, 40, 70, 90), PARKED))
    assert (shapes, boxes) == ([(LEAST_SIDE_PX, LEAST_SIDE_PX)], [(50, 40, 70, 90), PARKED])
    assert watch.see(0.8, scene(PARKED))[1] == [PARKED]


def test_changes_far_apart_get_a_crop_each():
    watch = Watch()
    watch.see(0, scene())
    things = [(4, 4, 28, 14), (380, 180, 400, 230)]
    shapes, boxes = watch.see(0.4, scene(*things))
    assert (len(shapes), boxes) == (2, things)


def test_a_long_object_of_which_only_one_end_changes_is_seen_whole():
    watch = Watch()
    watch.see(0, scene((20, 100, 300, 130)))
    shapes, boxes = watch.see(0.4, scene((20, 100, 310, 130)))
    assert shapes != WHOLE and boxes == [(20, 100, 310, 130)]


@pytest.mark.parametrize(
    ("time_s", "picture", "min_fps"),
    [
        pytest.param(WHOLE_EVERY_S, scene(PARKED), 0.1, id="after a while"),
        pytest.param(0.195, scene(PARKED), 5, id="at minFps"),
        pytest.param(-1, scene(PARKED), 0.1, id="time went back"),
        pytest.param(0.4, scene(), 0.1, id="nothing changed"),
        pytest.param(0.4, scene(ground=150), 0.1, id="everything changed"),
        pytest.param(0.4, scene(PARKED)[:200], 0.1, id="another shape"),
    ],
)
def test_the_whole_picture_is_analysed(time_s, picture, min_fps):
    watch = Watch(min_fps)
    watch.see(0, scene())
    assert watch.see(time_s, picture)[0] == [picture.shape[:2]]


def test_a_change_too_slow_to_show_between_two_frames_adds_up():
    watch, counts = Watch(), []
    for step in range(5):
        picture = scene((20 + 4 * step, 20, 40 + 4 * step, 60))
        picture[150:200, 330:380] = 90 + 5 * step
        counts.append(len(watch.see(0.4 * step, picture)[0]))
    assert counts == [1, 1, 1, 2, 1]


def test_a_change_behind_a_mask_gets_no_crop():
    watch, walker = Watch(), (40, 40, 60, 90)
    watch.see(0, scene())
    assert watch.see(0.4, scene(walker, PARKED), masked=scene(walker))[1] == [walker]


@given(st.lists(st.sets(st.tuples(st.integers(0, 7), st.integers(0, 3)), max_size=12), max_size=8))
def test_objects_that_come_and_go_anywhere_are_each_found_once(frames):
    watch = Watch()
    for number, places in enumerate(frames):
        things = sorted((52 * x, 58 * y, 52 * x + 40, 58 * y + 50) for x, y in places)
        assert watch.see(0.4 * number, scene(*things))[1] == things


def test_on_real_footage_the_stock_model_finds_the_same_people_in_fewer_pixels(detector):
    cropper, tallies, pixels = Cropper(), [], 0
    pictures = media.read("pets09-campus", 40, (416, 312))[::4]
    for number, picture in enumerate(pictures):
        crops = cropper.cut(0.4 * number, picture, picture, 0.1)
        found = cropper.join(crops, detector.detect(crops.images, ["person"]))
        (whole,) = detector.detect([picture], ["person"])
        tallies.append(Tally.of(found, whole[whole.scores >= 0.25], ["person"]))
        pixels += sum(each.size for each in crops.images)
    assert Tally.total(tallies).f1 >= 0.9
    assert pixels < 0.7 * sum(each.size for each in pictures)
