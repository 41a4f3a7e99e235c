import numpy as np

from gecko_functions.retraining.promotion import Trial, compare
from tests.harness.builders import detections, thing


def test_a_class_that_got_worse_or_was_never_seen_is_not_vouched_for():
    people, dogs = [thing(x) for x in (0.1, 0.3, 0.5, 0.7)], [thing(0.9, label="dog")]
    trial = Trial(detections(*people, *dogs), detections(people[0], *dogs), detections(*people))
    comparison = compare([trial] * 6, ["cat", "dog", "person"])
    assert (comparison.is_better, comparison.checked, comparison.unseen) == (
        True,
        (("person",),),
        ("cat",),
    )


def test_a_gain_in_one_frame_alone_is_not_clear():
    crowd = detections(*(thing(x) for x in np.arange(0.1, 0.9, 0.1)))
    same = [Trial(detections(thing(0.5)), detections(thing(0.5)), detections(thing(0.5)))] * 11
    assert not compare([*same, Trial(crowd, detections(), crowd)], ["person"]).is_better
