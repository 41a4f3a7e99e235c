"""Files as people really have them."""

import struct

import av
import cv2
import numpy as np
import pytest

from benchmarks.scoring import Golden, by_frame, recalled
from tests.harness import data, media
from tests.harness.builders import query
from tests.harness.engines import run_file

SIZE = (512, 384)


@pytest.fixture(scope="module")
def images():
    return media.read("pets09-campus", 40, SIZE)


@pytest.fixture(scope="module")
def clean(detector, walk):
    tracks = run_file(detector, walk).tracks()
    assert len(tracks) >= 4
    return tracks


def agreement(rig, clean, scale=(1, 1)):
    ours = {
        frame: [np.array(box) / (scale * 2) for box in boxes]
        for frame, boxes in by_frame(rig.tracks()).items()
    }
    return Golden([], by_frame(clean)).f1(ours)


@pytest.mark.parametrize("name", ["a.mkv", "a.ts", "a.mov", "a.flv", "café: 100%d.mp4"])
def test_another_container_gives_the_very_same_boxes(detector, walk, clean, tmp_path, name):
    rig = run_file(detector, media.remux(walk, tmp_path / name))
    assert rig.outcome.fault is None
    assert {t: list(b) for t, b in rig.tracks().items()} == {t: list(b) for t, b in clean.items()}
    assert np.array([box for b in rig.tracks().values() for box in b.values()]) == pytest.approx(
        np.array([box for b in clean.values() for box in b.values()]), abs=0.01
    )


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("b-frames.mp4", {"b_frames": 3}),
        ("b-frames.avi", {"b_frames": 2}),
        ("b-frames.h264", {"b_frames": 2}),
        ("h265.mp4", {"codec": "libx265", "b_frames": 3}),
        ("ten-bit.mkv", {"pix_fmt": "yuv420p10le"}),
        ("mjpeg.avi", {"codec": "mjpeg", "pix_fmt": "yuvj420p"}),
        ("mpeg4.avi", {"codec": "mpeg4"}),
        ("vp8.webm", {"codec": "libvpx"}),
        ("one-keyframe.mp4", {"gop": 1000}),
    ],
)
def test_other_codecs_find_the_same_objects_in_the_same_frames(
    detector, images, clean, tmp_path, name, options
):
    rig = run_file(detector, media.write(tmp_path / name, images, **options))
    assert (rig.outcome.fault, rig.counters().damaged, rig.recorder.recordings[0].frames) == (
        None,
        0,
        40,
    )
    assert agreement(rig, clean) > 0.8


@pytest.mark.parametrize(("size", "pix_fmt"), [((849, 481), "yuv444p"), ((426, 240), "yuv420p")])
def test_odd_sizes_and_padded_rows_do_not_shear(detector, tmp_path, size, pix_fmt):
    frames = media.read("intel-room", 10, start=80)
    usual = run_file(detector, media.write(tmp_path / "a.mp4", frames))
    odd = run_file(
        detector,
        media.write(
            tmp_path / "b.mp4", [cv2.resize(each, size) for each in frames], pix_fmt=pix_fmt
        ),
    )
    assert (odd.outcome.width, odd.outcome.height, len(usual.tracks())) == (*size, 1)
    assert agreement(odd, usual.tracks(), (size[0] / 768, size[1] / 432)) == 1


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_rotation_metadata_is_applied(detector, images, clean, tmp_path, turns):
    rig = run_file(
        detector,
        media.write(
            tmp_path / "phone.mp4", [np.rot90(each, -turns) for each in images], rotation=90 * turns
        ),
    )
    assert (rig.outcome.width, rig.outcome.height) == SIZE
    assert agreement(rig, clean) > 0.8


