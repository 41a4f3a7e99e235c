from dataclasses import replace
from datetime import datetime, timezone

import numpy as np
import pytest

from gecko_core.api.schedule import Schedule
from gecko_edge.analysis.analyser import Analyser
from tests.harness import data
from tests.harness.builders import assigned, camera, query, thing
from tests.harness.engines import run_file
from tests.harness.scenes import CAMERA, MIDDLE, analyser_for, observation, play, story


def there_and_back(t):
    """In the right half from 4 s to 8 s."""
    return [thing(0.11 + 0.1 * min(t, 12 - t))] if t < 12 else []


def test_a_model_that_lacks_the_class_does_not_say_that_there_are_too_few():
    analyser = analyser_for(rule={"type": "CountBelow", "count": 1})
    blind = [replace(observation(t, []), blind=True) for t in range(5)]
    assert not any(map(analyser.observe, blind))
    assert story(play(analyser, lambda _: [], 2, start_s=5)) == [("count.below", 6)]


def test_present_raises_an_appearance_and_its_end():
    appeared, gone = play(analyser_for(), there_and_back, 20)
    assert (appeared.transition, gone.transition) == ("appeared", "disappeared")
    assert appeared.data.track == gone.data.track
    assert gone.data.duration_seconds == 11.75
    assert appeared.data.box == pytest.approx((128, 450, 224, 630))


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ({"type": "Present", "zone": "right"}, [("appeared", 4), ("disappeared", 8.25)]),
        ({"type": "Enters", "zone": "right"}, [("entered", 4)]),
        ({"type": "Leaves", "zone": "right"}, [("left", 8.25)]),
        ({"type": "Dwells", "zone": "right", "seconds": 3}, [("dwelled", 7)]),
        ({"type": "Dwells", "zone": "right", "seconds": 5}, []),
        ({"type": "Crosses", "line": "middle"}, [("crossed", 4.25), ("crossed", 8.25)]),
        ({"type": "Crosses", "line": "middle", "direction": "LeftToRight"}, [("crossed", 4.25)]),
        ({"type": "Crosses", "line": "middle", "direction": "RightToLeft"}, [("crossed", 8.25)]),
        (
            {"type": "CountAbove", "zone": "right", "count": 0},
            [("count.above", 5), ("count.cleared", 9.25)],
        ),
        (
            {"type": "CountBelow", "zone": "right", "count": 1, "seconds": 2},
            [("count.below", 2), ("count.cleared", 6), ("count.below", 10.25)],
        ),
    ],
)
def test_each_rule_fires_when_it_should(rule, expected):
    events = play(analyser_for(rule=rule), there_and_back, 20)
    assert story(events) == expected
    assert len({event.id for event in events}) == len(events)


@pytest.mark.parametrize(
    "rule", [{"type": "Crosses", "line": "middle"}, {"type": "Leaves", "zone": "right"}]
)
def test_a_box_that_wobbles_on_an_edge_neither_crosses_nor_leaves(rule):
    assert play(analyser_for(rule=rule), lambda t: [thing(0.5 + 0.008 * np.sin(5 * t))], 30) == []


def test_passing_beyond_a_lines_end_is_no_crossing():
    analyser = analyser_for(rule={"type": "Crosses", "line": "middle"})
    assert play(analyser, lambda t: [thing(0.1 + 0.1 * t, y=0.4)], 8) == []


def test_every_car_enters_a_narrow_zone_and_crosses_a_line_at_the_pictures_edge(detector):
    rig = run_file(
        detector,
        data.fault("nine-cars"),
        query("zone", ["car"], rule={"type": "Enters", "zone": "band"}),
        query("line", ["car"], rule={"type": "Crosses", "line": "kerb"}),
        zones=[{"name": "band", "points": [[0, 0.6], [1, 0.6], [1, 0.7], [0, 0.7]]}],
        lines=[{"name": "kerb", "points": [[0, 0.97], [1, 0.97]]}],
    )
    assert (len(rig.events("entered")), len(rig.events("crossed"))) == (9, 9)


@pytest.mark.parametrize(("last_y", "crossings"), [(0.9, 1), (0.6, 0)])
def test_an_object_that_vanishes_crosses_an_edge_line_only_if_it_was_about_to(last_y, crossings):
    kerb = camera("gate", lines=[{"name": "kerb", "points": [[0, 0.98], [1, 0.98]]}])
    rule = {"type": "Crosses", "line": "kerb"}
    analyser = Analyser(assigned(kerb, query("q", rule=rule)), "test", 1)
    events = play(analyser, lambda t: [thing(0.5, last_y - 0.3 * (1 - t))] if t <= 1 else [], 1.3)
    assert len(events + analyser.close()) == crossings


def test_a_dwell_does_not_count_the_time_that_an_object_stood_outside():
    analyser = analyser_for(rule={"type": "Dwells", "zone": "right", "seconds": 3})
    play(analyser, lambda t: [thing(0.49)], 4)
    (event,) = play(analyser, lambda t: [thing(0.55)], 5, start_s=10)
    assert event.time.timestamp() == pytest.approx(13, abs=0.4)


