"""The planner's part in learning, against simulated pods and scripted functions."""

import itertools
import threading

import pytest

from gecko_core.drivers.function_caller import FunctionCaller
from gecko_core.planner import Memory
from gecko_core.protocol.calls import (
    AuditRequest,
    CatalogRequest,
    ModelRef,
    RetrainRequest,
)
from gecko_core.storage.weights import GENERIC_WEIGHTS
from gecko_core.vision.labels import COCO_CLASSES
from tests.harness.builders import query
from tests.harness.schools import School
from tests.harness.worlds import key


def with_expert(objects=("person",), **options):
    school = School(**options.pop("nodes", {}))
    school.teach("expert", **options)
    school.best = "expert"
    school.watch("gate", objects=objects)
    return school


def test_a_stream_starts_on_the_generic_model_and_changes_to_the_selected_one_in_its_pod():
    school = with_expert()
    school.run(4)
    assert school.model() == "generic"
    assert school.settle()
    assert (school.model(), school.binding("gate").epoch) == ("expert", 1)
    ((name, pod),) = school.state.pods.items()
    (replica,) = school.state.models["expert"].status.replicas
    assert (pod.model, replica.pod, replica.streams) == ("generic", name, 1)
    assert school.state.models["generic"].status.streams == 0
    school.state.memory, calls = Memory(), len(school.called)
    assert (school.run(30), len(school.called)) == (0, calls)


@pytest.mark.parametrize(
    ("objects", "options", "model"),
    [
        (["person"], {"namespace": "other"}, "generic"),
        (["person"], {"namespace": "other", "shared": True}, "expert"),
        (["person"], {"stage": "Candidate"}, "generic"),
        (["person", "dog"], {"unseen": ["dog"]}, "generic"),
        (["truck"], {"checked": [["bus", "car", "truck"], ["car"]], "unseen": ["bus"]}, "generic"),
        (["vehicle"], {"checked": [["bus", "car", "truck"]]}, "generic"),
        (["vehicle"], {"checked": [["car"]], "classes": ["car"]}, "generic"),
        (["person"], {"classes": ["person"]}, "expert"),
        (["vehicle"], {"checked": [["bus", "car", "truck"]], "unseen": ["motorcycle"]}, "expert"),
    ],
)
def test_a_learned_model_serves_only_its_namespace_and_its_checked_classes(objects, options, model):
    school = with_expert(objects, **options)
    school.run(20)
    assert school.model() == model


@pytest.mark.parametrize(
    ("spec", "uploads"), [({"model": "generic"}, True), ({"learning": {"enabled": False}}, False)]
)
def test_a_query_can_pin_its_model_or_opt_out(spec, uploads):
    school = with_expert()
    school.examples["gate"] = 100
    school.apply(query("gate", **spec), query("another"))
    school.run(20)
    ((stream,),) = (pod.assignment.streams for pod in school.pods.values())
    assert (school.model(), school.retrainings(), stream.learning is not None) == (
        "generic",
        [],
        uploads,
    )


def test_decisions_reach_the_zoo_and_move_the_stream():
    school, seen = with_expert(stage="Candidate"), []
    for decision in (None, "Approve", "RollBack", None, "Approve"):
        school.run(1)
        if "expert" in school.state.models:
            school.decide("expert", decision)
        school.run(20)
        seen.append((school.records["expert"].stage, school.model()))
    promoted, rolled_back = ("Promoted", "expert"), ("RolledBack", "generic")
    assert seen == [("Candidate", "generic"), promoted, rolled_back, rolled_back, promoted]


def test_edgemodels_follow_the_zoo():
    school = with_expert()
    school.run(20)
    del school.state.models["expert"]
    school.run(20)
    assert school.model() == "expert"
    school.records.clear()
    school.run(620)
    assert (list(school.state.models), school.model()) == (["generic"], "generic")


def with_an_expert_each(*cameras, **nodes):
    school = School(**nodes)
    for name in cameras:
        school.teach(f"of-{name}", camera=name)
    school.best = "of-{camera}"
    school.watch(*cameras)
    return school


def test_learned_models_get_only_the_memory_that_streams_leave_over():
    school = with_an_expert_each(*"xy", a="tight")  # 60 MiB are left
    school.run(100)
    assert [school.model(name) for name in "xy"] == ["of-x", "generic"]
    assert school.told("TransferPostponed") == ["model of-y: a has no memory for it"]
    school.watch("z")
    school.run(20)
    assert [school.model(name) for name in "xyz"] == ["generic"] * 3
    assert [school.binding(name).epoch for name in "xyz"] == [1] * 3


def test_streams_of_one_learned_model_share_its_memory():
    school = with_expert(nodes={"a": "tight"})
    school.watch("yard")
    school.run(20)
    assert (school.model("gate"), school.model("yard")) == ("expert", "expert")


def test_a_stream_on_a_full_device_still_gets_its_selected_model():
    school = with_expert()
    school.demand_factors[key("gate")] = school.demand_factors[key("yard")] = 17  # 68% of it each
    school.watch("yard")
    school.run(30)
    assert (school.model("gate"), school.model("yard")) == ("expert", "expert")
    assert school.told("TransferPostponed") == []


def test_a_stream_that_is_forked_is_never_off_its_learned_model():
    school = with_an_expert_each(*"xy")
    school.run(20)
    school.add_node("b", "big")
    school.demand_factors = {key("x"): 16, key("y"): 17}
    seen = {(school.model("x"), school.model("y")) for _ in range(60) if school.step()}
    assert (seen, school.spread()) == ({("of-x", "of-y")}, {"a": 1, "b": 1})


