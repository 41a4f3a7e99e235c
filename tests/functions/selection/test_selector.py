import numpy as np
import pytest

from gecko_core.api.base import Key
from gecko_core.protocol.calls import SelectRequest
from gecko_core.storage.zoo import layout
from gecko_core.storage.zoo.records import Boxes, Scene
from gecko_core.vision.detections import Detections
from gecko_functions.scenes import Evidence
from gecko_functions.selection.choice import Offer, choose
from tests.harness import zoos

CLIPS = "mall", "towncentre", "concourse"


def ask(functions, clip, candidates=("generic", *CLIPS), running=(), target=None):
    (features,) = zoos.features(clip, 1, start=100)
    request = SelectRequest(
        id="1",
        binding=Key("default", "a"),
        scope="default",
        features=features,
        candidates=candidates,
        generic="generic",
        running=running,
        target_accuracy=target,
    )
    selection = functions.answer(request)
    return selection.model, selection.basis


def add_experts(zoo, clips):
    for clip in clips:
        zoos.add_expert(
            zoo, clip, {"generic": 0.7} | {name: 0.9 if name == clip else 0.5 for name in CLIPS}
        )


def test_the_nearest_scene_decides_and_an_unknown_one_gets_no_other_cameras_own_model(
    zoo, functions_for
):
    functions = functions_for(zoo)
    assert ask(functions, "mall") == ("generic", "Generic")
    add_experts(zoo, CLIPS[:2])
    assert ask(functions, "mall") == ("mall", "NearestScene")
    assert ask(functions, "mall", ("generic", "towncentre")) == ("generic", "NearestScene")
    assert ask(functions, "night-yard") == ("generic", "Generic")


@pytest.mark.parametrize(("f1", "chosen"), [(0.895, "towncentre"), (0.85, "mall")])
def test_a_running_model_wins_a_near_tie(zoo, functions_for, f1, chosen):
    zoos.add_expert(zoo, "mall", {"mall": 0.9, "towncentre": f1})
    zoos.add_expert(zoo, "towncentre", {})
    assert ask(functions_for(zoo), "mall", running=("towncentre",))[0] == chosen


@pytest.mark.parametrize(("frames", "chosen"), [(3, "mall"), (12, "towncentre")])
def test_a_tie_on_few_objects_goes_to_the_scenes_own_model(zoo, functions_for, frames, chosen):
    zoos.add_expert(zoo, "mall", {"mall": 1.0, "towncentre": 1.0})
    zoos.add_expert(zoo, "towncentre", {})
    one = Detections(np.array([[0.1, 0.1, 0.2, 0.4]]), np.ones(1), np.array(["person"]))
    frame = zoos.example(np.zeros((8, 8, 3), np.uint8), 0)
    held_out = (frame.model_copy(update={"golden": Boxes.of(one)}),) * frames
    scene = zoo.read(place := layout.scene("default", "mall"), Scene)
    zoo.write(place, scene.model_copy(update={"held_out": held_out}))
    assert ask(functions_for(zoo), "mall", running=("towncentre",))[0] == chosen


@pytest.mark.parametrize(
    ("f1", "target", "chosen"),
    [
        ({"mall": 0.9, "small": 0.895, "tiny": 0.8}, None, "small"),
        ({"mall": 0.9, "small": 0.88, "tiny": 0.8}, None, "mall"),
        ({"mall": 0.9, "small": 0.88, "tiny": 0.8}, 0.8, "tiny"),
        ({"mall": 0.9, "small": 0.895, "tiny": 0.8}, 0.95, "small"),
        ({"mall": 0.6, "small": 0.695, "tiny": 0.6}, None, "generic"),
    ],
)
def test_the_cheapest_model_that_is_accurate_enough_is_selected(
    zoo, functions_for, f1, target, chosen
):
    record = zoos.add_expert(zoo, "mall", f1 | {"generic": 0.7}, cost=1.2)
    for name, cost in ("small", 0.5), ("tiny", 0.2):
        fields = {"name": name, "learned": zoos.learned(cost=cost)}
        zoo.write(layout.model(name), record.model_copy(update=fields))
    assert ask(functions_for(zoo), "mall", ("generic", *f1), target=target)[0] == chosen


