import pytest

from gecko_core.drivers.nodes import node_of
from gecko_core.errors import InvalidInputError


def test_a_taint_closes_a_node_unless_it_is_tolerated():
    body = {
        "metadata": {"name": "a"},
        "spec": {
            "taints": [
                {"key": "gpu", "value": "yes", "effect": "NoSchedule"},
                {"key": "x", "effect": "PreferNoSchedule"},
            ]
        },
        "status": {"allocatable": {"memory": "8388608Ki"}},
    }
    assert (node_of(body).closed, node_of(body).memory_mib) == ("tainted", 8192)
    assert node_of(body, [{"key": "gpu", "value": "no"}]).closed == "tainted"
    assert node_of(body, [{"key": "gpu", "operator": "Exists"}]).closed is None


def node_with(memory):
    return node_of({"metadata": {"name": "a"}, "status": {"allocatable": {"memory": memory}}})


@pytest.mark.parametrize("memory", ["8Gi", "8192Mi", 2**33, "8589934592000m", "8.59e9", "8590M"])
def test_memory_is_read_in_every_form_of_quantity(memory):
    assert node_with(memory).memory_mib == 8192


def test_memory_that_is_no_quantity_is_named():
    with pytest.raises(InvalidInputError, match="Node a: memory '8GB' is not a quantity"):
        node_with("8GB")
