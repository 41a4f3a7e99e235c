import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gecko_core.api.camera import CameraSpec
from gecko_core.protocol.views import VIEW_PX, Sighting
from gecko_edge.ingest.frames import Frame
from gecko_edge.media.shots import Shots
from gecko_edge.runtime.pictures import Pictures

MASK = {"name": "window", "points": [[0.5, 0.2], [0.9, 0.3], [0.6, 0.9]]}
SHARES = st.tuples(st.floats(0, 1), st.floats(0, 1)).map(sorted)


def frame_of(pixels, form="yuv420p", turns=0, aspect=1.0, **colours):
    raw = av.VideoFrame.from_ndarray(pixels, "bgr24").reformat(format=form, **colours)
    return Frame(raw, 0, 0, turns, pixel_aspect=aspect)


def pictures(**camera):
    return Pictures(CameraSpec.model_validate({"url": "rtsp://camera/1", **camera}))


def sighting(frame, *shares):
    width, height = frame.size
    return Sighting(box=np.multiply(shares, frame.size * 2).tolist(), width=width, height=height)


def blotches():
    colours = np.random.default_rng(0).integers(60, 220, (3, 4, 3), np.uint8)
    return cv2.resize(colours, (480, 360))


@given(
    across=SHARES,
    down=SHARES,
    form=st.sampled_from(
        ["yuv420p", "yuvj422p", "nv12", "yuyv422", "yuv420p10le", "gray", "bgr24"]
    ),
    turns=st.integers(0, 3),
    aspect=st.sampled_from([1.0, 0.5, 4 / 3]),
)
def test_a_view_shows_what_the_snapshot_shows_there(across, down, form, turns, aspect):
    frame = frame_of(blotches(), form, turns, aspect)
    shots, where = pictures().shots(frame), sighting(frame, across[0], down[0], across[1], down[1])
    view, expected = shots.view(where), Shots.of_snapshot(shots.snapshot).view(where)
    assert view.shape == expected.shape and max(view.shape) <= VIEW_PX
    assert cv2.absdiff(view, expected).max() <= 12


@pytest.mark.parametrize("colours", [{"dst_colorspace": "ITU709"}, {"dst_color_range": "JPEG"}])
def test_a_view_keeps_its_colours_however_the_camera_encodes_them(colours):
    frame = frame_of(np.full((360, 480, 3), (20, 230, 40), np.uint8), **colours)
    view = pictures().shots(frame).view(sighting(frame, 0.2, 0.2, 0.4, 0.4))
    assert view.mean(axis=(0, 1)) == pytest.approx((20, 230, 40), abs=4)


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("box", [(0.45, 0.25, 0.65, 0.5), (0.1, 0.1, 0.95, 0.9)])
def test_a_mask_covers_the_same_place_in_a_view_as_in_the_snapshot(turns, box):
    frame = frame_of(blotches(), turns=turns)
    shots, where = pictures(masks=[MASK]).shots(frame), sighting(frame, *box)
    black, expected = (
        (each.view(where).max(axis=2) == 0).astype(np.uint8)
        for each in (shots, Shots.of_snapshot(shots.snapshot))
    )
    assert expected.mean() > 0.1 and black.mean() == pytest.approx(expected.mean(), abs=0.02)
    assert black[cv2.erode(expected, np.ones((3, 3))) == 1].all()


def test_a_small_object_keeps_its_detail_unless_the_camera_blurs():
    stripes = np.zeros((2160, 3840, 3), np.uint8)
    stripes[::2] = 255
    frame = frame_of(stripes)
    where = sighting(frame, 0.5, 0.5, 0.52, 0.55)
    sharp, blurred = (
        each.shots(frame).view(where) for each in (pictures(), pictures(blur=["person"]))
    )
    assert len(sharp) >= 0.05 * 2160 and sharp.std() > 120
    assert len(blurred) < len(sharp) / 5 and blurred.std() < 10
