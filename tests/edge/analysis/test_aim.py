import cv2
import numpy as np
import pytest

from gecko_edge.analysis.analyser import Analyser, Observation
from gecko_edge.analysis.masks import black_out
from tests.harness import data, media
from tests.harness.builders import assigned, camera, detections, query, thing
from tests.harness.engines import run_file
from tests.harness.scenes import CAMERA, MIDDLE, story

SIZE = 416, 312
CROSSES = query("q", rule={"type": "Crosses", "line": "middle"})


@pytest.fixture(scope="module")
def campus():
    return media.read("pets09-campus", 1, SIZE)[0]


@pytest.fixture(scope="module")
def mall():
    return media.read("mall", 1, SIZE)[0]


def panned(image, share):
    matrix = np.array([[1, 0, share * SIZE[0]], [0, 1, 0]])
    return cv2.warpAffine(image, matrix, SIZE, borderMode=cv2.BORDER_REFLECT)


def show(analyser, image, times_s, *things):
    return [
        event
        for time_s in times_s
        for event in analyser.observe(Observation(float(time_s), detections(*things), image, SIZE))
    ]


def watching(image, body=CAMERA):
    analyser = Analyser(assigned(body, CROSSES), "test", 1)
    show(analyser, image, [0])
    return analyser


def handed_over(analyser):
    saved = analyser.checkpoint(analyser.time_s)
    saved = type(saved).model_validate_json(saved.model_dump_json())
    return Analyser(assigned(CAMERA, CROSSES), "test", analyser.epoch + 1, saved)


def test_a_swaying_picture_makes_no_crossings(detector):
    line = MIDDLE | {"points": [[0.68, 1], [0.68, 0]]}
    assert run_file(detector, data.fault("sway"), CROSSES, lines=[line]).events() == []


@pytest.mark.parametrize("moves", [False, True], ids=["one pod", "a handover at each frame"])
def test_a_walker_crosses_once_while_the_camera_sways_behind_a_mask(moves, mall):
    masks = assigned(
        camera("gate", masks=[{"name": "m", "points": [[0, 0], [0.3, 0.2], [0.2, 1]]}])
    )
    analyser, events = watching(black_out(mall, masks.spec.masks)), []
    for step in range(1, 25):
        sway = 0.03 * (-1) ** step
        image = black_out(panned(mall, sway), masks.spec.masks)
        events += show(analyser, image, [step / 2], thing(0.44 + 0.005 * step + sway))
        analyser = handed_over(analyser) if moves else analyser
    assert story(events) == [("crossed", pytest.approx(8, abs=0.5))]


def test_a_bag_is_unattended_while_the_camera_sways(campus):
    rule = {"type": "Unattended", "seconds": 3}
    analyser = Analyser(assigned(CAMERA, query("q", ["bag"], rule=rule)), "test", 1)
    with_bag, events = campus.copy(), show(analyser, campus, [0])
    with_bag[160:178, 320:338] = 20
    for time_s in range(1, 14):
        sway = 0.02 * (-1) ** time_s
        owner = [thing(0.79 - 0.08 * (time_s - 1) + sway, 0.58)] if time_s < 8 else []
        events += show(analyser, panned(with_bag, sway), [time_s], *owner)
    assert [event.transition for event in events] == ["unattended"]


def test_a_turn_that_lasts_is_reported_once_and_is_no_crossing(campus):
    analyser = watching(campus)
    events = show(analyser, campus, [1, 2], thing(0.45))
    events += show(analyser, panned(campus, 0.1), [3], thing(0.55))
    assert not analyser.is_turned
    events += show(analyser, panned(campus, 0.1), range(4, 40), thing(0.55))
    assert story(events) == [("camera.turned", 13)]
    assert analyser.is_turned


def test_a_turn_to_another_scene_and_back_is_followed_across_handovers(campus, mall):
    analyser, events = watching(campus), []
    for time_s in range(5, 60, 5):
        events += show(analyser, mall if time_s < 30 else campus, [time_s])
        analyser = handed_over(analyser)
        assert analyser.is_turned == (15 <= time_s < 40)
    assert story(events) == [("camera.turned", 15), ("camera.returned", 40)]


def test_a_still_scene_is_analysed_in_time_to_report_a_turn(campus, mall):
    analyser = watching(campus)
    show(analyser, mall, [5])
    assert analyser.deadline_s == 15


def test_redrawing_the_shapes_accepts_the_new_view(campus, mall):
    analyser = watching(campus)
    show(analyser, mall, [1, 11])
    analyser.configure(assigned(CAMERA, CROSSES, query("another")))
    assert analyser.is_turned
    redrawn = camera("gate", lines=[MIDDLE | {"points": [[0.4, 0.9], [0.4, 0.5]]}])
    analyser.configure(assigned(redrawn, CROSSES))
    assert show(analyser, mall, [12, 30]) == []
    assert not analyser.is_turned


@pytest.mark.parametrize("change", ["dusk", "darkness", "noise", "a lorry", "a glance"])
def test_light_weather_and_passing_things_are_no_turn(change, campus, mall):
    random, analyser = np.random.default_rng(0), watching(campus)
    for time_s in range(2, 30, 2):
        image = {
            "dusk": lambda: (255 * (campus.mean(2, keepdims=True) / 255) ** 2.5).repeat(3, 2),
            "darkness": lambda: campus / 40,
            "noise": lambda: cv2.resize(random.uniform(0, 255, (78, 104, 3)), SIZE),
            "a lorry": lambda: np.hstack([mall[:, :280], campus[:, 280:]]),
            "a glance": lambda: mall if time_s < 10 else campus,  # noqa: B023
        }[change]()
        assert show(analyser, image.astype(np.uint8), [time_s]) == []


def test_a_turned_camera_is_in_its_streams_report(detector, campus, mall, tmp_path):
    path = media.write(tmp_path / "turn.mp4", [campus // 2] * 2 + [mall[::-1] // 2] * 12, fps=1)
    rig = run_file(detector, path, CROSSES, lines=[MIDDLE])
    assert [event.data.seconds for event in rig.events("camera.turned")] == [12]
    assert rig.outcome.turned
