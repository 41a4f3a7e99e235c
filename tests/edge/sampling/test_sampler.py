import numpy as np
import pytest

from gecko_edge.sampling.aimd import Aimd, phi
from tests.harness import media
from tests.harness.builders import detections, query, thing
from tests.harness.engines import run_file


def test_phi_is_zero_for_no_change_and_one_for_an_appearance():
    one = detections(thing(0.5))
    assert phi(one, one) == pytest.approx(0, abs=1e-6)
    assert phi(detections(), detections()) == 0
    assert phi(detections(), one) == phi(one, detections()) == 1
    assert 0 < phi(one, detections(thing(0.51))) < phi(one, detections(thing(0.53))) < 1


def test_the_interval_grows_by_one_to_its_cap_and_halves_on_change():
    aimd, intervals = Aimd(), []
    for output in [detections()] * 9 + [detections(thing(x / 10)) for x in range(1, 6)]:
        aimd.update(output, cap=8)
        intervals.append(aimd.interval)
    assert intervals == [2, 3, 4, 5, 6, 7, 8, 8, 8, 8, 4, 2, 1, 1]


@pytest.fixture(scope="module")
def room():
    return [[image[::2, ::2] for image in part] for part in media.room()]


@pytest.fixture(scope="module")
def one_visit(room, tmp_path_factory):
    """Empty but for a person from 44.3 s to 47.3 s."""
    empty, visit = room
    images = empty[:1] * 443 + visit + empty[:1] * 127
    return media.write(
        tmp_path_factory.mktemp("visit") / "visit.mp4", media.with_noise(images), gop=20
    )


def test_an_idle_scene_is_hardly_decoded_and_a_visit_is_still_raised_on_time(detector, one_visit):
    rig = run_file(detector, one_visit)
    (appeared,) = rig.events("appeared")
    assert 44.3 <= appeared.data.seconds <= 44.8
    assert sum(time_s < 44 for time_s in rig.recorder.recordings[0].analysed_s) <= 7
    assert rig.counters().decoded < 600 / 3


def test_catching_up_alone_finds_when_a_visit_began(detector, one_visit, monkeypatch):
    monkeypatch.setattr("gecko_edge.sampling.sampler.SWELL", np.inf)
    (appeared,) = run_file(detector, one_visit).events("appeared")
    assert 44.3 <= appeared.data.seconds <= 44.8


def test_a_query_can_tighten_the_wake_at_the_cost_of_decoding(detector, one_visit):
    rig = run_file(detector, one_visit, query("q", rate={"wakeWithinSeconds": 0.2}))
    assert rig.counters().decoded > 500
    assert rig.events("appeared")[0].data.seconds <= 44.5


def test_the_papers_controller_alone_misses_the_visit(detector, one_visit):
    assert (
        run_file(detector, one_visit, query("q", rate={"skipping": "AIMD", "maxFps": 1})).events()
        == []
    )


def test_a_person_who_enters_and_freezes_while_idle_still_dwells_on_time(detector, room, tmp_path):
    empty, visit = room
    path = media.write(tmp_path / "freeze.mp4", empty[:1] * 305 + visit[:1] * 150, gop=20)
    (event,) = run_file(detector, path, query("q", rule={"type": "Dwells", "seconds": 7})).events()
    assert event.data.seconds == pytest.approx(37.5, abs=0.45)


def test_rate_bounds_hold(detector, walk, room, tmp_path):
    slow = run_file(detector, walk, query("q", rate={"maxFps": 1})).recorder.recordings[0]
    assert list(slow.analysed_s) == pytest.approx([0, 1, 2, 3, 3.9])
    still = media.write(tmp_path / "still.mp4", room[0][:1] * 100, gop=50)
    steady = run_file(detector, still, query("q", rate={"minFps": 2})).recorder.recordings[0]
    assert np.diff(steady.analysed_s).max() <= 0.501


def test_a_mask_hides_objects_motion_and_pixels(detector, walk):
    import cv2

    everything = run_file(
        detector, walk, masks=[{"name": "all", "points": [[0, 0], [1, 0], [1, 1], [0, 1]]}]
    )
    assert everything.events() == []
    assert everything.counters().analysed <= 2
    rig = run_file(
        detector, walk, masks=[{"name": "right", "points": [[0.5, 0], [1, 0], [1, 1], [0.5, 1]]}]
    )
    assert rig.events()
    assert all(e.data.box[0] < 256 for e in rig.events())
    jpeg = next(each for batch in rig.batches for each in batch.snapshots.values())
    assert cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE)[:, 272:].max() < 8
