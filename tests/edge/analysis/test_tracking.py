import numpy as np
import pytest

from gecko_edge.analysis.analyser import Analyser
from tests.harness import data
from tests.harness.builders import assigned, query, thing
from tests.harness.engines import run_file
from tests.harness.scenes import CAMERA, analyser_for, observation, play, story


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


def test_cars_that_leave_by_the_same_corner_are_not_one_parked_car():
    def glimpses(t):
        return [] if t % 1.5 else [thing(0.15, 1, "car", width=0.3)]

    analyser = analyser_for(objects=["car"])
    assert play(analyser, glimpses, 7)
    assert not any(track.still for track in analyser.tracks)


def test_a_car_that_is_parked_half_out_of_the_picture_and_flickers_is_still():
    def flickering(t):
        return [thing(0.15, 1, "car", width=0.3)] if t % 1 else []

    analyser = analyser_for(objects=["car"])
    assert [e.transition for e in play(analyser, flickering, 8)] == ["appeared"]
    assert [track.still for track in analyser.tracks] == [True]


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


def test_someone_who_walks_in_and_stands_makes_one_visit_and_dwells_on_time(detector):
    dwell = query("dwell", rule={"type": "Dwells", "seconds": 12})
    events = run_file(detector, data.fault("walks-then-stands"), query("visit"), dwell).events()
    assert [e.transition for e in events] == ["appeared", "dwelled", "disappeared"]
    assert events[1].data.seconds == pytest.approx(events[0].data.seconds + 12, abs=0.45)


def test_a_moving_object_is_looked_at_again_in_case_it_has_stopped():
    analyser = analyser_for()
    play(analyser, lambda t: [thing(0.1 + 0.1 * t)], 2)
    assert analyser.deadline_s == analyser.time_s + 2
    play(analyser, lambda t: [thing(0.3)], 5, start_s=2)
    assert analyser.deadline_s == np.inf


@pytest.mark.parametrize("gap_s", [2, 8, 60])
def test_an_object_that_stops_between_frames_keeps_its_track(gap_s):
    analyser = analyser_for()
    play(analyser, lambda t: [thing(0.1 + 0.25 * t)], 2.1)
    assert play(analyser, lambda t: [thing(0.61)], 12, start_s=2 + gap_s) == []


@pytest.mark.parametrize(
    "stranger", [thing(0.3, y=0.4), thing(0.48, height=0.07, width=0.02)], ids=["far", "small"]
)
def test_a_lost_track_does_not_go_on_as_a_stranger(stranger):
    def script(t):
        return [thing(0.5 + 0.02 * t)] if t < 2 else [stranger] if t >= 4.5 else []

    assert play(analyser_for(rule={"type": "Crosses", "line": "middle"}), script, 8) == []
    assert [e.transition for e in play(analyser_for(), script, 5)] == ["appeared"] * 2


def test_a_track_does_not_go_on_as_a_stranger_after_an_outage():
    analyser = analyser_for()
    play(analyser, lambda t: [thing(0.4)], 2)
    assert [e.transition for e in analyser.observe(observation(60, [thing(0.7)]))] == ["appeared"]


def walker(x):
    return [thing(x, 0.85, width=0.2, height=0.8)]


def test_someone_who_comes_in_after_a_short_outage_is_not_the_one_who_had_time_to_leave():
    analyser = analyser_for(rule={"type": "Crosses", "line": "middle"})
    crossings = play(analyser, lambda t: walker(0.15 + 0.18 * t), 3)
    crossings += analyser.observe(observation(6.2, walker(0.1)))
    assert [e.data.direction for e in crossings] == ["LeftToRight"]


@pytest.mark.parametrize("missed_s", [3.2, 4.0, 4.6])
@pytest.mark.parametrize(("time_s", "x"), [(6.2, 0.1), (7.6, 0.35)])
def test_one_who_was_missed_before_an_outage_does_not_come_back_as_a_newcomer(missed_s, time_s, x):
    analyser = analyser_for(rule={"type": "Crosses", "line": "middle"})
    crossings = play(analyser, lambda t: walker(0.1 + 0.18 * t), 3)
    crossings += analyser.observe(observation(missed_s, []))
    crossings += analyser.observe(observation(time_s, walker(x)))
    assert [e.data.direction for e in crossings] == ["LeftToRight"]


def test_someone_who_stands_where_a_walker_was_heading_hours_ago_has_not_dwelled():
    analyser = analyser_for(rule={"type": "Dwells", "zone": "right", "seconds": 20})
    play(analyser, lambda t: [thing(0.6 + 0.03 * t)], 3)
    assert play(analyser, lambda t: [thing(0.9)], 8, start_s=30_000) == []


def test_a_car_that_comes_in_does_not_take_the_track_of_one_that_has_just_left():
    def script(t):
        x, y = (0.6 - 0.5 * t, 0.3) if t <= 1 else (0.1 + 0.5 * (t - 1.5), 0.7)
        return [] if 1 < t < 1.5 else [thing(x, y, "car", width=0.2)]

    events = play(analyser_for(objects=["car"]), script, 3)
    assert sum(e.transition == "appeared" for e in events) == 2


def test_someone_hidden_in_a_crowd_makes_no_crossing_as_a_distant_stranger(detector):
    rig = run_file(
        detector,
        data.fault("track-jump"),
        query("q", rule={"type": "Crosses", "line": "l"}),
        lines=[{"name": "l", "points": [[0.499, 0.85], [0.499, 0.15]]}],
        masks=[
            {"name": "m", "points": [[0.009, 0.15], [0.349, 0.15], [0.349, 0.599], [0.009, 0.599]]}
        ],
    )
    assert [e.data.direction for e in rig.events()] == ["LeftToRight", "RightToLeft"]


@pytest.mark.parametrize(
    ("sightings", "expected"),
    [
        ([("car", 0.9)] + [("truck", 0.9)] * 9, "car"),
        ([("truck", 0.4), ("car", 0.3)] + [("car", 0.6)] * 8, "car"),
        ([("car", 0.26)] * 3 + [("bus", 0.9)] * 5, "bus"),
        ([("truck", 0.4), ("car", 0.3)], "truck"),
    ],
    ids=["sure", "doubtful", "weak", "glimpsed"],
)
def test_an_object_has_one_class_in_every_query(sightings, expected):
    queries = (query(name, [name]) for name in ("car", "truck", "bus", "vehicle"))
    analyser = Analyser(assigned(CAMERA, *queries), "test", 1)

    def script(t):
        return [thing(0.5, label=label, score=score) for label, score in sightings[int(t) :][:1]]

    events = play(analyser, script, 25, step_s=1)
    assert [(e.data.query, e.transition, e.data.label) for e in events] == [
        (name, transition, expected)
        for transition in ("appeared", "disappeared")
        for name in (expected, "vehicle")
    ]