def test_a_pinned_learned_model_has_a_pod_of_its_own():
    school = with_expert()
    school.apply(query("gate", model="expert"))
    school.run(30)
    assert [pod.model for pod in school.state.pods.values()] == [school.model()] == ["expert"]


def test_a_corrupt_model_costs_the_stream_nothing_and_is_tried_again_later():
    school = with_expert()
    school.damaged = {"expert"}
    school.run(100)
    assert (school.model(), school.binding("gate").epoch) == ("generic", 1)
    assert school.ready("gate").status == "True"
    assert school.told("TransferPostponed") == ["model expert: damaged"]
    school.damaged = set()
    school.run(220)
    assert school.model() == "expert"


def test_with_the_functions_down_queries_run_and_calls_back_off():
    school = with_expert()
    school.down = True
    school.run(120)
    assert (school.ready("gate").reason, school.binding("gate").learning) == (
        "Streaming",
        "FunctionFailed: select: HTTP 503",
    )
    assert len(school.called) < 10
    school.down = False
    school.run(80)
    assert (school.model(), school.binding("gate").learning) == ("expert", None)


def test_with_ten_data_sets_due_the_cap_holds_and_all_finish():
    school, names = School(cap=2), [f"c{n}" for n in range(10)]
    for name, label in zip(names, COCO_CLASSES[30:], strict=False):
        school.watch(name, objects=[label])
    school.examples = dict.fromkeys(names, 48)
    school.run(8)
    assert [school.binding(name).learning for name in names[1:4]] == [
        "Retraining: Training",
        "Queued: number 1",
        "Queued: number 2",
    ]
    assert school.state.queries[key("c9")].status.queued == 1
    school.run(60)
    spans = [[at_s for at_s, camera in school.retrainings() if camera == name] for name in names]
    assert max(sum(span[0] <= at_s <= span[-1] for span in spans) for at_s in range(70)) == 2
    assert (list(map(len, spans)), len(school.told("NoGain"))) == ([5] * 10, 10)


def test_cameras_with_the_same_classes_share_one_retraining():
    school = School()
    school.watch("a", "b")
    school.watch("road", objects=["car"])
    school.examples = {"a": 30, "b": 48, "road": 30}
    school.run(8)
    requests = [each for _, each in school.called if isinstance(each, RetrainRequest)]
    assert {(each.camera, each.others) for each in requests} == {(key("b"), (key("a"),))}
    states = [school.binding(name).learning for name in ("a", "b", "road")]
    assert states == ["Retraining: Training", "Retraining: Training", None]


def test_a_model_that_is_withdrawn_from_one_camera_serves_the_others():
    school = with_expert()
    school.watch("yard")
    school.run(20)
    fields = {"withdrawn_from": ("default/gate",)}
    school.records["expert"] = school.records["expert"].model_copy(update=fields)
    school.run(620)
    assert (school.model("gate"), school.model("yard")) == ("generic", "expert")


def test_retraining_waits_for_its_threshold_and_its_hours():
    school = School()
    school.watch("gate", "few")
    school.apply(
        query(
            "gate",
            select={"id": "gate"},
            learning={
                "retraining": {"schedule": {"windows": [{"start": "00:01", "end": "00:30"}]}}
            },
        )
    )
    school.examples = {"gate": 48, "few": 47}
    school.run(59)
    assert (school.retrainings(), school.binding("gate").learning) == (
        [],
        "Queued: waiting for the allowed hours",
    )
    school.run(10)
    assert {camera for _, camera in school.retrainings()} == {"gate"}


def test_a_slow_call_is_not_made_twice_and_holds_up_no_other():
    release, calls = threading.Event(), []
    caller = FunctionCaller(lambda request: calls.append(request) or release.wait(), lambda: None)
    for _ in range(3):
        caller.start([CatalogRequest()])
    assert caller.state().answers == {}
    release.set()
    caller.wait()
    caller.start([CatalogRequest()])  # from a plan that had not seen the answer
    caller.wait()
    assert len(calls) == 1


def test_audits_that_never_end_take_turns_with_a_retraining_and_with_each_other():
    model = ModelRef(name="generic", weights=GENERIC_WEIGHTS, classes=("person",))
    fields = {"scope": "default", "classes": model.classes, "after_examples": 8}
    retraining = RetrainRequest(camera=key("gate"), parent=model, generic=model, **fields)
    first, second = (AuditRequest(camera=key(each), queries={}) for each in ("gate", "yard"))
    calls, clock = [], itertools.count()
    caller = FunctionCaller(calls.append, lambda: None, clock=lambda: next(clock))
    for _ in range(6):
        caller.state()
        caller.start([first, second, retraining])
        caller.wait()
    assert calls == [first, retraining, second, retraining, first, retraining]


def test_an_impossible_retraining_shows_its_reason_and_starts_afresh_when_the_class_goes():
    school = School()
    school.watch("gate", objects=["person", "dog"])
    school.examples["gate"] = 48
    school.run(200)
    assert (len(school.retrainings()), school.told("RetrainingFailed")) == (1, ["no dog"])
    assert school.binding("gate").learning == "RetrainingFailed: no dog"
    school.watch("gate")
    school.run(20)
    assert school.binding("gate").learning == "Retrained: no clear gain"


def test_a_model_that_is_pinned_while_a_retraining_waits_is_protected_from_it():
    school = School()
    school.teach("old", checked=(("car",),))
    school.watch("gate")
    school.examples["gate"], school.steps_left["gate"] = 48, 100
    school.run(20)
    school.apply(query("later", ["car"], {"id": "none"}, model="old"))
    school.run(2)
    requests = [each for _, each in school.called if isinstance(each, RetrainRequest)]
    assert "old" not in requests[0].in_use and "old" in requests[-1].in_use
