"""A frame has the shape and the time that a player shows, whatever recorded it."""

import re

import cv2
import numpy as np
import pytest

from benchmarks.scoring import Golden, by_frame
from gecko_core.api.camera import CameraSpec
from gecko_edge.analysis import tiles
from gecko_edge.ingest.faults import SourceError
from gecko_edge.runtime.pictures import Pictures
from tests.harness import data, media
from tests.harness.engines import run_file
from tests.harness.processes import folder_server
from tests.harness.sources import Reading

STEADY = [n / 10 for n in range(30)]


def fault(name):
    return data.clip("../faults/pause").with_name(name)


def paused(seconds):
    return [time + seconds * (time >= 2) for time in STEADY]


@pytest.mark.parametrize(
    ("name", "options", "size"),
    [
        ("a.mp4", {"pixel_aspect": 2}, (128, 48)),
        ("a.ts", {"pixel_aspect": 0.5}, (32, 48)),
        ("a.h265", {"pixel_aspect": 2, "codec": "libx265"}, (128, 48)),
        ("a.mp4", {"pixel_aspect": 2, "rotation": 90}, (48, 128)),
    ],
)
def test_pixels_that_are_not_square_are_stretched_for_the_model_and_in_snapshots(
    tmp_path, name, options, size
):
    frame = Reading(media.write(tmp_path / name, media.numbered(3), **options)).frames[0]
    pictures = Pictures(CameraSpec(url=name))
    assert frame.size == pictures.snapshot(frame).shape[1::-1] == size
    assert pictures.for_model(frame, max(size))[0].shape[1::-1] == size


def test_a_shape_that_only_the_container_states_is_heeded(tmp_path):
    path = media.write(tmp_path / "a.mp4", media.numbered(3), pixel_aspect=1)
    square = b"pasp\0\0\0\1\0\0\0\1"
    path.write_bytes(path.read_bytes().replace(square, b"pasp\0\0\0\2\0\0\0\1"))
    assert Reading(path).frames[0].size == (128, 48)


def test_a_live_camera_has_its_true_shape(cameras, tmp_path):
    url = cameras.play(media.write(tmp_path / "a.mp4", media.numbered(10), gop=2, pixel_aspect=2))
    assert Reading(url, limit=2).frames[0].size == (128, 48)
    cameras.stop(url)


def test_people_are_found_in_a_panorama(detector, tmp_path):
    images = media.read("pets09-campus", 12, start=20)
    path = media.write(tmp_path / "a.mp4", images)
    usual = by_frame(run_file(detector, path).tracks())
    wide = media.write(
        tmp_path / "b.mp4", [np.pad(x, ((0, 0), (900, 380), (0, 0))) for x in images]
    )
    found = by_frame(run_file(detector, wide).tracks())
    moved = {n: [np.array(box) - (900, 0) * 2 for box in boxes] for n, boxes in found.items()}
    assert len(usual[4]) >= 3 and Golden([], usual).f1(moved) > 0.7


@pytest.mark.parametrize(
    ("size", "asked", "grid"),
    [
        ((640, 480), 1, (1, 1)),
        ((1920, 1080), 1, (1, 1)),
        ((1080, 1920), 3, (3, 3)),
        ((2560, 1080), 1, (2, 1)),
        ((3840, 1080), 1, (3, 1)),
        ((1080, 3840), 2, (2, 5)),
        ((8000, 100), 4, (8, 4)),
    ],
)
def test_only_a_panorama_gets_tiles_that_it_did_not_ask_for(size, asked, grid):
    assert tiles.grid_for(size, asked) == tiles.grid_of(size, grid[0] * grid[1]) == grid


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.flv", "a.asf", "a.dav"])
@pytest.mark.parametrize("seconds", [20, 600])
def test_a_pause_in_a_recording_takes_its_time(tmp_path, name, seconds):
    path, times = tmp_path / name, paused(seconds)
    if name == "a.dav":
        media.as_dav(media.write(tmp_path / "a.h264", media.numbered(30)), path, times)
    else:
        media.write(path, media.numbered(30), times=times)
    reading = Reading(path)
    assert (reading.times, reading.warning) == (pytest.approx(times, abs=0.002), None)


def test_hikvisions_export_is_read_whatever_its_name_says(tmp_path):
    stream = media.write(tmp_path / "a.vob", media.numbered(30)).read_bytes()
    (tmp_path / "ch01.mp4").write_bytes(b"IMKH\1\1\0\0\2\0\0\1".ljust(40, b"\0") + stream)
    reading = Reading(tmp_path / "ch01.mp4")
    assert (reading.times, reading.numbers) == (pytest.approx(STEADY, abs=0.002), list(range(30)))


def test_an_export_that_cannot_be_read_is_refused_with_those_that_can(tmp_path):
    (tmp_path / "a.g64").write_bytes(b"Genetec Omnicast Archive v5.31" + bytes(range(256)) * 20)
    with pytest.raises(SourceError, match=r"MP4, .* DAV, and raw H\.264"):
        Reading(tmp_path / "a.g64")


def test_a_raw_files_rate_is_found_in_its_encoders_note():
    reading = Reading(fault("no-rate.h265"))
    assert (reading.times[91], reading.warning) == (pytest.approx(9.1), None)


@pytest.fixture(params=["h265", "mjpeg"])
def rateless(request, tmp_path):
    path = tmp_path / f"a.{request.param}"
    if request.param == "h265":
        path.write_bytes(re.sub(b"fps=", b"xyz=", fault("no-rate.h265").read_bytes()))
    else:
        path.write_bytes(b"".join(cv2.imencode(".jpg", x)[1].tobytes() for x in media.numbered(30)))
    return path


def test_an_unknown_rate_is_a_warning_and_can_be_stated(rateless):
    assumed, stated = Reading(rateless), Reading(rateless, fps=4)
    assert (assumed.times[20], assumed.warning) == (pytest.approx(0.8), "RateUnknown")
    assert (stated.times[20], stated.warning) == (pytest.approx(5), None)


def test_a_stated_rate_outranks_a_raw_files_own_but_not_timestamps(tmp_path):
    raw, timed = (media.write(tmp_path / x, media.numbered(11)) for x in ("a.h264", "a.mp4"))
    assert [Reading(x, fps=2).times[10] for x in (raw, timed)] == pytest.approx([5, 1])


def test_a_raw_file_on_a_server_is_a_recording(tmp_path):
    media.write(tmp_path / "a.h264", media.numbered(30))
    with folder_server(tmp_path) as url:
        assert Reading(f"{url}/a.h264").times == pytest.approx(STEADY)


def test_a_vendors_oversized_sei_is_no_damage():
    reading = Reading(fault("vendor-sei.h264"))
    assert (len(reading.frames), reading.counters.damaged) == (140, 0)
    assert not any(frame.damaged for frame in reading.frames)


@pytest.mark.parametrize(
    ("name", "codec", "unit"), [("a.h265", "libx265", b"\x7c\1"), ("a.h264", "libx264", b"\x1e")]
)
def test_a_vendors_own_units_between_the_frames_are_no_damage(tmp_path, name, codec, unit):
    path = media.write(tmp_path / name, media.numbered(12), codec=codec)
    extra = b"\0\0\1" + unit + b"vendor\x80"
    path.write_bytes(b"".join(extra + each for each, _ in media.payloads(path)))
    reading = Reading(path)
    assert (reading.numbers, reading.counters.damaged) == (list(range(12)), 0)
