from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gecko_core.messages import Fault
from gecko_core.planner import Memory
from gecko_core.planner.snapshot import Heartbeat
from tests.harness.builders import camera, model
from tests.harness.worlds import World, key


def steady(cameras="wxyz", **nodes):
    world = World(**nodes or {"a": "orin", "b": "orin"})
    world.watch(*cameras)
    world.run(10)
    return world


def move(world, name, node):
    world.apply(camera(name, labels={"id": name}, nodeSelector={"name": node}))


def restart_operator(world):
    world.state.memory, world.state.listening_since_s = Memory(), world.now_s
    world.state.heartbeats.clear()


def test_the_stream_limit_forks_and_deleting_queries_joins():
    world = steady("uvwxyz", a="tx2", b="tx2")
    assert world.spread() == {"a": 3, "b": 3}
    assert "4 of 4 streams" in world.told("Fork")[0]
    for name in "uvx":
        del world.state.queries[key(name)]
    world.run(25)
    assert len(world.pods) == 2
    world.run(45)
    assert (list(world.spread().values()), len(world.pods), len(world.told("Join"))) == ([3], 1, 1)


def test_lasting_load_forks_once_and_joins_only_long_after_it_falls():
    world = steady()
    world.demand_factors = {key(name): 4.5 for name in "wxyz"}
    world.run(9)
    assert world.spread() == {"a": 4}
    world.run(20)
    assert world.spread() == {"a": 2, "b": 2}
    assert "17% of due frames dropped" in world.told("Fork")[0]
    world.demand_factors = {}
    world.run(240)
    assert (len(world.told("HandedOver")), world.told("Join")) == (2, [])
    world.run(120)
    assert list(world.spread().values()) == [4]


def test_bursts_do_not_fork_and_a_swinging_load_does_not_flap():
    for busy_s, forks in ((3, 0), (20, 1)):
        world = steady()
        for _ in range(20):
            world.demand_factors = {key(name): 4.5 for name in "wxyz"}
            world.run(busy_s)
            world.demand_factors = {}
            world.run(40)
        assert (len(world.told("Fork")), world.told("Join")) == (forks, [])


def test_a_pods_first_seconds_are_not_taken_for_its_demand():
    world = World(a="orin")
    world.watch("w")
    world.demand_factors = {key("w"): 10}
    world.run(8)
    world.demand_factors = {}
    world.run(8)
    assert world.state.memory.costs[key("w-0")].share == pytest.approx(0.8 / 12)


def test_a_swamped_pod_is_taken_to_need_two_devices_at_most():
    world = steady(a="orin")
    world.demand_factors = {key(name): 50 for name in "wxyz"}
    world.run(10)
    assert sum(each.share for each in world.state.memory.costs.values()) == pytest.approx(2)


def test_a_badly_overloaded_node_fills_another_past_comfort_and_then_rests():
    world = World(a="orin", b="orin")
    world.watch("v", nodeSelector={"name": "b"})
    world.watch(*"wxyz", nodeSelector={"name": "a"})
    world.run(15)
    for name in "wxyz":
        world.apply(camera(name, labels={"id": name}))
    world.demand_factors = {key("v"): 7.5} | {key(name): 6 for name in "wxyz"}  # 50%, and 40% each
    assert world.settle()
    assert (world.spread(), len(world.told("Fork"))) == ({"a": 3, "b": 2}, 1)


def test_short_memory_forks():
    world = steady()
    (name,) = world.pods
    honest = world.pods[name].report

    def short(*arguments):
        report = honest(*arguments)
        return report.model_copy(
            update={"telemetry": report.telemetry.model_copy(update={"free_memory_mib": 50})}
        )

    world.pods[name].report = short
    world.run(18)
    assert world.spread() == {"a": 3, "b": 1}
    assert "memory" in world.told("Fork")[0]


def test_with_nowhere_to_fork_the_query_says_overloaded():
    world = steady(a="orin")
    world.demand_factors = {key(name): 6 for name in "wxyz"}
    world.run(30)
    assert (world.ready("w").status, world.ready("w").reason, world.spread()) == (
        "True",
        "Overloaded",
        {"a": 4},
    )


