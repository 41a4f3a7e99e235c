import math

import cv2
import numpy as np
import pytest

from gecko_core.api.base import Key
from gecko_core.api.learning import Drift, Learning, Mining
from gecko_core.protocol.sync import AssignedLearning
from gecko_core.storage.zoo import Zoo, layout
from gecko_core.storage.zoo.records import Example
from gecko_core.vision.extraction import Extractor
from gecko_core.vision.features import LENGTHS, Features
from gecko_edge.learning.client import LearningClient
from gecko_edge.learning.drift import DriftMonitor
from gecko_edge.learning.mining import Miner, is_hard
from tests.harness import builders, media, zoos
from tests.harness.builders import detections, thing
from tests.harness.engines import Rig
from tests.harness.processes import eventually

GREEDY = Mining(examples_per_hour=108_000, audits_per_hour=0)


@pytest.mark.parametrize(
    ("scores", "hard"),
    [
        ([], False),
        ([0.29], False),
        ([0.3, *[0.9] * 20], True),
        ([0.49], True),
        ([0.5, 0.9, 0.9, 0.9, 0.9], True),
        ([0.69, 0.9, 0.9, 0.9, 0.9, 0.7], False),
        ([0.6, 0.9, 0.9, 0.9, 0.9, 0.1, 0.1], True),
    ],
)
def test_algorithm_1(scores, hard):
    assert is_hard(np.array(scores), Mining()) == hard


def picture(x=None):
    image = np.full((96, 160), 100, np.uint8)
    if x is not None:
        image[5:15, x : x + 8] = 255
    return image


def test_a_parked_car_is_mined_a_few_times_and_an_unchanged_picture_once():
    parked = thing(0.5, label="car", score=0.4)
    still, busy = Miner(""), Miner("")
    assert [still.mine(n, picture(), detections(parked), GREEDY) for n in range(5)] == [
        "Hard",
        None,
        None,
        None,
        None,
    ]
    passing = [
        detections(parked, thing((10 * n + 4) / 160, 0.16, width=0.06, height=0.12))
        for n in range(12)
    ]
    assert (
        sum(bool(busy.mine(n, picture(10 * n), each, GREEDY)) for n, each in enumerate(passing))
        == 3
    )


def test_motion_with_no_detection_is_mined():
    miner = Miner("")
    assert [
        miner.mine(n, picture(x), detections(), GREEDY) for n, x in enumerate([None, None, 30])
    ] == [None, None, "Motion"]


def test_an_hour_stays_within_the_upload_budget():
    miner, settings, random = Miner(""), Mining(), np.random.default_rng(0)
    mined = audited = 0
    for time_s in range(3600):
        audited += miner.is_audited(time_s, settings)
        if miner.has_budget(time_s, settings):
            image, found = (
                random.integers(0, 255, (96, 160), np.uint8),
                detections(thing(random.random(), score=0.4)),
            )
            mined += bool(miner.mine(time_s, image, found, settings))
    assert 55 <= mined <= 60 and 4 <= audited <= 8


def test_features_have_the_papers_lengths_and_a_finite_distance_for_any_frame():
    black = Extractor().extract(np.zeros((2, 2, 3), np.uint8), (2, 2), detections())
    (mall,) = zoos.features("mall", 1)
    assert {name: len(black[name]) for name in black.roots} == LENGTHS
    assert mall.distance(mall) == 0 < mall.distance(black) == black.distance(mall) <= math.sqrt(2)


def test_the_distance_is_equation_1():
    first, second = (
        Features.of(dict.fromkeys(LENGTHS, np.array(each))) for each in ([1, 3, -5], [2, 0, 2])
    )
    assert first.distance(second) == pytest.approx(
        math.dist((0.5, 0.75**0.5, 0), (0.5**0.5, 0, 0.5**0.5)), abs=1e-3
    )


def test_a_sudden_change_brings_forward_the_first_check_of_a_row_and_no_other():
    watch, (here,), (there,) = (
        DriftMonitor(),
        zoos.features("mall", 1),
        zoos.features("concourse", 1),
    )
    crowd, elsewhere = media.read("mall", 2), media.read("concourse", 1)

    def due_s_after(images):
        for image in images:
            watch.check_for_cut(image)
        return watch.due_s(Drift(), "same")

    watch.check(0, here, Drift(), "same")
    assert (due_s_after(crowd), due_s_after(elsewhere)) == (30, 2)
    watch.check(10, there, Drift(), "same")
    assert due_s_after(crowd) == 40


