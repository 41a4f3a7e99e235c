"""Which of a retraining's models are kept, from scripted measurements of 100 objects a scene."""

import pytest

from gecko_core.api.base import Key
from gecko_core.protocol.calls import RetrainRequest
from gecko_core.vision.scores import Tally
from gecko_functions.retraining import checking, publishing
from gecko_functions.retraining.promotion import Measure
from gecko_functions.retraining.state import Child, RetrainingRun, SceneCheck
from gecko_functions.training.recipe import Recipe
from tests.harness import data, zoos

COSTS = {"large": 1.2, "small": 0.4, "group": 0.4}


def run_with(**matches):
    """By camera and then by model, how many of each frame's ten objects are found."""
    model, cameras = (
        zoos.reference("generic", data.model()),
        [Key("default", each) for each in matches],
    )
    run = RetrainingRun(
        id="1", recipe=Recipe(), classes=("person",), cameras=cameras, consumed=(), chosen=()
    )
    checks = {
        run.scene_of(camera): SceneCheck(
            camera=camera,
            incumbent="generic",
            incumbent_cost=1,
            measures={
                name: Measure(
                    frames=[Tally(count, 10, 10)] * 10, groups=[Tally(10 * count, 100, 100)]
                )
                for name, count in zip(["generic", *COSTS], matches[camera.name], strict=False)
            },
        )
        for camera in cameras
    }
    roles = list(next(iter(checks.values())).measures)[1:]
    children = [
        Child(model=model.model_copy(update={"name": each}), role=each.title(), cost=COSTS[each])
        for each in roles
    ]
    fields = {
        "checks": checks,
        "children": children,
        "scenes": dict.fromkeys(map(str.title, roles), tuple(checks)),
    }
    request = RetrainRequest(
        camera=cameras[0],
        scope="default",
        parent=model,
        generic=model,
        classes=run.classes,
        after_examples=0,
    )
    return request, run.model_copy(update=fields)


def concluded(**matches):
    result = publishing.conclude(*run_with(**matches))
    kept = [each.name for each in (result["record"], *result["others"]) if each]
    return kept, [each.after.model for each in result["outcome"].cameras]


def test_each_camera_gets_what_serves_it_best_and_none_what_harms_it():
    assert concluded(a=(7, 9, 9), b=(7, 9, 8), c=(9, 8, 8), d=(7, 7, 7)) == (
        ["large", "small"],
        ["small", "large", "generic", "small"],
    )


def test_nothing_is_kept_if_no_camera_gains():
    assert concluded(a=(8, 8, 7), b=(8, 7, 7)) == ([], ["generic"] * 2)


def test_a_group_is_trained_for_the_scenes_on_which_the_student_is_beaten():
    _, run = run_with(a=(7, 9, 9), b=(7, 9, 8), c=(9, 8, 8))
    assert checking.group_to_split(run, "generic") == tuple(list(run.checks)[1:])
    for matches in {"a": (7, 9, 9), "b": (7, 9, 9)}, {"a": (7, 9, 8), "b": (7, 9, 8)}:
        assert checking.group_to_split(run_with(**matches)[1], "generic") == ()


@pytest.mark.parametrize(("group", "chosen"), [(9, "group"), (8, "large")])
def test_a_groups_model_is_kept_only_where_it_wins(group, chosen):
    kept, selected = concluded(a=(7, 9, 9, 8), b=(7, 9, 8, group))
    assert ("group" in kept, selected) == (chosen == "group", ["small", chosen])
