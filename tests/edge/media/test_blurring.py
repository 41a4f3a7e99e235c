"""Real footage and real weights. Where the people are is known from PETS 2009's ground truth."""

import csv
from collections import defaultdict

import av
import numpy as np
import pytest

from gecko_core.api.camera import CameraSpec
from gecko_core.api.model import Weights
from gecko_core.protocol.calls import ModelRef
from gecko_core.protocol.sync import Assignment, Checkpoint
from gecko_core.vision.detectors.onnx_detector import open_detector
from gecko_core.vision.labels import COCO_CLASSES
from gecko_core.vision.model_formats import Stated
from gecko_edge.ingest.frames import Frame
from gecko_edge.media.blurring import MISSED_FRAMES, MISSED_S, OBJECT_CELLS, BlurMemory, blurred
from gecko_edge.runtime.pictures import LivePictures, Pictures
from tests.harness import builders, data, media
from tests.harness.engines import Rig, run_file
from tests.harness.processes import eventually
from tests.harness.watching import clearness, decoded

CLEAR, BLURRED = 0.6, 0.25
WINDOWS = 0.42, 0.05, 0.75, 0.13
"""A part of the campus with much detail, and no people."""
NO_PEOPLE = ("dummy", *COCO_CLASSES[1:])
CARS = builders.query("cars", ["vehicle"], minScore=0.3)


@pytest.fixture(scope="module")
def campus(tmp_path_factory):
    """A clip of two seconds, its pictures, and the people's boxes in each."""
    images, people = media.read("pets09-campus", 20), defaultdict(list)
    with data.clip("pets09-campus").with_suffix(".gt.csv").open() as file:
        for number, _, x, y, width, height in (map(float, row[:6]) for row in csv.reader(file)):
            people[int(number) - 1].append(
                np.array([x, y, x + width, y + height]) / ((768, 576) * 2)
            )
    return media.write(tmp_path_factory.mktemp("campus") / "a.mp4", images), images, people


def pictures_of(rig):
    """Each snapshot and preview, with the number of its frame."""
    found = [
        (round(10 * event.data.seconds), batch.snapshots[event.data.snapshot])
        for batch in rig.batches
        for event in batch.events
    ]
    assert found
    found += [(0, batch.preview) for batch in rig.batches if batch.preview]
    return [(number, decoded(jpeg)) for number, jpeg in dict.fromkeys(found)]


def clearness_in(rig, campus):
    """Of each person in each picture, and of the background in each."""
    _, images, people = campus
    pictures = pictures_of(rig)
    return (
        [clearness(each, images[n], box) for n, each in pictures for box in people[n]],
        [clearness(each, images[n], WINDOWS) for n, each in pictures],
    )


def test_people_are_blurred_although_the_query_looks_for_cars(detector, campus):
    whole = builders.query("cars", ["vehicle"], minScore=0.3, rate={"skipping": "AIMD"})  # no crops
    plain, blurring = (run_file(detector, campus[0], whole, blur=each) for each in ([], ["people"]))
    assert min(clearness_in(plain, campus)[0]) > CLEAR
    people, background = clearness_in(blurring, campus)
    assert max(people) < BLURRED and min(background) > CLEAR
    stories = ([(e.transition, e.data.box) for e in rig.events()] for rig in (plain, blurring))
    assert next(stories) == next(stories)


def test_the_views_for_search_are_blurred(detector, campus):
    def clearnesses(**camera):
        for batch in run_file(detector, campus[0], **camera).batches:
            for view in batch.views:
                left, top, right, bottom = view.sighting.region_in(768, 576)
                original = campus[1][round(10 * view.sighting.seconds)][top:bottom, left:right]
                yield clearness(decoded(view.jpeg), original, (0.3, 0.2, 0.7, 0.8))

    assert max(clearnesses(blur=["person"])) < BLURRED < np.median([*clearnesses()])


def test_with_a_model_that_knows_no_people_all_is_blurred(campus):
    rig = run_file(open_detector(data.model(), Stated(NO_PEOPLE)), campus[0], CARS, blur=["person"])
    people, background = clearness_in(rig, campus)
    assert max(people + background) < BLURRED


