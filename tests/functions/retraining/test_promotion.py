import numpy as np

from gecko_functions.retraining.promotion import Measure, checked_classes, is_clear_gain
from tests.harness.builders import detections, thing


def test_a_class_that_got_worse_or_was_never_seen_is_not_vouched_for():
    people, dogs = [thing(x) for x in (0.1, 0.3, 0.5, 0.7)], [thing(0.9, label="dog")]
    classes, golden = ["cat", "dog", "person"], detections(*people, *dogs)
    before, after = (
        Measure.of([(found, golden)] * 6, classes)
        for found in (detections(people[0], *dogs), detections(*people))
    )
    assert is_clear_gain(before.frames, after.frames)
    assert checked_classes([before], [after], classes) == ((("person",),), ("cat",))


def test_a_gain_in_one_frame_alone_is_not_clear():
    crowd = detections(*(thing(x) for x in np.arange(0.1, 0.9, 0.1)))
    same = [(detections(thing(0.5)), detections(thing(0.5)))] * 11
    before, after = (
        Measure.of([*same, (each, crowd)], ["person"]) for each in (detections(), crowd)
    )
    assert not is_clear_gain(before.frames, after.frames)
