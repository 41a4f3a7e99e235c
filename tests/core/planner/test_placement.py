import re
from dataclasses import replace

import pytest

from gecko_core.api.credentials import Credentials
from gecko_core.api.devices import DeviceClass
from gecko_core.messages import Fault
from gecko_core.planner import plan
from tests.harness.builders import camera, model, query
from tests.harness.worlds import World, key


def test_queries_share_one_binding_for_each_camera_and_one_pod_and_leave_nothing():
    world = World(a="orin", b="orin")
    world.apply(camera("one"), camera("two"), query("people"), query("cars", ["vehicle"]))
    world.run(10)
    assert [b.spec.queries for b in world.state.bindings.values()] == [("cars", "people")] * 2
    assert (len(world.pods), world.ready("cars").status) == (1, "True")
    assert world.run(20) == 0
    world.state.queries.clear()
    world.run(5)
    assert not world.state.bindings
    assert not world.state.pods


def test_models_go_smallest_demand_first_each_to_the_most_idle_node():
    world = World(a="orin", b="orin")
    del world.state.models["generic"]
    for name, share in {"heavy": 0.5, "light": 0.1, "middle": 0.2}.items():
        world.apply(
            model(name, classes=[name], demand=[{"deviceClass": "orin", "perStream": share}])
        )
        world.watch(name, objects=[name])
    assert [(pod.model, pod.node) for pod in world.step().create_pods] == [
        ("light", "a"),
        ("middle", "b"),
        ("heavy", "a"),
    ]


def test_a_camera_gets_a_second_binding_only_when_no_one_model_covers_its_queries():
    world = World(a="orin")
    world.apply(
        model("fire", classes=["smoke"]), camera("one"), query("people"), query("smoke", ["smoke"])
    )
    world.run(10)
    assert {k.name: b.status.owner.model for k, b in world.state.bindings.items()} == {
        "one-0": "fire",
        "one-1": "generic",
    }


def test_planning_is_pure():
    world = World(a="tx2", b="tx2")
    world.watch(*"uvwxyz")
    world.run(3)
    before = repr(world.state.memory), repr(world.state.snapshot())
    assert plan(world.state.snapshot(), world.state.memory, 4) == plan(
        world.state.snapshot(), world.state.memory, 4
    )
    assert (repr(world.state.memory), repr(world.state.snapshot())) == before


def test_long_names_give_distinct_valid_bindings_pods_and_labels():
    world, names = (
        World(a="orin"),
        ["a" * 63, "a" * 64, "a" * 63 + "b", "a" * 63 + "." + "b" * 189, "a" * 253],
    )
    del world.state.models["generic"]
    for index, name in enumerate(names):
        world.apply(
            model(name, classes=[f"c{index}"]),
            camera(name, labels={"i": str(index)}),
            query(name, [f"c{index}"], {"i": str(index)}),
        )
    world.run(10)
    bindings = world.state.bindings.values()
    for made in (
        list(world.pods),
        [b.name for b in bindings],
        [label for b in bindings for label in b.metadata.labels.values()],
    ):
        assert len(set(made)) == len(names)
        assert all(re.fullmatch("[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", each) for each in made)


@pytest.mark.parametrize(
    ("camera_spec", "query_spec", "reason", "condition", "says"),
    [
        ({}, {"objects": ["persn"]}, "UnknownLabel", "Stalled", "'person'"),
        (
            {},
            {"schedule": {"timeZone": "../Mars", "windows": [{"start": "1:00", "end": "2:00"}]}},
            "UnknownTimeZone",
            "Stalled",
            "Mars",
        ),
        ({}, {"rule": {"zone": "door"}}, "ZoneNotFound", "Reconciling", "door"),
        ({}, {"select": {"no": "match"}}, "NoCameras", "Reconciling", "cameraSelector"),
        ({}, {"suspend": True}, "Suspended", None, "suspend"),
        ({"credentialsSecretRef": {"name": "pw"}}, {}, "SecretNotFound", "Reconciling", "label"),
        ({"nodeSelector": {"name": "far"}}, {}, "NoEligibleNodes", "Reconciling", "nodeSelector"),
    ],
)
def test_each_obstacle_has_its_reason_and_heals(camera_spec, query_spec, reason, condition, says):
    world = World(a="orin")
    world.apply(camera("one", **camera_spec), query("q", **query_spec))
    world.run(5)
    status = world.state.queries[key("q")].status
    assert (status.ready.reason, status.observed_generation) == (reason, 1)
    assert [each.type for each in status.conditions[1:]] == ([condition] if condition else [])
    assert says in status.ready.message
    assert not world.pods
    world.apply(camera("one"), query("q"))
    world.run(8)
    assert [
        (each.type, each.status) for each in world.state.queries[key("q")].status.conditions
    ] == [("Ready", "True")]


