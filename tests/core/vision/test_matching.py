import subprocess
import sys
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from gecko_core.vision.matching import assign

LIMIT = 6
COSTS = st.floats(-2, 2 * LIMIT) | st.sampled_from([0, 1, LIMIT, np.inf, np.nan])


def test_a_row_gives_up_its_cheapest_column_if_that_costs_less_in_all():
    assert assign(np.array([[1.0, 2], [2, 5]]), LIMIT) == {0: 1, 1: 0}


def test_one_good_pair_beats_two_that_barely_pass():
    assert assign(np.array([[1.0, 5], [5, np.inf]]), LIMIT) == {0: 0}


@given(arrays(float, array_shapes(min_dims=2, max_dims=2, min_side=0, max_side=5), elements=COSTS))
def test_no_other_pairing_costs_less(costs):
    pairs = assign(costs, LIMIT)
    assert len(set(pairs.values())) == len(pairs)
    assert all(costs[pair] < LIMIT for pair in pairs.items())
    savings = LIMIT - np.fmin(costs, LIMIT)
    wide = savings if len(costs) <= costs.shape[1] else savings.T
    best = max(
        sum(wide[pair] for pair in enumerate(columns))
        for columns in permutations(range(wide.shape[1]), len(wide))
    )
    assert sum(savings[pair] for pair in pairs.items()) == pytest.approx(best, abs=1e-6)


def test_a_model_pod_and_a_local_run_do_not_load_scipy():
    code = (
        "import sys, gecko_edge.pod.process, gecko_cli.local.runner; print('scipy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
