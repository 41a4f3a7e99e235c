from tests.harness import data
from tests.harness.builders import query
from tests.harness.engines import run_file


def require_events_among_tracks(rig):
    frames = rig.recorder.recordings[0].rows_by_frame()
    recorded = {(row.track, row.label) for _, rows in frames for row in rows}
    assert {(event.data.track, event.data.label) for event in rig.events()} <= recorded


def test_railings_cross_no_line_and_every_events_track_is_recorded(detector):
    rule = {"type": "Crosses", "line": "l"}
    rig = run_file(
        detector,
        data.clip("tfl-hydepark"),
        query("line", ["vehicle"], rule=rule, rate={"maxFps": 10}),
        lines=[{"name": "l", "points": [[0.3, 0.75], [1, 0.75]]}],
    )
    assert {event.data.direction for event in rig.events()} == {"LeftToRight"}
    require_events_among_tracks(rig)


def test_each_vehicle_alerts_once_and_is_recorded_with_that_class_however_weak(detector):
    queries = (query(name, [name], minScore=0.15) for name in ("car", "truck", "bus"))
    rig = run_file(detector, data.clip("tfl-blackfriars-pm"), *queries)
    tracks = [event.data.track for event in rig.events("appeared")]
    assert len(tracks) == len(set(tracks)) >= 15
    require_events_among_tracks(rig)