def test_zones_and_tracks_survive_a_change_of_resolution(detector, tmp_path):
    frames = media.read("intel-room", 30, start=80)
    parts = (
        media.write(tmp_path / "a.ts", frames[:15]),
        media.write(tmp_path / "b.ts", [each[::2, ::2] for each in frames[15:]]),
    )
    (tmp_path / "both.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    zone = {"name": "floor", "points": [[0.2, 0.6], [0.9, 0.6], [0.9, 1], [0.2, 1]]}
    rig = run_file(detector, tmp_path / "both.ts", query("q", rule={"zone": "floor"}), zones=[zone])
    appeared, gone = rig.events()
    assert (appeared.data.width, gone.data.width, gone.data.reason) == (768, 384, "FootageEnded")
    assert np.array(gone.data.box) * 2 == pytest.approx(appeared.data.box, abs=40)


@pytest.mark.parametrize("fault", ["variable rate", "60 s ahead", "absent"])
def test_a_10_s_dwell_fires_at_10_s_whatever_the_timestamps(detector, tmp_path, fault):
    frames = media.read("intel-room", 1, (384, 216), start=80) * 120
    times = {
        "variable rate": [n / 20 if n < 60 else 3 + (n - 60) / 5 for n in range(120)],
        "60 s ahead": [n / 10 + 60 * (n > 40) for n in range(120)],
    }.get(fault)
    name = {"variable rate": "a.mkv", "60 s ahead": "a.ts", "absent": "a.h264"}[fault]
    path = media.write(tmp_path / name, frames, times=times)
    rig = run_file(detector, path, query("q", rule={"type": "Dwells", "seconds": 10}))
    (event,) = rig.events()
    assert event.data.seconds == pytest.approx(10, abs=0.11)
    warning = rig.outcome.fault and rig.outcome.fault.reason
    assert warning == ("TimestampsJump" if fault == "60 s ahead" else None)


def test_joining_mid_gop_and_damaged_packets_are_survived_and_counted(
    detector, walk, clean, tmp_path
):
    def damage(index, packet):
        if index == 14:
            content = bytes(packet)
            packet.update(content[:-900] + bytes(range(1, 226)) * 4)
        return packet if index >= 3 else None

    rig = run_file(detector, media.remux(walk, tmp_path / "a.ts", damage))
    assert rig.counters().damaged >= 1
    assert rig.recorder.recordings[0].frames == 30  # from the first keyframe
    well_again = {frame - 10: boxes for frame, boxes in by_frame(clean).items() if frame >= 22}
    assert Golden([], well_again).f1(by_frame(rig.tracks())) > 0.85


@pytest.mark.parametrize(
    ("name", "options"), [("a.mp4", {"movflags": "faststart"}), ("a.mkv", None)]
)
def test_a_truncated_file_gives_what_it_holds_and_a_warning(
    detector, walk, tmp_path, name, options
):
    path = media.remux(walk, tmp_path / name, options=options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    rig = run_file(detector, path)
    assert (rig.outcome.state, rig.outcome.fault.reason) == ("Ended", "Truncated")
    assert 10 < rig.recorder.recordings[0].frames < 30
    assert rig.events("appeared")


def test_a_frame_past_the_limit_is_refused_before_it_is_decoded(detector, tmp_path):
    jpeg = bytearray(cv2.imencode(".jpg", np.zeros((16, 16, 3), np.uint8))[1])
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, 9000, 9000)
    (tmp_path / "huge.mjpeg").write_bytes(bytes(jpeg + bytes(400_000)) * 3)
    rig = run_file(detector, tmp_path / "huge.mjpeg")
    assert (rig.outcome.fault.reason, rig.counters().decoded) == ("FrameTooLarge", 0)


def test_audio_alone_is_not_video(detector, tmp_path):
    with av.open(tmp_path / "a.wav", "w") as out:
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.int16), "s16", "mono")
        frame.sample_rate = 8000
        out.mux(out.add_stream("pcm_s16le", 8000, layout="mono").encode(frame))
    assert run_file(detector, tmp_path / "a.wav").outcome.fault.reason == "NotVideo"


def test_tiles_find_people_too_small_for_the_whole_frame(detector, images, clean, tmp_path):
    canvas = [
        np.pad(each, ((600, 456), (700, 708), (0, 0)), constant_values=110) for each in images[:10]
    ]
    path = media.write(tmp_path / "large.mp4", canvas)
    people = {
        t: {n: np.array(boxes[n]) + (700, 600) * 2 for n in range(10)}
        for t, boxes in clean.items()
        if {0, 9} <= boxes.keys()
    }
    whole = query("people", rate={"skipping": "AIMD"})  # no crops
    assert recalled(people, by_frame(run_file(detector, path, whole).tracks())) == 0
    assert recalled(people, by_frame(run_file(detector, path, tiles=4).tracks())) >= 3


@pytest.mark.parametrize(
    ("codec", "decoder"), [("libx264", "avdec_h264"), ("libx265", "avdec_h265")]
)
def test_a_named_gstreamer_decoder_finds_the_same_objects(
    detector, images, clean, tmp_path, codec, decoder
):
    data.tool("gst-launch-1.0")
    rig = run_file(
        detector,
        media.write(tmp_path / "a.mp4", images, codec=codec, b_frames=2),
        gstreamerDecoder=decoder,
    )
    assert (rig.outcome.fault, rig.recorder.recordings[0].frames) == (None, 40)
    assert agreement(rig, clean) > 0.8


def test_a_gstreamer_element_that_prints_does_not_spoil_the_video(
    detector, walk, tmp_path, monkeypatch
):
    """The script stands for NVIDIA's decoder."""
    talker = tmp_path / "gst-launch-1.0"
    real = data.tool("gst-launch-1.0")
    talker.write_text(f'#!/bin/sh\necho "Opening in BLOCKING MODE"\nexec {real} "$@"\n')
    talker.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    rig = run_file(detector, walk, gstreamerDecoder="avdec_h264")
    assert (rig.outcome.fault, rig.recorder.recordings[0].frames) == (None, 40)


def test_a_missing_gstreamer_decoder_is_named(detector, walk):
    data.tool("gst-launch-1.0")
    fault = run_file(detector, walk, gstreamerDecoder="nosuchdec").outcome.fault
    assert fault.reason == "DecoderFailed"
    assert "nosuchdec" in fault.message
