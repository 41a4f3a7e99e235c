"""Real pods on real kubelets: the lab by default, or a cluster that is named in GECKO_E2E_CONTEXT."""

import os

import pytest

from tests.e2e.cluster import Lab, NamedCluster


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """A fixture never sees its test's failure, so the cluster is described from here."""
    try:
        return (yield)
    except Exception:
        if "cluster" in item.funcargs:
            item.funcargs["cluster"].describe()
        raise


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder, context = tmp_path_factory.mktemp("e2e"), os.environ.get("GECKO_E2E_CONTEXT")
    with NamedCluster(folder, context) if context else Lab(folder) as cluster:
        yield cluster


@pytest.fixture
def gecko(cluster):
    """The chart, installed, on a cluster where no query is running."""
    cluster.install()
    yield cluster
    cluster.clear()


@pytest.fixture
def lab(gecko):
    if not isinstance(gecko, Lab):
        pytest.skip("only the lab's nodes may be loaded, drained and killed")
    return gecko
