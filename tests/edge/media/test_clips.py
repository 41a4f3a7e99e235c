import io

import av
import numpy as np
import pytest

from gecko_core.protocol.events import Batch, Claim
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


@pytest.mark.parametrize(
    ("camera", "query", "has_clips"),
    [
        ({"masks": MASKS}, {}, False),
        ({"masks": MASKS, "clips": {"despiteMasks": True}}, {}, True),
        ({}, {"clips": False}, False),
    ],
)
def test_masks_and_queries_can_forbid_clips(detector, walk, camera, query, has_clips):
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
