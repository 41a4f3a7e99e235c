import io
import itertools
import time

import av
import numpy as np
import pytest

from gecko_core.api.camera import CameraSpec, Clips
from gecko_core.protocol.events import Batch, Claim
from gecko_edge.ingest.source import open_source
from gecko_edge.media.clips import ClipCutter, wait_for_clips
from gecko_edge.media.mp4 import MAX_CLIP_BYTES, copied
from gecko_edge.pod.outbox import Outbox
from tests.harness import builders, events, media, parade
from tests.harness.engines import Rig
from tests.harness.processes import eventually

MASKS = [{"name": "corner", "points": [[0.9, 0], [1, 0], [1, 0.1]]}]


def watch(detector, url, *queries, **camera):
    return Rig(
        detector,
        builders.assigned(builders.camera("gate", url, **camera), *queries),
        keeps_clips=True,
    )


def clips(rig):
    return {name: mp4 for batch in rig.batches for name, mp4 in batch.clips.items()}


def decoded(mp4):
    with av.open(io.BytesIO(mp4)) as container:
        return [
            (frame.time, frame.to_ndarray(format="bgr24")) for frame in container.decode(video=0)
        ]


@pytest.mark.parametrize("options", [{}, {"b_frames": 2}, {"codec": "libx265"}])
def test_a_clip_holds_the_files_own_frames_from_before_its_event_to_after(
    detector, tmp_path, options
):
    empty, visit = media.room()
    path = media.write(
        tmp_path / "a.mp4", (each[::2, ::2] for each in empty * 8 + visit + empty * 5), **options
    )
    with watch(detector, path) as rig:
        rig.until("Ended")
    (appeared,), (gone,) = rig.events("appeared"), rig.events("disappeared")
    frames, original = decoded(clips(rig)[appeared.data.clip]), decoded(path.read_bytes())
    offset_s = appeared.data.clip_offset_seconds
    assert (
        gone.data.clip is None
        and 3 <= offset_s <= 4
        and frames[-1][0] - frames[0][0] == pytest.approx(offset_s + 3, abs=0.45)
    )
    first = round((appeared.data.seconds - offset_s) * 10)
    assert all(
        np.array_equal(ours, theirs)
        for (_, ours), (_, theirs) in zip(frames[:-3], original[first:], strict=False)
    )


def test_clips_of_a_live_camera_come_from_its_sharper_stream(detector, cameras, walk, tmp_path):
    sharp = cameras.play(parade.write(tmp_path / "sharp.mp4"))
    with watch(detector, cameras.play(walk), clips={"url": sharp, "afterSeconds": 1}) as rig:
        frames = decoded(next(iter(eventually(lambda: clips(rig)).values())))
    cameras.stop_all()
    numbers = [parade.frame_number(image) for _, image in frames]
    assert len(numbers) >= 8 and set(np.diff(numbers)) == {1}


def test_clips_come_from_the_analysed_stream_while_the_sharper_one_fails(detector, cameras, walk):
    with watch(
        detector, cameras.play(walk), clips={"url": cameras.url(), "afterSeconds": 0}
    ) as rig:
        (_, image), *_ = decoded(next(iter(eventually(lambda: clips(rig)).values())))
        assert image.shape[1::-1] == (rig.report().width, rig.report().height)
    cameras.stop_all()


@pytest.mark.parametrize(
    ("camera", "query", "has_clips"),
    [
        ({"masks": MASKS}, {}, False),
        ({"masks": MASKS, "clips": {"despiteMasks": True}}, {}, True),
        ({"blur": ["person"], "clips": {"despiteMasks": True}}, {}, False),
        ({"blur": ["person"], "clips": {"despiteBlur": True}}, {}, True),
        ({}, {"clips": False}, False),
    ],
)
def test_masks_blur_and_queries_can_forbid_clips(detector, walk, camera, query, has_clips):
    with watch(detector, walk, builders.query("people", **query), **camera) as rig:
        rig.until("Ended")
    named = {each.data.clip for each in rig.events("appeared")} - {None}
    assert named == clips(rig).keys() and len(named) == has_clips


def test_a_full_outbox_gives_up_clips_before_events(tmp_path):
    outbox = Outbox(tmp_path / "outbox.db", 50_000)
    for number in range(20):
        outbox.put(events.batch(events.event(number)))
        outbox.put(
            Batch(
                claim=Claim(binding_uid="gate", epoch=1, time_s=0),
                clips={f"{number:032x}.mp4": bytes(10_000)},
            )
        )
    assert (outbox.events, outbox.lost_events, outbox.oldest()[1].count(".mp4")) == (20, 0, 2)


def cut(path, event_s, live=False):
    """The clip of one event, and the event's place in it."""
    shipped, covered = [], None
    cutter = ClipCutter(Clips(), lambda _, content: shipped.append(content))
    with open_source(CameraSpec(url=str(path)), None, time.time) as source:
        packets = list(source.packets())
        source.live = live
        for packet in packets:
            cutter.add(source, packet)
            covered = covered or (packet.time_s >= event_s and cutter.cover(event_s))
        cutter.flush(source)
    wait_for_clips()
    return shipped[0], covered[1]


@pytest.fixture(scope="module")
def long_groups(tmp_path_factory):
    """A keyframe every 12 s, at 8 Mbit/s. Filler data gives it that rate, and costs no decoding."""
    folder = tmp_path_factory.mktemp("long")
    small = media.write(folder / "a.h264", media.numbered(280), gop=120)
    filler = b"\0\0\1\x0c" + b"\xff" * 100_000 + b"\x80"
    (folder / "b.h264").write_bytes(b"".join(each + filler for each, _ in media.payloads(small)))
    return folder / "b.h264"


@pytest.mark.parametrize(
    ("event_s", "live"), [(2, False), (11.5, False), (13, False), (20, True), (23.9, False)]
)
def test_a_clip_holds_its_event_however_far_apart_the_keyframes_are(long_groups, event_s, live):
    content, offset_s = cut(long_groups, event_s, live)
    frames = decoded(content)
    _, shown = min(frames, key=lambda each: abs(each[0] - offset_s))
    assert media.number_of(shown) == pytest.approx(event_s * 10 % 45, abs=1.01)
    assert offset_s >= 1 and frames[-1][0] >= offset_s + 2.8 and len(content) <= MAX_CLIP_BYTES


@pytest.mark.parametrize("name", ["a.mp4", "a.ts"])
def test_an_h265_clip_has_the_tag_that_safari_plays_and_its_true_shape(tmp_path, name):
    path = media.write(tmp_path / name, media.numbered(20), codec="libx265", pixel_aspect=2)
    content, _ = cut(path, 1)
    with av.open(io.BytesIO(content)) as container:
        stream = container.streams.video[0]
        assert (stream.codec_tag, stream.sample_aspect_ratio) == ("hvc1", 2)
    assert len(decoded(content)) == 20


def test_an_h265_clip_of_a_live_camera_plays(cameras, tmp_path):
    url = cameras.play(media.write(tmp_path / "a.mp4", media.numbered(8), codec="libx265", gop=2))
    with open_source(CameraSpec(url=url), None, time.time) as source:
        content = copied(source, list(itertools.islice(source.packets(), 4)))
    cameras.stop(url)
    assert b"hvc1" in content and len(decoded(content)) == 4
