from gecko_core.drivers import simulator
from tests.harness.worlds import World, key


def test_a_turned_camera_and_its_query_stay_ready_and_say_so(monkeypatch):
    world, report = World(a="orin"), simulator._stream_report
    world.watch("gate")
    with monkeypatch.context() as patch:
        patch.setattr(
            simulator, "_stream_report", lambda *a: report(*a).model_copy(update={"turned": True})
        )
        world.run(30)
    for ready in world.ready("gate"), world.state.cameras[key("gate")].status.ready:
        assert (ready.status, ready.reason) == ("True", "CameraTurned")
    world.run(2)
    assert world.ready("gate").reason == "Streaming"