def test_beside_a_learned_model_that_knows_no_people_the_pods_own_finds_them(detector, campus):
    learned = ModelRef(name="cars", weights=Weights(uri="a", sha256="0" * 64), classes=NO_PEOPLE)

    def assign(url):
        camera = builders.camera("gate", url, blur=["person"])
        rig.engine.apply(Assignment(streams=[builders.assigned(camera, CARS, learned=learned)]))

    with Rig(
        detector, load_learned=lambda _: open_detector(data.model(), Stated(NO_PEOPLE))
    ) as rig:
        assign(campus[0].with_name("absent.mp4"))
        eventually(lambda: rig.report().learned)
        assign(campus[0])
        rig.until("Ended")
    assert {each.data.model for each in rig.events()} == {"cars"}
    people, background = clearness_in(rig, campus)
    assert max(people) < BLURRED and min(background) > CLEAR


def test_the_frames_that_a_takeover_replays_are_blurred(detector, campus):
    camera = builders.camera("gate", campus[0], blur=["person"])
    with Rig(detector, builders.assigned(camera, epoch=None)) as rig:
        rig.until("Ended")
        assert not rig.batches
        checkpoint = Checkpoint(epoch=1, time_s=-1, tracks=(), state={})
        rig.engine.apply(
            Assignment(streams=[builders.assigned(camera, epoch=2, checkpoint=checkpoint)])
        )
    _, images, people = campus
    snapshots = [
        (round(10 * event.time.timestamp()), decoded(batch.snapshots[event.data.snapshot]))
        for batch in rig.batches
        for event in batch.events
    ]
    assert max(clearness(e, images[n], box) for n, e in snapshots for box in people[n]) < BLURRED
    assert min(clearness(each, images[n], WINDOWS) for n, each in snapshots) > 0.4


def test_a_live_frame_that_the_model_has_not_seen_shows_nobody_clear(detector):
    empty, visit = media.room()
    before, now = (
        Frame(av.VideoFrame.from_ndarray(image, "bgr24"), time_s, 0, 0)
        for time_s, image in enumerate((empty[0], visit[-1]))
    )
    camera = CameraSpec(url="room", blur=["person"])
    pictures = Pictures(camera)
    answers = [
        detector.detect(pictures.for_model(each, detector.input_px), {"person"})
        for each in (before, now)
    ]
    pictures.note_blurred(before, answers[0], {"person"})
    person, floor = answers[1][0].boxes[0], (0, 0.8, 0.3, 1)
    shown = LivePictures().picture(camera, now, 640, before, pictures.to_blur(0))
    assert clearness(shown, visit[-1], person) < BLURRED
    assert clearness(shown, empty[0], floor) > CLEAR
    assert np.abs(shown.astype(int) - pictures.snapshot(before)).max() > 50  # yet it shows someone
    unseen = pictures.snapshot(now), LivePictures().picture(camera, now, 640, None, None)
    assert all(clearness(each, visit[-1], (0, 0, 1, 1)) < BLURRED for each in unseen)


def test_someone_who_is_missed_stays_blurred_for_a_while_also_beside_another():
    one, other = [0.4, 0.4, 0.5, 0.7], [0.44, 0.4, 0.54, 0.7]
    memory, steps = BlurMemory(), round(MISSED_S / 0.25)
    memory.areas(0, np.array([one, other]), 1)
    areas = [memory.areas(0.25 * n, np.array([other]), 1) for n in range(1, steps + 2)]
    assert [len(each) for each in areas] == [2] * steps + [1]
    assert areas[3][1][0] < areas[0][1][0] < one[0]
    nobody = np.empty((0, 4))
    counts = [len(memory.areas(10 * n, nobody, 1)) for n in range(1, MISSED_FRAMES + 2)]
    assert counts == [1] * MISSED_FRAMES + [0]


def test_only_a_few_colours_are_left_of_an_object():
    noise = np.random.default_rng(0).integers(0, 255, (300, 400, 3), np.uint8)
    result = blurred(noise, np.array([[0, 0, 0.5, 1], [0.1, 0.1, 0.2, 0.2], [1, 1, 1, 1]]))
    assert len(np.unique(result[:, :200].reshape(-1, 3), axis=0)) <= OBJECT_CELLS**2
    assert (result[:, 200:] == noise[:, 200:]).all()