def test_a_pod_learns_only_its_own_cameras_credentials_and_a_rotation_reaches_it():
    world = World(a="orin", b="orin")
    for name in "ab":
        world.state.secrets[key(name)] = Credentials(username="u", password=name)
        world.watch(name, nodeSelector={"name": name}, credentialsSecretRef={"name": name})
    world.run(8)
    before = {name: pod.assignment.revision for name, pod in world.pods.items()}
    world.state.secrets[key("b")] = Credentials(username="u", password="new")
    world.run(1)
    known = {
        world.state.pods[name].node: (
            [s.credentials.password for s in pod.assignment.streams],
            pod.assignment.revision != before[name],
        )
        for name, pod in world.pods.items()
    }
    assert known == {"a": (["a"], False), "b": (["new"], True)}


@pytest.mark.parametrize("closed", ["cordoned", "tainted", "not ready"])
def test_a_closed_node_keeps_its_streams_but_takes_no_more(closed):
    world = World(a="orin")
    world.watch("old")
    world.run(8)
    world.add_node("a", "orin", closed)
    world.watch("new")
    world.run(8)
    assert world.spread() == {"a": 1}
    assert closed in world.ready("new").message


@pytest.mark.parametrize(
    ("limit", "word"),
    [
        ({"max_streams": 2}, "streams"),
        ({"memory_mib": 345}, "memory"),
        ({"max_decode_mpx_per_second": 25}, "decoding"),
    ],
)
def test_when_capacity_runs_out_priority_wins_and_the_rest_wait_with_a_reason(limit, word):
    world = World({"small": DeviceClass(**{"max_streams": 10} | limit)}, a="small")
    world.watch("low", priority=1)
    world.watch("middle", priority=5)
    world.run(8)
    world.watch("high", priority=9)
    world.run(8)
    assert [world.ready(name).reason for name in ("high", "middle", "low")] == [
        "Streaming",
        "Streaming",
        "NoCapacity",
    ]
    assert word in world.ready("low").message
    assert len(world.told("Preempted")) == 1
    del world.state.queries[key("high")]
    world.run(8)
    assert world.ready("low").status == "True"


def test_a_pod_that_cannot_start_gives_its_reason_and_its_streams_go_elsewhere():
    world = World(a="orin")
    world.watch("one")
    (pod,) = world.step().create_pods
    world.state.pods[pod.name] = replace(
        pod, problem=Fault(reason="Unschedulable", message="Insufficient memory")
    )
    world.run(3)
    assert (world.ready("one").reason, world.run(100)) == ("Unschedulable", 0)
    world.add_node("b", "tx2")
    world.run(8)
    assert (world.spread(), len(world.state.pods)) == ({"b": 1}, 1)


def test_learned_demand_reaches_status_and_guides_placement_after_a_restart():
    world = World(a="orin", b="orin")
    world.watch("one")
    world.demand_factors[key("one")] = 6
    assert world.settle()
    (learned,) = world.state.models["generic"].status.learned_demand
    assert (learned.device_class, learned.per_stream) == ("orin", pytest.approx(0.4))
    world.state.memory = type(world.state.memory)()
    world.watch("two", "three")
    world.step()
    assert world.spread() == {"a": 2, "b": 1}


def test_a_query_keeps_its_binding_while_queries_for_other_models_come_and_go():
    def homes():
        world.run(10)
        return {
            name: (k.name, b.status.epoch)
            for k, b in world.state.bindings.items()
            for name in b.spec.queries
        }

    world = World(a="orin")
    world.apply(
        model("fire", classes=["smoke", "person"]),
        camera("one"),
        query("cars", ["car"]),
        query("people"),
    )
    before = homes()
    world.apply(query("smoke", ["smoke"]), query("fumes", ["smoke"]))
    assert homes() == before | {"smoke": ("one-1", 1), "fumes": ("one-1", 1)}
    del world.state.queries[key("cars")], world.state.queries[key("people")]
    assert homes() == {"smoke": ("one-1", 1), "fumes": ("one-1", 1)}
