from functools import partial

import numpy as np
import pytest

from gecko_core.vision.geometry import sizes
from gecko_functions.training.augment import Sample, draw
from gecko_functions.training.recipe import Recipe


def frame_with_an_object_at(x):
    image = np.zeros((240, 400, 3), np.uint8)
    image[100:160, x : x + 30] = 255
    return Sample(image, np.array([[x, 100, x + 30, 160.0]]), np.array([0]))


def drawn(recipe):
    frames = [partial(frame_with_an_object_at, x) for x in (20, 150, 300)]
    random = np.random.default_rng(0)
    return [draw(frames, recipe, random) for _ in range(200)]


@pytest.mark.parametrize("recipe", [Recipe(shrink=0.4), Recipe(close_up_share=1)])
def test_boxes_follow_their_objects_through_every_augmentation(recipe):
    count = 0
    for sample in drawn(recipe):
        for x1, y1, x2, y2 in sample.boxes.round().astype(int):
            count += 1
            assert (sample.image[y1:y2, x1:x2] > 150).mean() > 0.6
    assert count > 200


def test_only_a_student_sees_objects_at_over_twice_their_size():
    teachers, students = (
        sum(bool((sizes(each.boxes) > 120).any()) for each in drawn(recipe))
        for recipe in (Recipe(), Recipe().for_student(1))
    )
    assert teachers == 0 and 8 <= students <= 30


def test_a_frame_without_objects_gives_no_close_up():
    empty = Sample(np.zeros((240, 400, 3), np.uint8), np.empty((0, 4)), np.empty(0, np.intp))
    sample = draw([lambda: empty], Recipe(close_up_share=1), np.random.default_rng(0))
    assert sample.image.shape == (256, 256, 3) and not len(sample.boxes)
