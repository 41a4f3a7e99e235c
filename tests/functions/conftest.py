import pytest

from gecko_core.storage.zoo import Zoo
from gecko_functions.model_cache import ModelCache
from gecko_functions.service import Functions
from gecko_functions.settings import FunctionSettings
from gecko_functions.training.recipe import Recipe
from tests.harness import data, media, zoos


@pytest.fixture(scope="session")
def people():
    return media.read("towncentre", 48, (416, 234))[::4]


@pytest.fixture
def zoo(tmp_path):
    return Zoo.under(tmp_path)


@pytest.fixture
def functions_for(tmp_path):
    """The stock model is the golden one here, and there is no embedding model."""

    def build(zoo, step_s=20, **recipe):
        settings = FunctionSettings(
            str(data.model()), str(tmp_path), Recipe(**zoos.QUICK_RECIPE | recipe), step_s
        )
        return Functions(ModelCache(zoo, tmp_path / "cache", settings))

    return build
