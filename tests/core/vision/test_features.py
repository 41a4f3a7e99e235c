import math

import cv2
import numpy as np
import pytest
from skimage.feature import hog

from gecko_core.vision.extraction import Extractor
from gecko_core.vision.features import LENGTHS, Features
from tests.harness import media, zoos
from tests.harness.builders import detections


def test_features_have_the_papers_lengths_and_a_finite_distance_for_any_frame():
    black = Extractor().extract(np.zeros((2, 2, 3), np.uint8), (2, 2), detections())
    (mall,) = zoos.features("mall", 1)
    assert {name: len(black[name]) for name in black.roots} == LENGTHS
    assert mall.distance(mall) == 0 < mall.distance(black) == black.distance(mall) <= math.sqrt(2)


def test_gradients_have_the_values_that_older_zoos_took_from_scikit_image():
    (image,) = media.read("mall", 1, (128, 88))
    grey = cv2.GaussianBlur(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY).astype(float), (0, 0), 1.2)
    stored = Features.of({"hog": hog(grey * 1e-5 / 2, cells_per_block=(2, 2), block_norm="L2")})
    ours = Extractor().extract(image, (128, 88), detections())
    assert np.linalg.norm(ours["hog"] - stored["hog"]) < 1e-3


def test_the_distance_is_equation_1():
    first, second = (
        Features.of(dict.fromkeys(LENGTHS, np.array(each))) for each in ([1, 3, -5], [2, 0, 2])
    )
    assert first.distance(second) == pytest.approx(
        math.dist((0.5, 0.75**0.5, 0), (0.5**0.5, 0, 0.5**0.5)), abs=1e-3
    )
