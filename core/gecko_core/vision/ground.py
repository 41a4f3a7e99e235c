"""Maps points of a picture to metres on flat ground, by the homography that fits some known points."""

from collections.abc import Sequence

import numpy as np

from gecko_core.vision.geometry import Floats, Point

MAX_MISFIT = 0.03
"""How far a known point may lie from where the mapping puts it, as a share of the picture."""
_LEAST_RANK = 0.01
_NEAREST_TO_HORIZON = 0.05  # beyond twenty times the farthest known point, a pixel is metres long

Points = Sequence[Sequence[float]]


class Ground:
    def __init__(self, points: Points, metres: Points) -> None:
        """Raises a ValueError that says why the points give no sound mapping."""
        seen, real = _homogeneous(points), _homogeneous(metres)
        self._matrix = _fit(seen, real)
        depths = seen @ self._matrix[2]
        if depths.min() * depths.max() <= 0:
            raise ValueError("no view of flat ground shows these points; are two of them swapped?")
        self._matrix /= depths[np.abs(depths).argmin()]
        back = real @ np.linalg.inv(self._matrix).T
        misfit = np.linalg.norm(back[:, :2] / back[:, 2:] - seen[:, :2], axis=1).max()
        if misfit > MAX_MISFIT:
            raise ValueError(
                f"the points disagree by {misfit:.0%} of the picture, and the limit is "
                f"{MAX_MISFIT:.0%}; is one mistyped, or not on level ground?"
            )

    def metres(self, point: Point) -> Point | None:
        """None near the horizon, and above it."""
        x, y, depth = (self._matrix @ (*point, 1)).tolist()
        return (x / depth, y / depth) if depth > _NEAREST_TO_HORIZON else None


def _homogeneous(points: Points) -> Floats:
    return np.array([(*each, 1) for each in points], float)


def _fit(seen: Floats, real: Floats) -> Floats:
    """The normalised direct linear transform (Hartley and Zisserman, algorithm 4.2)."""
    from_seen, from_real = _normaliser(seen), _normaliser(real)
    a, b = seen @ from_seen.T, real @ from_real.T
    nothing = np.zeros_like(a)
    equations = np.block([[a, nothing, -b[:, :1] * a], [nothing, a, -b[:, 1:2] * a]])
    _, strengths, solutions = np.linalg.svd(equations)
    matrix = solutions[-1].reshape(3, 3)
    if strengths[7] < _LEAST_RANK * strengths[0] or np.linalg.cond(matrix) > 10 / _LEAST_RANK:
        raise ValueError("it takes four points of which no three lie on or near one line")
    fitted: Floats = np.linalg.inv(from_real) @ matrix @ from_seen
    return fitted


def _normaliser(points: Floats) -> Floats:
    """Each axis is scaled apart, as a stretch of road is much longer than it is wide."""
    (x, y), (width, height) = points[:, :2].mean(0), np.maximum(points[:, :2].std(0), 1e-3)
    return np.array([[1 / width, 0, -x / width], [0, 1 / height, -y / height], [0, 0, 1]])
