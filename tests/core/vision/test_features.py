import math

import numpy as np
import pytest

from gecko_core.vision.extraction import Extractor
from gecko_core.vision.features import LENGTHS, Features
from tests.harness import zoos
from tests.harness.builders import detections


def test_features_have_the_papers_lengths_and_a_finite_distance_for_any_frame():
    black = Extractor().extract(np.zeros((2, 2, 3), np.uint8), (2, 2), detections())
    (mall,) = zoos.features("mall", 1)
    assert {name: len(black[name]) for name in black.roots} == LENGTHS
    assert mall.distance(mall) == 0 < mall.distance(black) == black.distance(mall) <= math.sqrt(2)


def test_the_distance_is_equation_1():
    first, second = (
        Features.of(dict.fromkeys(LENGTHS, np.array(each))) for each in ([1, 3, -5], [2, 0, 2])
    )
    assert first.distance(second) == pytest.approx(
        math.dist((0.5, 0.75**0.5, 0), (0.5**0.5, 0, 0.5**0.5)), abs=1e-3
    )
