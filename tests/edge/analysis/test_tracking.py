import numpy as np
import pytest

from gecko_edge.analysis.analyser import Analyser
from tests.harness.builders import assigned, query, thing
from tests.harness.scenes import CAMERA, analyser_for, play, story


def parked_car(t):
    score = 0.55 + 0.25 * np.sin(3 * t)
    return (
        []
        if 10 <= t < 13
        else [
            thing(
                0.3 + 0.002 * np.sin(7 * t),
                label="truck" if int(t) % 5 == 4 else "car",
                score=score,
                width=0.2,
            )
        ]
    )


def test_a_parked_car_that_flickers_and_is_hidden_for_3_s_is_one_event():
    assert [e.transition for e in play(analyser_for(objects=["car"]), parked_car, 60)] == [
        "appeared"
    ]


def test_a_parked_car_is_not_announced_again_after_a_checkpoint():
    first = analyser_for(objects=["car"])
    (appeared,) = play(first, parked_car, 8)
    saved = first.checkpoint(first.time_s)
    second = Analyser(
        assigned(CAMERA, query("q", objects=["car"])),
        "other",
        2,
        type(saved).model_validate_json(saved.model_dump_json()),
    )
    assert play(second, parked_car, 20, start_s=40) == []
    (gone,) = play(second, lambda t: [], 15, start_s=60)
    assert (gone.transition, gone.data.track) == ("disappeared", appeared.data.track)


@pytest.mark.parametrize("step_s", [0.1, 0.5, 1.0])
def test_two_people_who_pass_keep_their_tracks_at_any_rate(step_s):
    analyser = analyser_for()
    events = play(
        analyser, lambda t: [thing(0.1 + 0.1 * t), thing(0.9 - 0.1 * t, y=0.72)], 8, step_s=step_s
    )
    assert len(events) == 2
    rightward = next(e.data.track for e in events if e.data.box[0] < 800)
    assert next(track for track in analyser.tracks if track.id == rightward).foot[0] > 0.7


def test_weak_boxes_extend_a_track_but_start_none():
    events = play(
        analyser_for(),
        lambda t: [thing(0.2, score=0.9 if t < 1 else 0.15), thing(0.8, score=0.15)],
        30,
    )
    assert story(events) == [("appeared", 0)]


@pytest.mark.parametrize(("others", "wait_s"), [([], 0.2), ([thing(0.2)], 0.4)])
def test_a_doubtful_newcomer_is_looked_at_again_sooner_when_alone(others, wait_s):
    analyser = analyser_for()
    play(analyser, lambda t: [*others, thing(0.8, score=0.45)], 0.1)
    assert analyser.deadline_s - analyser.time_s == pytest.approx(wait_s)


def test_one_doubtful_sighting_is_no_event():
    assert play(analyser_for(), lambda t: [thing(0.5, score=0.45)] if t == 1 else [], 10) == []


def test_a_bag_never_takes_over_a_persons_track():
    events = play(
        analyser_for(objects=["person", "bag"]),
        lambda t: [thing(0.5, label="person" if t < 2 else "suitcase")],
        3,
    )
    assert [e.data.label for e in events] == ["person", "suitcase"]
