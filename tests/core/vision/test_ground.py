import math

import numpy as np
import pytest

from gecko_core.vision.ground import Ground

ROAD = [(0.45, 0.3), (0.55, 0.3), (0.9, 0.9), (0.1, 0.9)]
METRES = [(0, 80), (7, 80), (7, 0), (0, 0)]


@pytest.mark.parametrize("turn", [0, 0.8, 2])
@pytest.mark.parametrize("origin", [(0, 0), (530_000, 5_700_000)])
def test_the_middle_of_a_long_road_is_where_its_diagonals_meet_on_any_map(origin, turn):
    def on_map(point):
        turned = complex(*point) * np.exp(1j * turn) + complex(*origin)
        return turned.real, turned.imag

    ground = Ground(ROAD, list(map(on_map, METRES)))
    assert math.dist(ground.metres((0.5, 0.3 + 0.6 / 9)), on_map((3.5, 40))) < 1e-3
    assert ground.metres((0.5, 0.1)) is None


@pytest.mark.parametrize(
    ("points", "metres", "cause"),
    [
        ([(0.1, 0.1), (0.2, 0.2), (0.3, 0.3), (0.9, 0.2)], METRES, "one line"),
        (ROAD, [(0, 0), (1, 1), (2, 2), (3, 3)], "one line"),
        ([*ROAD[:3], ROAD[0]], [*METRES[:3], METRES[0]], "one line"),
        (ROAD, [(1, 1)] * 4, "one line"),
        (ROAD, [METRES[1], METRES[0], *METRES[2:]], "swapped"),
        ([*ROAD, (0.5, 0.9), (0.5, 0.3)], [*METRES, (5.5, 0), (3.5, 80)], "disagree"),
    ],
)
def test_points_that_give_no_sound_mapping_are_refused_with_the_cause(points, metres, cause):
    with pytest.raises(ValueError, match=cause):
        Ground(points, metres)