def test_a_slow_warm_up_holds_the_handover_and_causes_no_second_fork():
    world = steady(a="orin", b="orin", c="orin")
    world.warm_up_s, world.demand_factors = 300, {key(name): 4.5 for name in "wxyz"}
    world.run(290)
    assert (world.spread(), len(world.pods), len(world.told("Fork"))) == ({"a": 4}, 2, 1)
    assert world.ready("w").status == "True"
    world.run(40)
    assert world.spread() == {"a": 2, "b": 2}


@pytest.mark.parametrize(
    "change", ["weights", "image", "deleted model", "eviction", "label removed"]
)
def test_every_kind_of_move_is_a_handover_that_keeps_queries_ready(change):
    world = steady("x")
    (old,) = world.state.pods.values()
    if change == "weights":
        world.apply(model("generic", sha256="1" * 64))
    elif change == "image":
        world.state.device_classes["orin"] = world.state.device_classes["orin"].model_copy(
            update={"image": "new"}
        )
    elif change == "deleted model":
        world.apply(model("other"))
        del world.state.models["generic"]
    elif change == "eviction":
        world.add_node("a", "orin", "cordoned")
        world.state.pods[old.name] = replace(old, terminating=True)
    else:
        world.add_node("a", "none")
    checkpoints = []
    for _ in range(15):
        world.step()
        assert world.ready("x").status == "True"
        checkpoints += [
            s.checkpoint
            for pod in world.pods.values()
            for s in pod.assignment.streams
            if s.checkpoint
        ]
    assert (world.binding("x").epoch, len(world.told("HandedOver")), checkpoints[0].epoch) == (
        2,
        1,
        1,
    )
    assert list(world.pods) == [world.binding("x").owner.pod] != [old.name]


def test_a_broken_successor_leaves_the_old_pod_working():
    world = steady("x", a="orin")
    (old,) = world.pods
    world.apply(model("generic", sha256="1" * 64))
    (new,) = world.step().create_pods
    world.state.pods[new.name] = replace(
        new, problem=Fault(reason="ModelInvalid", message="wrong hash")
    )
    world.run(200)
    assert (world.binding("x").owner.pod, world.ready("x").status) == (old, "True")
    assert world.state.models["generic"].status.ready.reason == "ModelInvalid"


def test_a_camera_that_allows_one_client_is_detached_and_then_attached():
    world = steady("x")
    world.camera_fault = lambda stream: (
        None if stream.epoch else Fault(reason="Refused", message="")
    )
    move(world, "x", "b")
    world.run(15)
    assert (world.spread(), len(world.told("DetachThenAttach"))) == ({"b": 1}, 1)


@pytest.mark.parametrize("victim", ["source", "destination", "operator"])
@pytest.mark.parametrize("after_s", range(1, 10))
def test_a_death_at_any_step_of_a_handover_ends_with_one_owner(victim, after_s):
    world = steady("x")
    (source,) = world.pods
    move(world, "x", "b")
    world.run(after_s)
    if victim == "operator":
        restart_operator(world)
    else:
        for name in [name for name in world.pods if (name == source) == (victim == "source")]:
            world.remove_pod(name)
    for _ in range(30):
        world.step()
        assert max(world.emitters().values(), default=1) == 1
    assert (
        world.spread(),
        len(world.emitters()),
        world.binding("x").handover,
        len(world.pods),
    ) == ({"b": 1}, 1, None, 1)


def test_a_silent_pod_loses_its_streams_and_gets_none_back():
    world = steady()
    (lost,) = world.pods.values()
    lost.silent = True
    world.run(10)
    assert (world.spread(), world.ready("w").status, world.binding("w").epoch) == (
        {"b": 4},
        "True",
        2,
    )
    lost.silent = False
    world.run(1)
    assert lost.assignment.streams == ()


def test_when_every_node_has_failed_lately_the_one_that_failed_first_is_tried():
    world = steady("x")
    for survivor in "ba":
        lost = world.binding("x").owner.pod
        world.pods[lost].silent = True
        world.run(10)
        assert world.spread() == {survivor: 1}
        world.remove_pod(lost)
    world.pods[world.binding("x").owner.pod].silent = True
    world.run(10)
    assert world.spread() == {"b": 1}


