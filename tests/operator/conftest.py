import pytest

from tests.harness.cluster.site import Site


@pytest.fixture(scope="package")
def installed(tmp_path_factory, s3):
    values = {"deviceClasses": {"sandboxed": {"maxStreams": 4, "runtimeClassName": "absent"}}}
    with Site(
        tmp_path_factory.mktemp("site"), "s3://models/yolox_nano.onnx", s3.env, values
    ) as site:
        yield site


@pytest.fixture
def site(installed, cameras):
    yield installed
    installed.clear()
    cameras.stop_all()
    assert "Traceback" not in installed.operator.log.read_text() + installed.kubelet.logs()
