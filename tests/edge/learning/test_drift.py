import math
from functools import cache

import cv2
import numpy as np

from gecko_core.api.learning import Drift
from gecko_core.vision.detections import Detections
from gecko_core.vision.extraction import Extractor
from gecko_edge.learning.drift import DriftMonitor
from gecko_edge.learning.look import Look
from tests.harness import media

AT_ONCE = Drift(checks_in_a_row=1)


@cache
def frame(clip, number=0):
    return media.read(clip, 1, (416, 256), start=number)[0]


def look(image):
    nothing = Detections.empty()
    return Look.of(Extractor().extract(image, (416, 256), nothing), image, nothing.boxes)


def requests(looks, settings=AT_ONCE, watch=None):
    watch = watch or DriftMonitor()
    return [n for n, each in enumerate(looks) if watch.check(30 * n, each, settings, "same")]


def test_a_sudden_change_brings_forward_the_first_check_of_a_row_and_no_other():
    watch, here, there = DriftMonitor(), look(frame("mall")), look(frame("concourse"))
    crowd, elsewhere = media.read("mall", 2), media.read("concourse", 1)

    def due_s_after(images):
        for image in images:
            watch.check_for_cut(image)
        return watch.due_s(Drift(), "same")

    watch.check(0, here, Drift(), "same")
    assert (due_s_after(crowd), due_s_after(elsewhere)) == (30, 2)
    watch.check(10, there, Drift(), "same")
    assert due_s_after(crowd) == 40


def test_only_several_large_distances_in_a_row_ask_again():
    watch, here, there = DriftMonitor(), look(frame("mall")), look(frame("concourse"))
    assert requests([here, there, there, here, *[there] * 6], Drift(), watch) == [0, 6]
    assert (watch.ask.cause, watch.due_s(Drift(), "same"), watch.due_s(Drift(), "more")) == (
        "Drift",
        300,
        -math.inf,
    )


def test_a_car_that_fills_a_bare_road_is_no_new_scene_unless_the_distance_is_set_low():
    road, car = look(frame("intel-cars")), look(frame("intel-cars", 78))
    assert car.features.is_far(road.features, AT_ONCE.distance)
    assert requests([road, car, road]) == [0]
    assert requests([road, car], Drift(checks_in_a_row=1, distance=0.3)) == [0, 1]


def test_a_cut_to_a_like_scene_is_noticed_by_its_backdrop():
    street, mirrored = look(frame("mall")), look(cv2.flip(frame("mall"), 1))
    near = Drift(checks_in_a_row=1, distance=street.features.distance(mirrored.features) / 0.72)
    assert not street.features.is_far(mirrored.features, near.distance)
    assert requests([street, mirrored], near) == [0, 1]


def test_a_camera_whose_picture_always_varies_needs_a_larger_change():
    still, shaken = look(frame("mall")), look(np.roll(frame("mall"), 20, axis=1))
    elsewhere, keen = look(cv2.flip(frame("mall"), 0)), Drift(checks_in_a_row=1, distance=0.3)
    assert requests([still, still] * 3 + [elsewhere], keen) == [0, 6]
    assert requests([still, shaken] * 3 + [elsewhere], keen) == [0]


def test_a_scene_that_comes_and_goes_is_followed_once_and_then_only_if_it_lasts():
    here, there = look(frame("mall")), look(frame("concourse"))
    assert requests([here, here, there, there] * 5) == [0, 2, 4]
    assert requests([here, there, here, *[there] * 12]) == [0, 1, 2, 13]