def test_only_several_large_distances_in_a_row_ask_again():
    watch, (here,), (there,) = (
        DriftMonitor(),
        zoos.features("mall", 1),
        zoos.features("concourse", 1),
    )
    frames = [here, there, there, here, there, there, there, there, there, there]
    assert [n for n, each in enumerate(frames) if watch.check(30 * n, each, Drift(), "same")] == [
        0,
        6,
    ]
    assert (watch.ask.cause, watch.due_s(Drift(), "same"), watch.due_s(Drift(), "more")) == (
        "Drift",
        300,
        -math.inf,
    )


def learn_live(detector, cameras, clip, tmp_path, **camera):
    settings = Learning(mining=GREEDY, drift=Drift(period_seconds=0.5))
    stream = builders.assigned(
        builders.camera("gate", cameras.play(clip), **camera),
        builders.query("people", rate={"minFps": 5}),
        learning=AssignedLearning(settings=settings, model="test", mines=True, choices="several"),
    )
    return Rig(detector, stream, learning_client=LearningClient(str(tmp_path / "zoo"), tmp_path))


def examples(tmp_path):
    found = Zoo.under(tmp_path).read_all(
        layout.pending(layout.TrainingKey(Key("default", "gate"), "test")), Example
    )
    return [cv2.imdecode(np.frombuffer(each.jpeg, np.uint8), cv2.IMREAD_COLOR) for each in found]


def test_masked_areas_never_leave_the_pod(detector, cameras, walk, tmp_path):
    masks = [{"name": "left", "points": [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]}]
    with learn_live(detector, cameras, walk, tmp_path, masks=masks) as rig:
        images = eventually(lambda: examples(tmp_path))
        features = eventually(lambda: rig.report().learning.ask).features
    cameras.stop_all()
    assert all(image[:, :240].max() < 8 < image[:, 270:].mean() for image in images)
    assert np.square(features["hoc"].reshape(3, 256)[:, :17]).sum() > 0.35


def test_row_13_damaged_and_grey_frames_are_not_mined_and_ask_for_no_selection(
    detector, cameras, tmp_path
):
    """A sound second; one that is flat grey; and two of another scene whose packets are damaged."""
    frames = [
        *media.read("towncentre", 10, (416, 234)),
        *[np.full((234, 416, 3), 128, np.uint8)] * 20,
        *media.read("concourse", 20, (416, 234)),
    ]

    def damage(index, packet):
        if index < 30:
            return packet
        content, kept = bytes(packet), max(packet.size // 3, 8)
        packet.update(content[:kept] + bytes(packet.size - kept - 1) + b"\x80")
        return packet

    clip = media.remux(
        media.write(tmp_path / "sound.mp4", frames), tmp_path / "damaged.mp4", damage
    )
    with learn_live(detector, cameras, clip, tmp_path) as rig:
        first = eventually(lambda: rig.report().learning.ask)
        received = rig.counters().received
        eventually(lambda: rig.counters().received > received + 60 and examples(tmp_path))
        assert rig.counters().damaged and rig.report().learning.ask.id == first.id
    cameras.stop_all()
    assert all(np.abs(image - frames[0].astype(int)).mean() < 20 for image in examples(tmp_path))


def test_a_zoo_that_is_away_stops_no_event_and_gets_its_examples_later(
    detector, cameras, walk, tmp_path
):
    (tmp_path / "zoo").write_text("in the way")
    with learn_live(detector, cameras, walk, tmp_path) as rig:
        assert (
            eventually(lambda: (report := rig.report().learning) and report.fault).reason
            == "ZooUnavailable"
        )
        analysed = rig.counters().analysed
        eventually(lambda: rig.counters().analysed > analysed + 5 and rig.events("appeared"))
        cameras.stop_all()
        (tmp_path / "zoo").unlink()
        eventually(lambda: examples(tmp_path) and not rig.report().learning.fault)
