import pytest

from gecko_edge.analysis.analyser import Analyser
from tests.harness.builders import assigned, camera, query, thing
from tests.harness.scenes import play

# The picture is 20 m wide.
GROUND = [{"point": [x, y], "metres": [20 * x, 10 * y]} for x in (0, 1) for y in (0, 1)]


def events_of(script, seconds, ground=GROUND, **spec):
    analyser = Analyser(assigned(camera("gate", ground=ground), query("q", **spec)), "test", 1)
    return play(analyser, script, seconds)


def test_every_event_about_a_track_states_its_speed_even_at_the_pictures_edge():
    def walker(t):
        box, score, label = thing(0.1 + 0.1 * t)
        return [((*box[:2], min(box[2], 1), box[3]), score, label)] if box[0] < 0.99 else []

    events = events_of(walker, 16)
    assert [(each.transition, each.data.speed_kmh) for each in events] == [
        ("appeared", 7.2),
        ("disappeared", 7.2),
    ]
    assert {each.data.speed_kmh for each in events_of(walker, 16, ground=[])} == {None}


def test_only_an_object_over_the_limit_alerts_and_only_once():
    def two(t):
        return [thing(0.1 + 0.05 * t, y=0.4), thing(0.1 + 0.15 * t, y=0.8)]

    (event,) = events_of(two, 5, rule={"type": "SpeedAbove", "kmh": 5})
    assert (event.transition, event.data.speed_kmh) == ("speed.above", pytest.approx(10.8))
