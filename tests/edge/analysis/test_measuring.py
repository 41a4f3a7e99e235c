import pytest

from gecko_edge.analysis.analyser import Analyser
from tests.harness.builders import assigned, camera, query, thing
from tests.harness.scenes import RIGHT_HALF, analyser_for, play


def walkers(t):
    return [
        thing(0.1 + 0.1 * (t - start), y=0.6 + start / 20) for start in (0, 2) if 0 <= t - start < 7
    ]


def watched_s(measured):
    return sum(each.end_s - each.start_s for each in measured.spans)


def test_a_cooldown_holds_back_alerts_and_no_count():
    analyser = analyser_for(rule={"type": "Crosses", "line": "middle"}, cooldownSeconds=60)
    assert len(play(analyser, walkers, 15)) == 1
    (measured,) = analyser.measurements()
    assert [each.direction for each in measured.transits] == ["LeftToRight"] * 2
    assert analyser.measurements() == []


def test_a_query_with_no_events_still_measures_stays_and_occupancy():
    analyser = analyser_for(events=False, measure={"zones": ["right"]})
    assert play(analyser, walkers, 15) + analyser.go_offline(15, "Stalled") + analyser.close() == []
    (measured,) = analyser.measurements()
    assert [each.direction for each in measured.transits] == ["In", "In", "Out", "Out"]
    assert [each.stay_s for each in measured.transits[2:]] == pytest.approx([2.75, 2.75], abs=0.1)
    (span,) = measured.spans
    assert span.peak == 2 and 5.5 <= span.occupant_s <= 7.5
    assert len(measured.trace.paths) == 2 and sum(measured.trace.heat.values()) == pytest.approx(
        13.75
    )


def test_places_that_one_step_passes_make_movements_in_the_order_of_the_path():
    lines = [{"name": n, "points": [[x, 1], [x, 0]]} for n, x in (("far", 0.47), ("near", 0.43))]
    body = query("q", measure={"zones": ["right"], "lines": ["far", "near"]})
    analyser = Analyser(assigned(camera("gate", lines=lines, zones=[RIGHT_HALF]), body), "test", 1)
    play(analyser, lambda t: [thing(0.1 + 0.15 * t, width=0.2)], 5, step_s=1)
    assert {each.place: [t.origin for t in each.transits] for each in analyser.measurements()} == {
        "near": [None],
        "far": ["near"],
        "right": ["far"],
    }


def test_breaks_long_silences_and_a_closed_schedule_are_not_watched():
    analyser = analyser_for(schedule={"windows": [{"start": "00:00", "end": "00:02"}]})
    play(analyser, lambda t: [], 11, step_s=1)
    analyser.interrupt()
    play(analyser, lambda t: [], 11, start_s=12, step_s=1)
    play(analyser, lambda t: [], 100, start_s=50, step_s=1)
    (measured,) = analyser.measurements()
    assert [(each.start_s, each.end_s) for each in measured.spans] == [
        (0, 10),
        (12, 22),
        (50, 60),
        (60, 119),
    ]


def test_an_edit_of_the_query_loses_no_measurement():
    analyser = analyser_for()
    play(analyser, walkers, 5)
    analyser.configure(assigned(camera("gate"), query("q", minScore=0.5)))
    play(analyser, lambda t: walkers(t + 5), 5, start_s=5)
    parts = analyser.measurements()
    assert sum(map(watched_s, parts)) == 9.75
    assert [transit.direction for each in parts for transit in each.transits].count("In") == 2