def test_an_object_that_comes_back_as_a_new_track_raises_no_count():
    analyser = analyser_for(rule={"type": "CountAbove", "count": 1})
    assert play(analyser, lambda t: [thing(0.1 + 0.02 * t if t < 2 else 0.9)], 10) == []


def test_a_new_query_raises_nothing_for_what_happened_before_it():
    analyser = analyser_for()
    play(analyser, there_and_back, 6)
    analyser.configure(assigned(CAMERA, query("new", rule={"type": "Crosses", "line": "middle"})))
    assert analyser.observe(observation(6, there_and_back(6))) == []


def test_moving_a_line_past_someone_is_no_crossing():
    rule = {"type": "Crosses", "line": "middle"}
    analyser = analyser_for(rule=rule)
    assert len(play(analyser, there_and_back, 6)) == 1
    moved = camera("gate", lines=[MIDDLE | {"points": [[0.9, 0.9], [0.9, 0.5]]}])
    analyser.configure(assigned(moved, query("q", rule=rule)))
    assert play(analyser, lambda t: [thing(0.7)], 2, start_s=6) == []


def test_a_stream_of_passing_cars_never_dwells():
    def traffic(t):
        return [
            thing((t - start) / 4, label="car", width=0.2)
            for start in np.arange(0, 60, 1.5)
            if 0 <= t - start <= 4
        ]

    assert (
        play(analyser_for(objects=["car"], rule={"type": "Dwells", "seconds": 20}), traffic, 60)
        == []
    )
    assert (
        len(
            [
                e
                for e in play(analyser_for(objects=["car"]), traffic, 60)
                if e.transition == "appeared"
            ]
        )
        == 40
    )


def test_a_bag_is_unattended_only_once_its_owner_has_been_away_for_the_time():
    def script(t):
        owner = [thing(min(0.1 + 0.05 * t, 0.3) + 0.1 * max(0, t - 20))] if t < 26 else []
        return [*owner, thing(min(0.13 + 0.05 * t, 0.33), label="suitcase", height=0.08)]

    (event,) = play(
        analyser_for(objects=["luggage"], rule={"type": "Unattended", "seconds": 10}), script, 60
    )
    assert (event.transition, event.data.label, event.data.evidence) == (
        "unattended",
        "suitcase",
        "detection",
    )
    assert 31 < event.time.timestamp() < 33


@pytest.mark.parametrize(
    ("limit", "count"), [({"minScore": 0.6}, 1), ({"minSize": 0.15}, 1), ({}, 2)]
)
def test_score_and_size_filter_objects(limit, count):
    events = play(
        analyser_for(**limit), lambda t: [thing(0.2), thing(0.8, score=0.5, height=0.1)], 3
    )
    assert len(events) == count


def test_a_cooldown_spaces_alerts_and_every_end_has_its_start():
    events = play(
        analyser_for(cooldownSeconds=10),
        lambda t: [thing(0.1 + 0.2 * i) for i in range(4) if 2 * i <= t < 12],
        30,
    )
    assert [at for what, at in story(events) if what == "appeared"] == [0, 10]
    assert sum(e.transition == "disappeared" for e in events) == 2


def test_someone_already_there_alerts_when_the_schedule_opens():
    analyser = analyser_for(schedule={"windows": [{"start": "00:01", "end": "00:02"}]})
    assert story(play(analyser, lambda t: [thing(0.5)], 70)) == [("appeared", 60)]


def test_an_edit_keeps_what_a_query_has_announced():
    analyser = analyser_for()
    assert len(play(analyser, lambda t: [thing(0.5)], 2)) == 1
    analyser.configure(assigned(CAMERA, query("q", priority=50), query("new")))
    assert [e.data.query for e in play(analyser, lambda t: [thing(0.5)], 2, start_s=2)] == ["new"]


@pytest.mark.parametrize(
    ("utc", "expected"),
    [
        ("2026-10-24 20:59", False),  # Saturday, 21:59 in summer time
        ("2026-10-24 21:00", True),
        ("2026-10-25 05:59", True),  # the clocks have gone back: this night lasts nine hours
        ("2026-10-25 06:00", False),
        ("2026-10-25 22:30", False),  # Sunday
        ("2026-03-28 22:00", True),
        ("2026-03-29 04:59", True),  # the clocks have gone forward
        ("2026-03-29 05:00", False),
    ],
)
def test_schedules_follow_local_time_when_the_clocks_change(utc, expected):
    nights = Schedule(
        time_zone="Europe/London", windows=[{"days": ["Sat"], "start": "22:00", "end": "06:00"}]
    )
    assert (
        nights.is_open(datetime.fromisoformat(utc).replace(tzinfo=timezone.utc).timestamp())
        == expected
    )
