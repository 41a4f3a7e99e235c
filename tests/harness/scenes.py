"""Plays scripted detections to a scene."""

import numpy as np

from gecko_edge.analysis.analyser import Analyser, Observation
from tests.harness import builders

GREY = np.full((90, 160, 3), 128, np.uint8)
RIGHT_HALF = {"name": "right", "points": [[0.5, 0], [1, 0], [1, 1], [0.5, 1]]}
MIDDLE = {"name": "middle", "points": [[0.5, 0.9], [0.5, 0.5]]}
CAMERA = builders.camera("gate", zones=[RIGHT_HALF], lines=[MIDDLE])


def observation(time_s, things):
    return Observation(float(time_s), builders.detections(*things), GREY, (1600, 900))


def analyser_for(**query):
    return Analyser(builders.assigned(CAMERA, builders.query("q", **query)), "test", epoch=1)


def play(analyser, script, seconds, start_s=0.0, step_s=0.25):
    """`script(t)` gives the things in view."""
    return [
        event
        for t in np.arange(0, seconds, step_s)
        for event in analyser.observe(observation(start_s + t, script(t)))
    ]


def story(events):
    return [(event.transition, event.time.timestamp()) for event in events]
