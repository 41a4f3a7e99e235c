from types import SimpleNamespace

import av
import numpy as np
import pytest

from gecko_core.api.camera import CameraSpec
from gecko_core.api.query import Rate
from gecko_core.vision.detections import Detections
from gecko_edge.ingest.frames import Frame
from gecko_edge.runtime.model_input import ModelInput
from gecko_edge.runtime.pictures import Pictures

MODEL = SimpleNamespace(input_px=416, resizes=True)
FIXED = SimpleNamespace(input_px=416, resizes=False)
USUAL = {"detector": MODEL, "labels": {"person"}, "rate": Rate()}


def widths_seen(camera, *questions):
    """Of the first image of each frame, while a small object moves."""
    model_input, widths = ModelInput(Pictures(CameraSpec(url="gate.mp4", **camera))), []
    for number, question in enumerate(questions):
        image = np.full((360, 640, 3), 90, np.uint8)
        image[100:150, 100 + 20 * number :][:, :20] = 255
        frame = Frame(av.VideoFrame.from_ndarray(image, "bgr24"), 0.4 * number, 0, 0)
        images = model_input.images(frame, **USUAL | question)
        whole, found = model_input.joined([Detections.empty() for _ in images])
        assert whole[0].shape[1] == 416 and len(found) == len(whole)
        widths.append(images[0].shape[1])
    return widths


@pytest.mark.parametrize(
    ("camera", "question"),
    [
        ({"blur": ["person"]}, {}),
        ({"tiles": 2}, {}),
        ({}, {"rate": Rate(skipping="AIMD")}),
        ({}, {"rate": Rate(min_fps=1, max_fps=1)}),
        ({}, {"detector": FIXED}),
    ],
)
def test_some_streams_are_never_cropped(camera, question):
    assert widths_seen(camera, question, question) == [416, 416]


@pytest.mark.parametrize(
    "other", [{"labels": {"person", "car"}}, {"detector": SimpleNamespace(**vars(MODEL), new=True)}]
)
def test_another_model_or_class_starts_from_the_whole_picture(other):
    assert [each == 416 for each in widths_seen({}, {}, {}, other, other)] == [True, False] * 2
