import numpy as np
import pytest
import torch

from gecko_core.api.base import Key
from gecko_core.protocol.calls import SelectRequest
from gecko_core.storage.zoo import layout
from gecko_core.storage.zoo.records import Boxes, Scene
from gecko_core.vision.detections import Detections
from gecko_functions.selection import scoring
from gecko_functions.selection.predictor import Predictor
from tests.harness import data, zoos

CLIPS = "mall", "towncentre", "concourse"


def ask(functions, clip, candidates=("generic", *CLIPS), running=()):
    (features,) = zoos.features(clip, 1, start=100)
    request = SelectRequest(
        id="1",
        binding=Key("default", "a"),
        scope="default",
        features=features,
        candidates=candidates,
        generic="generic",
        running=running,
    )
    selection = functions.answer(request)
    return selection.model, selection.basis


def add_experts(zoo, clips):
    for clip in clips:
        zoos.add_expert(
            zoo, clip, {"generic": 0.7} | {name: 0.9 if name == clip else 0.5 for name in CLIPS}
        )


def test_with_little_data_the_nearest_scene_decides_and_then_the_generic_model(zoo, functions_for):
    functions = functions_for(zoo)
    assert ask(functions, "mall") == ("generic", "Generic")
    add_experts(zoo, CLIPS[:2])
    assert ask(functions, "mall") == ("mall", "NearestScene")
    assert ask(functions, "mall", ("generic", "towncentre")) == ("generic", "NearestScene")
    assert ask(functions, "night-yard") == ("generic", "Generic")


@pytest.mark.parametrize(("f1", "chosen"), [(0.895, "towncentre"), (0.85, "mall")])
def test_a_running_model_wins_a_near_tie(zoo, functions_for, f1, chosen):
    zoos.add_expert(zoo, "mall", {"mall": 0.9, "towncentre": f1})
    assert ask(functions_for(zoo), "mall", running=("towncentre",))[0] == chosen


@pytest.mark.parametrize(("frames", "chosen"), [(3, "mall"), (12, "towncentre")])
def test_a_tie_on_few_objects_goes_to_the_scenes_own_model(zoo, functions_for, frames, chosen):
    zoos.add_expert(zoo, "mall", {"mall": 1.0, "towncentre": 1.0})
    one = Detections(np.array([[0.1, 0.1, 0.2, 0.4]]), np.ones(1), np.array(["person"]))
    frame = zoos.example(np.zeros((8, 8, 3), np.uint8), 0)
    held_out = (frame.model_copy(update={"golden": Boxes.of(one)}),) * frames
    scene = zoo.read(place := layout.scene("default", "mall"), Scene)
    zoo.write(place, scene.model_copy(update={"held_out": held_out}))
    assert ask(functions_for(zoo), "mall", running=("towncentre",))[0] == chosen


def test_the_predictor_takes_over_and_a_damaged_one_gives_way(zoo, functions_for):
    functions = functions_for(zoo)
    add_experts(zoo, CLIPS)
    assert scoring.catch_up(
        functions._models, "default", zoos.reference("generic", data.model()), float("inf")
    )
    assert [ask(functions, clip) for clip in CLIPS] == [(clip, "Predictor") for clip in CLIPS]
    zoo.store.put(layout.predictor("default"), b"junk")
    assert ask(functions_for(zoo), "mall") == ("mall", "NearestScene")


def test_a_new_model_adds_an_output_and_leaves_the_others_weights_alone():
    features = [zoos.features(clip, 1)[0] for clip in CLIPS[:2]]
    predictor = Predictor.like(features[0])
    predictor.learn(features[:1], {"old": [0.8]})
    predictor = Predictor.from_bytes(predictor.to_bytes())
    before = predictor.outputs[0].clone()
    predictor.learn(features, {"new": [0.3, 0.9], "old": [0.8, 0.4]})
    assert torch.equal(predictor.outputs[0], before)
    assert predictor.predict(features[1]) == pytest.approx({"old": 0.4, "new": 0.9}, abs=0.05)
    assert [(each.in_features, each.out_features) for each in predictor.projections] == [
        (5, 256),
        (768, 256),
        (5400, 256),
    ]
    assert [each.out_features for each in predictor.layers] == [256] * 6
