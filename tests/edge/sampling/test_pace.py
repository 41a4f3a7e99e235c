import numpy as np
import pytest

from gecko_edge.analysis.analyser import Observation
from gecko_edge.analysis.tracking import Tracker
from gecko_edge.sampling.pace import LONGEST_GAP_S, Pace
from tests.harness.builders import assigned, camera, detections, query, thing
from tests.harness.engines import Rig

IMAGE = np.zeros((8, 8, 3), np.uint8)


def gap_after(pace, places, spare_f1):
    tracker = Tracker(lambda: "track")
    for time_s, x in enumerate(places):
        seen = Observation(time_s, detections(thing(x)), IMAGE, (8, 8))
        pace.learn(tracker.tracks, seen, spare_f1)
        tracker.update(time_s, seen.found, IMAGE)
    return pace.gap_s


def test_the_gap_grows_while_tracks_foresee_the_boxes_and_closes_when_they_do_not():
    pace, steady = Pace(), np.linspace(0.1, 0.9, 40)
    assert gap_after(pace, steady, 0.05) == LONGEST_GAP_S
    assert gap_after(pace, [0.45, 0.55] * 20, 0.05) == 0
    assert gap_after(pace, steady, 0.05) == LONGEST_GAP_S
    assert gap_after(pace, steady[:1], 0) == 0


def test_spare_accuracy_saves_frames_within_the_querys_rate(detector, walk):
    def analysed_s(spare_f1):
        stream = assigned(camera("gate", walk), query("q", rate={"minFps": 1.5}), spare_f1=spare_f1)
        with Rig(detector, stream) as rig:
            rig.until("Ended", within_s=120)
        return rig.recorder.recordings[0].analysed_s

    sparing = analysed_s(0.4)
    assert len(sparing) < len(analysed_s(0))
    assert np.diff(sparing).max() == pytest.approx(0.7)  # the first frame after 1 / minFps
