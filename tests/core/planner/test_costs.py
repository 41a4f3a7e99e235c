import pytest

from gecko_core.api.devices import DeviceClass
from tests.harness.builders import camera, model, query
from tests.harness.selections import SelectingWorld
from tests.harness.worlds import World, key


def unequal(large=11, kind=World):
    limits = {"small": (3, 0.25), "medium": (7, 0.5), "large": (large, 0.75)}
    classes = {
        name: DeviceClass(max_streams=streams, cpu_limit=cores)
        for name, (streams, cores) in limits.items()
    }
    return kind(classes, **{name: name for name in classes})


def watch(world, count, first=0, **spec):
    world.apply(*(camera(f"c{n}") for n in range(first, first + count)), query("all", **spec))


def test_streams_are_shared_out_among_the_pods_that_they_need_anyway():
    world = unequal()
    watch(world, 12)
    world.demand_factors = {key(f"c{n}"): 1.4 for n in range(12)}
    world.run(90)
    assert (world.spread(), world.told("HandedOver")) == ({"large": 7, "medium": 5}, [])


def test_streams_that_came_a_moment_earlier_are_shared_out_too_but_not_running_ones():
    for wait_s, on_large in (1, 7), (10, 11):
        world = unequal()
        world.apply(model("generic", demand=[{"deviceClass": "large", "perStream": 0.8 / 11}]))
        watch(world, 11)
        world.run(wait_s)
        watch(world, 1, first=11)
        world.run(10)
        assert world.spread() == {"large": on_large, "medium": 12 - on_large}


def test_a_guess_leaves_headroom_unless_rates_or_recorded_costs_or_a_stated_demand_say_it_fits():
    def pods(prepare=lambda _: None, **spec):
        world = unequal(large=13, kind=SelectingWorld)
        prepare(world)
        watch(world, 12, **spec)
        return len(world.step().create_pods)

    stated = model("generic", demand=[{"deviceClass": "large", "perStream": 0.8 / 13}])
    assert pods() == 2
    assert pods(rate={"maxFps": 1}) == 1
    assert pods(lambda world: world.offer("small", 0.2)) == 1
    assert pods(lambda world: world.offer("old", None)) == 2
    assert pods(lambda world: world.apply(stated)) == 1


@pytest.mark.parametrize(("cost", "nodes"), [(0.2, 1), (1.3, 2)])
def test_a_models_cost_is_booked_as_soon_as_it_is_selected(cost, nodes):
    world = SelectingWorld(a="orin", b="orin")
    world.watch("busy")
    world.demand_factors[key("busy")] = 10  # two thirds of the device
    world.run(20)
    world.offer("learned", cost)
    while not world.binding("busy").selected:
        world.step()
    world.watch(*"wxyz")
    world.step()
    assert len(world.spread()) == nodes


def test_a_pods_load_is_put_down_to_each_streams_model_and_teaches_the_demand_of_its_own():
    world = SelectingWorld(a="orin")
    world.offer("small", 0.2)
    world.watch("cheap")
    world.watch("plain", objects=["car"])
    world.run(60)
    costs = world.state.memory.costs
    assert costs[key("plain-0")].share == pytest.approx(0.8 / 12)
    assert costs[key("cheap-0")].share == pytest.approx(0.8 / 12 * 0.32)
    (learned,) = world.state.models["generic"].status.learned_demand
    assert learned.per_stream == pytest.approx(0.8 / 12, abs=1e-4)


def test_a_node_whose_streams_have_just_become_cheaper_is_not_forked_for_its_past():
    world = SelectingWorld(a="orin", b="orin")
    world.watch(*"wxyz")
    world.run(10)
    world.demand_factors = {key(name): 4.5 for name in "wxyz"}
    world.run(7)
    world.offer("small", 0.2)
    world.run(30)
    assert (world.spread(), world.told("Fork")) == ({"a": 4}, [])


def test_a_rate_that_rises_forks_and_one_that_falls_as_cameras_go_joins_within_a_minute():
    world = unequal()
    watch(world, 8, rate={"maxFps": 1})
    world.run(20)
    assert world.spread() == {"large": 8}
    watch(world, 8, rate={"minFps": 7.5, "maxFps": 7.5})
    world.run(30)
    assert len(world.pods) > 1
    del world.state.cameras[key("c6")], world.state.cameras[key("c7")]
    watch(world, 6, rate={"maxFps": 1})
    world.run(55)
    assert (world.spread(), bool(world.told("Join"))) == ({"large": 6}, True)