@pytest.mark.parametrize(
    ("f1", "expected"), [(0.9, ("mall", "Shared")), (0.6, ("generic", "Generic"))]
)
def test_a_new_camera_gets_the_shared_model_if_that_gains_elsewhere(
    zoo, functions_for, f1, expected
):
    zoos.add_expert(zoo, "mall", {"generic": 0.7, "mall": f1}, role="General")
    assert ask(functions_for(zoo), "night-yard") == expected
    assert ask(functions_for(zoo), "mall") == ("generic", "NearestScene")


@pytest.mark.parametrize(
    ("objects", "large_f1", "expected"),
    [(50, 0.9, "small"), (5, 0.9, "generic"), (5, 0.95, "large")],
)
def test_a_tie_with_the_generic_model_needs_enough_objects(objects, large_f1, expected):
    offers = {"generic": Offer(0.9, 1), "small": Offer(0.9, 0.3), "large": Offer(large_f1, 1.2)}
    assert choose(offers, "generic", Evidence(objects)) == expected


@pytest.mark.parametrize(
    ("large_f1", "target", "expected"),
    [(0.88, None, "small"), (0.9, None, "large"), (0.88, 0.87, "large"), (0.88, 0.99, "large")],
)
def test_a_dearer_model_must_gain_in_step_with_its_cost_unless_accuracy_is_asked_for(
    large_f1, target, expected
):
    offers = {"generic": Offer(0.8, 1), "small": Offer(0.85, 0.5), "large": Offer(large_f1, 1.2)}
    assert choose(offers, "generic", Evidence(200), target) == expected


@pytest.mark.parametrize(
    ("large", "target", "expected"),
    [
        (Offer(0.91, 1.25, 480), None, "small"),
        (Offer(0.93, 1.25, 480), None, "large"),
        (Offer(0.89, 1.01, 416), None, "large"),
        (Offer(0.91, 1.25, 480), 0.9, "large"),
        (Offer(0.91, 1.35), None, "large"),
    ],
)
def test_a_new_model_that_costs_more_than_the_generic_one_needs_a_wider_lead(
    large, target, expected
):
    offers = {"generic": Offer(0.8, 1), "small": Offer(0.85, 0.5, 480), "large": large}
    assert choose(offers, "generic", Evidence(200), target) == expected


def test_no_saving_buys_a_model_that_is_worse_than_the_generic_one():
    offers = {"generic": Offer(0.8, 1), "tiny": Offer(0.79, 0.1)}
    assert choose(offers, "generic", Evidence(200)) == "generic"


@pytest.mark.parametrize(
    ("side", "target", "chosen"),
    [(0.2, None, "tiny"), (0.12, None, "small"), (0.02, None, "mall"), (0.02, 0.8, "tiny")],
)
def test_with_no_target_an_input_that_makes_the_scenes_objects_small_is_passed_over(
    zoo, functions_for, side, target, chosen
):
    """The frames are twice as wide as high, so each box is a square of `side` times their width."""
    sizes = {"mall": 480, "small": 384, "tiny": 256}
    record = zoos.add_expert(zoo, "mall", dict.fromkeys(sizes, 0.9) | {"generic": 0.7})
    for name, px in sizes.items():
        fields = {"name": name, "input_px": px, "learned": zoos.learned(cost=px / 1000)}
        zoo.write(layout.model(name), record.model_copy(update=fields))
    golden = Boxes(rows=(((0, 0, side, 2 * side), 1, "person"),))
    frame = zoos.example(np.zeros((8, 16, 3), np.uint8), 0).model_copy(update={"golden": golden})
    scene = zoo.read(place := layout.scene("default", "mall"), Scene)
    zoo.write(place, scene.model_copy(update={"held_out": (frame,) * 12}))
    assert ask(functions_for(zoo), "mall", ("generic", *sizes), target=target)[0] == chosen


@pytest.mark.parametrize(
    ("full_f1", "reduced_f1", "chosen"),
    [(0.85, 0.9, "full"), (0.79, 0.82, "reduced"), (0.79, 0.79, "generic")],
)
def test_an_input_that_makes_objects_small_serves_where_no_larger_one_beats_the_generic_model(
    full_f1, reduced_f1, chosen
):
    offers = {
        "generic": Offer(0.8, 1),
        "full": Offer(full_f1, 0.55, 480),
        "reduced": Offer(reduced_f1, 0.35, 384),
    }
    assert choose(offers, "generic", Evidence(200, object_size=0.05)) == chosen
