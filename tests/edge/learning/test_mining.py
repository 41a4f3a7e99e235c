import numpy as np
import pytest

from gecko_core.api.learning import Mining
from gecko_edge.learning.mining import Miner, is_hard
from tests.harness.builders import detections, thing

GREEDY = Mining(examples_per_hour=108_000, audits_per_hour=0)


@pytest.mark.parametrize(
    ("scores", "hard"),
    [
        ([], False),
        ([0.29], False),
        ([0.3, *[0.9] * 20], True),
        ([0.49], True),
        ([0.5, 0.9, 0.9, 0.9, 0.9], True),
        ([0.69, 0.9, 0.9, 0.9, 0.9, 0.7], False),
        ([0.6, 0.9, 0.9, 0.9, 0.9, 0.1, 0.1], True),
    ],
)
def test_algorithm_1(scores, hard):
    assert is_hard(np.array(scores), Mining()) == hard


def picture(x=None):
    image = np.full((96, 160), 100, np.uint8)
    if x is not None:
        image[5:15, x : x + 8] = 255
    return image


def test_a_parked_car_is_mined_a_few_times_and_an_unchanged_picture_once():
    parked = thing(0.5, label="car", score=0.4)
    still, busy = Miner(""), Miner("")
    assert [still.mine(n, picture(), detections(parked), GREEDY) for n in range(5)] == [
        "Hard",
        None,
        None,
        None,
        None,
    ]
    passing = [
        detections(parked, thing((10 * n + 4) / 160, 0.16, width=0.06, height=0.12))
        for n in range(12)
    ]
    assert (
        sum(bool(busy.mine(n, picture(10 * n), each, GREEDY)) for n, each in enumerate(passing))
        == 3
    )


def test_motion_with_no_detection_is_mined():
    miner = Miner("")
    assert [
        miner.mine(n, picture(x), detections(), GREEDY) for n, x in enumerate([None, None, 30])
    ] == [None, None, "Motion"]


def test_an_hour_stays_within_the_upload_budget():
    miner, settings, random = Miner(""), Mining(), np.random.default_rng(0)
    mined = audited = 0
    for time_s in range(3600):
        audited += miner.is_audited(time_s, settings)
        if miner.has_budget(time_s, settings):
            image, found = (
                random.integers(0, 255, (96, 160), np.uint8),
                detections(thing(random.random(), score=0.4)),
            )
            mined += bool(miner.mine(time_s, image, found, settings))
    assert 55 <= mined <= 60 and 4 <= audited <= 8
