"""Footage with known visits and frames that can be told apart: one real person, crossing again and again."""

from collections import defaultdict

import numpy as np
import pytest

from tests.harness import media
from tests.harness.builders import query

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


def require_every_visit_once(events, ending_s):
    """Each whole visit before `ending_s` has one track, one start, one crossing and one end."""
    stories = defaultdict(list)
    for event in events:
        stories[event.data.track].append(event)
    whole = [story for story in list(stories.values())[1:] if story[0].time.timestamp() < ending_s]
    assert [[event.transition for event in story] for story in whole] == [
        ["appeared", "crossed", "disappeared"]
    ] * len(whole)
    crossings_s = [story[1].time.timestamp() for story in whole]
    assert np.diff(crossings_s) == pytest.approx(EVERY / FPS, abs=1.5)
    return whole


def queries(select=None):
    return query("parade", select=select), query(
        "parade-line", select=select, rule={"type": "Crosses", "line": "middle"}
    )