def test_a_restarted_container_gets_a_new_epoch():
    world = steady("x")
    (pod,) = world.pods.values()
    pod.boot_id = "again"
    world.run(3)
    assert (world.binding("x").epoch, world.binding("x").owner.boot_id) == (2, "again")


def test_the_operators_return_moves_nothing_even_if_pods_are_slow_to_find_it():
    world = steady()
    assert world.settle()
    (name,) = world.pods
    report = world.state.heartbeats[name].report
    world.now_s += 300
    restart_operator(world)
    world.pods[name].silent = True
    assert world.run(10) == 0
    world.state.heartbeats[name], world.pods[name].silent = Heartbeat(report, world.now_s), False
    assert world.run(100) == 0


CAMERAS = st.lists(
    st.tuples(
        st.sampled_from([0.1, 1, 2, 5]),
        st.sampled_from([1, 10, 50]),
        st.sampled_from([None, None, "n0", "n1"]),
        st.sampled_from(["person", "smoke"]),
    ),
    min_size=1,
    max_size=16,
)
UPSETS = st.lists(
    st.tuples(
        st.sampled_from(["kill", "cordon", "delete", "restart", "surge", "weights"]),
        st.integers(0, 99),
        st.integers(1, 14),
    ),
    max_size=5,
)


@settings(max_examples=30)
@given(st.lists(st.sampled_from(["tx2", "xavier"]), min_size=1, max_size=4), CAMERAS, UPSETS)
def test_limits_hold_every_stream_has_an_owner_or_a_reason_and_the_plan_settles(
    classes, cameras, upsets
):
    world = World(**{f"n{index}": each for index, each in enumerate(classes)})
    world.apply(model("fire", classes=["smoke"]))
    for index, (demand_factors, priority, node, label) in enumerate(cameras):
        world.watch(
            f"c{index}",
            objects=[label],
            priority=priority,
            nodeSelector={"name": node} if node else {},
        )
        world.demand_factors[key(f"c{index}")] = demand_factors

    def check():
        bound = []
        for binding in world.state.bindings.values():
            status, selector = (
                binding.status,
                world.state.cameras[key(binding.spec.camera)].spec.node_selector,
            )
            assert status.owner or status.ready.reason in (
                "NoCapacity",
                "NoEligibleNodes",
                "Pending",
            )
            pod = world.state.pods.get(
                status.handover.to if status.handover else status.owner and status.owner.pod
            )
            if pod:
                bound.append(pod.node)
                assert selector.get("name", pod.node) == pod.node
        assert all(
            bound.count(node) <= world.state.snapshot().device_of(node).max_streams
            for node in bound
        )
        assert max(world.emitters().values(), default=1) == 1

    for upset, which, after_s in upsets:
        for _ in range(after_s):
            world.step()
            check()
        name, node = f"c{which % len(cameras)}", which % len(classes)
        if upset == "kill" and world.pods:
            world.remove_pod(sorted(world.pods)[which % len(world.pods)])
        elif upset == "cordon":
            world.add_node(f"n{node}", classes[node], "cordoned")
        elif upset == "delete":
            world.state.queries.pop(key(name), None)
        elif upset == "restart":
            restart_operator(world)
        elif upset == "surge":
            world.demand_factors[key(name)] = 8
        elif upset == "weights":
            world.apply(model("generic", sha256=f"{which:064}"))
    assert world.settle(quiet_s=330, step_s=3)
    check()
    assert all(
        b.status.handover is None and b.status.ready.reason != "Pending"
        for b in world.state.bindings.values()
    )
    assert set(world.state.pods) == {
        b.status.owner.pod for b in world.state.bindings.values() if b.status.owner
    }


def test_an_overloaded_node_gives_up_a_camera_that_carries_load_and_not_an_offline_one():
    world = World(a="orin")
    world.watch("dark", priority=1)
    world.watch("busy", "busier")
    world.camera_fault = lambda stream: (
        Fault(reason="Stalled", message="") if stream.camera.name == "dark" else None
    )
    world.run(20)
    world.add_node("b", "orin")
    world.demand_factors = {key("busy"): 9, key("busier"): 9}
    world.run(60)
    assert (world.binding("dark").owner.node, world.binding("dark").epoch) == ("a", 1)
    assert world.spread() == {"a": 2, "b": 1}
