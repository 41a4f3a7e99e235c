"""Classes belong to models, so one camera may need two."""

from dataclasses import replace

import pytest

from tests.harness import builders
from tests.harness.worlds import World, key


@pytest.fixture
def world():
    world = World(a="orin")
    world.apply(builders.model("safety", classes=["head", "helmet"]), builders.camera("gate"))
    return world


def served(world):
    return {
        (binding.spec.slot, pod.model, query.name, query.labels)
        for name, pod in world.state.pods.items()
        for stream in world.pods[name].assignment.streams
        for query in stream.queries
        for binding in world.state.bindings.values()
        if binding.metadata.uid == stream.binding_uid
    }


@pytest.mark.parametrize("objects", [["helmet", "people", "car"], ["car", "person", "helmets"]])
def test_a_query_for_the_classes_of_two_models_runs_on_both_and_then_holds_still(world, objects):
    world.apply(builders.query("site", objects))
    world.run(90)
    assert served(world) == {
        (0, "generic", "site", ("car", "person")),
        (1, "safety", "site", ("helmet",)),
    }
    status = world.state.queries[key("site")].status
    assert (status.ready.reason, status.cameras, status.streaming) == ("Streaming", 1, 1)
    assert world.state.cameras[key("gate")].status.queries == 1
    assert world.run(60) == 0


def test_a_query_keeps_its_stream_when_it_gains_another_models_class(world):
    world.apply(builders.query("site", ["helmet"]))
    world.run(30)
    epoch = world.binding("gate").epoch
    world.apply(builders.query("site", ["person", "helmet"]))
    world.run(30)
    assert {each[:2] for each in served(world)} == {(0, "safety"), (1, "generic")}
    assert world.binding("gate").epoch == epoch


def test_a_count_cannot_be_shared_out_among_models(world):
    rule = {"type": "CountAbove", "count": 3}
    world.apply(builders.query("site", ["helmet", "person"], rule=rule))
    world.run(2)
    assert world.ready("site").reason == "NoModel"


def test_a_change_of_format_replaces_the_pod(world):
    world.apply(builders.query("site", ["helmet"]))
    world.run(30)
    before = world.binding("gate").owner.pod
    world.apply(builders.model("safety", classes=["head", "helmet"], format={"pixels": "ImageNet"}))
    world.run(60)
    assert world.binding("gate").owner.pod != before


def test_a_pods_warning_is_in_its_models_status(world):
    world.apply(builders.query("site", ["helmet"]))
    world.run(30)
    ((name, beat),) = world.state.heartbeats.items()
    report = beat.report.model_copy(update={"model_warning": "it scores 0"})
    world.state.heartbeats[name] = replace(beat, report=report)
    world.state.reconcile(world.now_s)
    ready = world.state.models["safety"].status.ready
    assert (ready.reason, ready.message) == ("FindsNothing", "it scores 0")
