"""Footage with known visits and frames that can be told apart: one real person, crossing again and again."""

import numpy as np

from tests.harness import media

FPS = 10
LAP = 240
EVERY = 60
"""A visit starts every so many frames, and lasts 45."""
LINE = {"name": "middle", "points": [[0.5, 1], [0.5, 0]]}
_WIDTH, _HEIGHT, _BITS = 416, 234, 8


def write(path):
    person = media.read("intel-room", 1, (_WIDTH, _HEIGHT), start=99)[0][:, 200:290]
    images = []
    for number in range(LAP):
        image = np.empty((_HEIGHT, _WIDTH, 3), np.uint8)
        image[:] = np.median(person[:, :6], axis=1)[:, None]
        if (step := number % EVERY) < 45:
            x = round(step / 44 * (_WIDTH - 90))
            image[:, x : x + 90] = person
        for bit in range(_BITS):
            image[:8, 8 * bit : 8 * bit + 8] = 255 * (number >> bit & 1)
        images.append(image)
    return media.write(path, images, FPS, gop=5)


def frame_number(image):
    return sum(int(image[4, 8 * bit + 4, 1] > 128) << bit for bit in range(_BITS))
