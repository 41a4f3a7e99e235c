import os

import pytest
from hypothesis import HealthCheck, settings

from tests.harness import data
from tests.harness.servers.cameras import CameraServer
from tests.harness.servers.s3 import S3Server

os.environ.update(
    AWS_EC2_METADATA_DISABLED="true", HF_HUB_DISABLE_TELEMETRY="1", ORT_DISABLE_TELEMETRY="1"
)
settings.register_profile(
    "gecko",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("gecko")


@pytest.fixture(scope="session")
def detector():
    from gecko_core.vision.detectors.onnx_detector import open_detector

    return open_detector(data.model())


@pytest.fixture(scope="session")
def walk(tmp_path_factory):
    """Four seconds of people walking, with a keyframe every second."""
    from tests.harness import media

    path = tmp_path_factory.mktemp("walk") / "walk.mp4"
    return media.write(path, media.read("pets09-campus", 40, (512, 384)))


@pytest.fixture(scope="session")
def cameras(tmp_path_factory):
    with CameraServer(tmp_path_factory.mktemp("cameras")) as server:
        yield server


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with S3Server(tmp_path_factory.mktemp("s3")) as server:
        server.put("yolox_nano.onnx", data.model().read_bytes())
        yield server


@pytest.fixture(scope="session")
def timid(tmp_path_factory):
    from tests.harness import zoos

    return zoos.reference(
        "generic", zoos.timid_model(tmp_path_factory.mktemp("timid") / "timid.onnx")
    )


@pytest.fixture
def receiver():
    from tests.harness.servers.receivers import Receiver

    with Receiver() as server:
        yield server


@pytest.fixture
def broker(tmp_path):
    from tests.harness.servers.receivers import Broker

    with Broker(tmp_path) as server:
        yield server


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Each component's tests stay in one worker, with the servers that they share.

    The operator's are long, so they start first. At the end they would leave a worker idle.
    """
    if config.pluginmanager.hasplugin("xdist"):
        for item in items:
            item.add_marker(pytest.mark.xdist_group(_component(item)))
        items.sort(key=lambda item: _component(item) != "operator")


def _component(item):
    return item.path.relative_to(data.ROOT / "tests").parts[0]
