from itertools import islice

import av
import cv2
import numpy as np
import pytest

from gecko_edge.analysis.analyser import Observation
from tests.harness import data, media
from tests.harness.builders import detections, query, thing
from tests.harness.engines import run_file
from tests.harness.scenes import analyser_for


def test_the_bag_in_aboda_is_unattended_once_and_only_after_its_owner_has_gone(detector):
    rule = {"type": "Unattended", "seconds": 5}
    (event,) = run_file(
        detector, data.clip("aboda-bag"), query("q", ["luggage"], rule=rule)
    ).events()
    assert 23 < event.data.seconds < 30  # he walks off at about 19 s
    x1, y1, x2, y2 = event.data.box
    assert x1 < 478 < x2
    assert y1 < 392 < y2
    assert event.data.evidence == "foreground"


def test_people_who_leave_nothing_behind_raise_nothing(detector, tmp_path):
    empty, visit = media.room()
    path = media.write(tmp_path / "a.mp4", visit + empty[:1] * 80 + visit + empty[:1] * 80)
    assert (
        run_file(
            detector, path, query("q", ["luggage"], rule={"type": "Unattended", "seconds": 2})
        ).events()
        == []
    )


def test_the_legs_of_a_man_who_stops_at_the_pictures_edge_are_no_left_object(detector, tmp_path):
    with av.open(data.clip("aboda-bag")) as container:
        images = [
            frame.to_ndarray(format="bgr24", width=416, height=278)
            for frame in islice(container.decode(video=0), 3, None, 15)
        ]
    path = media.write(tmp_path / "held.mp4", images + images[-1:] * 36, fps=2)
    rule = {"type": "Unattended", "seconds": 10}
    (event,) = run_file(detector, path, query("q", ["luggage"], rule=rule)).events()
    x1, y1, x2, y2 = event.data.box
    assert x1 < 276 < x2 and y1 < 227 < y2  # the bag


@pytest.mark.parametrize(
    ("patches", "alerts"), [([(56, 66), (80, 90)], 0), ([(80, 90)], 1)], ids=["person", "bag"]
)
def test_what_remains_where_a_person_was_lost_is_an_object_only_if_it_is_shorter(patches, alerts):
    analyser, events = analyser_for(objects=["bag"], rule={"type": "Unattended", "seconds": 1}), []
    for time_s in np.arange(0, 12, 0.5).tolist():
        image = np.full((108, 192, 3), 128, np.uint8)
        for top, bottom in patches if time_s >= 1 else ():
            image[top:bottom, 92:100] = 20
        people = [thing(0.5, 0.84, width=0.08, height=0.33)] if 1 <= time_s < 2 else []
        events += analyser.observe(Observation(time_s, detections(*people), image, (192, 108)))
    assert len(events) == alerts


def test_a_left_object_outlasts_a_switch_to_a_model_with_a_smaller_picture():
    analyser, events = analyser_for(objects=["bag"], rule={"type": "Unattended", "seconds": 6}), []
    for time_s in np.arange(0, 14, 0.5).tolist():
        image = np.full((288, 352, 3), 128, np.uint8)
        image[215:240, 168:184] = 20 if time_s >= 1 else 128
        image = cv2.resize(image, (416, 340) if time_s < 4 else (256, 210))
        people = [thing(0.5, 0.84, width=0.08, height=0.33)] if 1 <= time_s < 2 else []
        events += analyser.observe(Observation(time_s, detections(*people), image, (352, 288)))
    assert len(events) == 1
