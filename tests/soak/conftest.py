import pytest

from tests.harness import data, parade
from tests.harness.cluster.site import Site
from tests.harness.processes import folder_server


@pytest.fixture
def site(tmp_path, cameras):
    with (
        folder_server(data.model().parent) as url,
        Site(tmp_path, f"{url}/yolox_nano.onnx") as site,
    ):
        yield site
    cameras.stop_all()


@pytest.fixture
def parade_url(tmp_path, cameras):
    return cameras.play(parade.write(tmp_path / "parade.mp4"))
