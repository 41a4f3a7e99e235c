"""Pairs two sets of things one to one, at the least cost in all."""

import lap  # SciPy's solver would cost every model pod tens of megabytes of memory
import numpy as np

from gecko_core.vision.geometry import Floats


def assign(costs: Floats, limit: float) -> dict[int, int]:
    """The column for each row. A pair must cost less than `limit`, which is what going without costs."""
    if not costs.size:
        return {}
    columns, _ = lap.lapjv(np.fmin(costs, limit), extend_cost=True, return_cost=False)
    return {
        row: column
        for row, column in enumerate(columns.tolist())
        if column >= 0 and costs[row, column] < limit
    }
