"""Cuts a clip in two by frame number, so that one half can be learned from and the other scored."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np

from benchmarks.scoring import Golden


@dataclass(frozen=True)
class Halves:
    clip: Path
    first: Path
    second: Path
    middle: int
    """The clip's frame that the second half starts with."""

    @classmethod
    def of(cls, clip: Path, folder: Path) -> "Halves":
        first, second = (folder / half / clip.name for half in ("first", "second"))
        with av.open(clip) as container:
            count = container.streams.video[0].frames
        for path, frames in (first, range(count // 2)), (second, range(count // 2, count)):
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                write_frames(clip, path, frames)
        return cls(clip, first, second, count // 2)

    @property
    def golden(self) -> Golden:
        """Of the second half."""
        whole = Golden.of(self.clip)
        return Golden(
            whole.find,
            {n - self.middle: boxes for n, boxes in whole.frames.items() if n >= self.middle},
        )


def write_frames(clip: Path, path: Path, frames: range) -> None:
    """Nearly without loss, and with a keyframe every 2 s like the clip's own."""
    with av.open(clip) as source, av.open(path, "w") as out:
        stream = source.streams.video[0]
        options = {
            "crf": "14",
            "preset": "veryfast",
            "g": str(round(2 * stream.average_rate)),
            "bf": "0",
        }
        encoder = out.add_stream(
            "h264", stream.average_rate, options, width=stream.width, height=stream.height
        )
        for number, frame in enumerate(source.decode(stream)):
            if number in frames:
                frame.pts, frame.time_base = number - frames.start, 1 / stream.average_rate
                frame.pict_type = av.video.frame.PictureType.NONE
                out.mux(encoder.encode(frame))
        out.mux(encoder.encode(None))


def frames_at(path: Path, numbers: Collection[int]) -> dict[int, np.ndarray]:
    """The frames with these numbers, from a video of constant rate. Only that stretch is decoded."""
    found = {}
    with av.open(path) as container:
        stream = container.streams.video[0]
        start, ticks = stream.start_time or 0, 1 / stream.average_rate / stream.time_base
        container.seek(start + round(min(numbers, default=0) * ticks), stream=stream)
        for frame in container.decode(stream):
            if (number := round((frame.pts - start) / ticks)) in numbers:
                found[number] = frame.to_ndarray(format="bgr24")
            if number >= max(numbers, default=0):
                break
    return found
