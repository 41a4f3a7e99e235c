import numpy as np
import pytest

from gecko_cli.output.interpolation import TrackPoint, fill_in

FRAMES_S = np.arange(100) / 20


def car(time_s):
    """It is 0.2 long, shows its nose at 0.5 s, and is gone at 3.5 s."""
    left = 0.4 * time_s - 0.4
    return np.clip([left, 0.4, left + 0.2, 0.6], 0, 1)


def shown(box_at, seen_s, absent_s):
    """By the time of each frame that shows the object."""
    sightings = [TrackPoint(each, tuple(box_at(each)), 0.9) for each in seen_s]
    filled = fill_in(sightings, absent_s, FRAMES_S)
    return dict(zip(FRAMES_S[filled.frames].round(2).tolist(), filled.boxes, strict=True))


@pytest.mark.parametrize(
    "turned",
    [
        lambda box: box,
        lambda box: 1 - box[[2, 3, 0, 1]],
        lambda box: box[[1, 0, 3, 2]],
        lambda box: 1 - box[[3, 2, 1, 0]],
    ],
    ids=["rightwards", "leftwards", "downwards", "upwards"],
)
def test_a_car_keeps_its_speed_and_size_as_it_comes_in_and_leaves(turned):
    boxes = shown(lambda time_s: turned(car(time_s)), np.arange(0.8, 3.3, 0.4), (0.4, 3.6))
    assert 0.6 <= min(boxes) <= 0.65 and 3.35 <= max(boxes) <= 3.4
    for time_s, box in boxes.items():
        assert box == pytest.approx(turned(car(time_s)))


def test_a_newcomer_that_is_soon_seen_again_is_traced_back_at_its_full_speed():
    boxes = shown(car, [0.85, 1.05], (0.45, 1.05))
    assert 0.6 <= min(boxes) <= 0.65
    assert boxes[0.7] == pytest.approx(car(0.7))


def test_a_sliver_that_was_seen_is_listed_but_is_not_carried_further():
    boxes = shown(car, [0.55, 0.95, 1.35], (0.15, 1.35))
    assert min(boxes) == 0.55
    assert boxes[0.55] == pytest.approx(car(0.55))


def test_an_object_that_comes_and_goes_away_from_the_edge_is_carried_half_way():
    boxes = shown(car, [1.6, 2.0, 2.4], (1.2, 2.8))
    assert (min(boxes), max(boxes)) == (1.4, 2.6)
    assert boxes[2.6] == pytest.approx(car(2.6))


def test_an_object_that_stands_through_a_long_wait_is_listed_until_shortly_before_its_end():
    boxes = shown(lambda _: (0.4, 0.4, 0.6, 0.6), [2.0], (0.0, 4.5))
    assert (min(boxes), max(boxes)) == (1.8, 4.1)


def test_a_box_as_tall_as_the_picture_stays_so():
    boxes = shown(lambda time_s: (0.1 * time_s, 0, 0.1 * time_s + 0.3, 1), [1.0, 1.4], (1.0, 1.4))
    assert boxes[1.2] == pytest.approx((0.12, 0, 0.42, 1))


def test_a_stay_with_no_frame_in_it_gives_nothing():
    assert not shown(car, [2.01], (2.005, 2.02))


def test_any_sightings_give_proper_boxes_in_every_frame_between_them():
    random = np.random.default_rng(0)
    for _ in range(300):
        seen_s = np.sort(random.choice(FRAMES_S, random.integers(1, 6), replace=False))

        def anywhere(_):
            corner = random.uniform(-0.1, 0.9, 2)
            return np.clip([*corner, *corner + random.uniform(0.12, 1.2, 2)], 0, 1)

        boxes = shown(anywhere, seen_s, (seen_s[0] - 0.4, seen_s[-1] + 0.4))
        between_s = FRAMES_S[(seen_s[0] <= FRAMES_S) & (seen_s[-1] >= FRAMES_S)]
        assert set(between_s.round(2).tolist()) <= set(boxes)
        assert all(0 <= x1 < x2 <= 1 and 0 <= y1 < y2 <= 1 for x1, y1, x2, y2 in boxes.values())
