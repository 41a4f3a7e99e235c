"""A camera's footage: one lap, cut from the second halves of one clip or two."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from itertools import chain, cycle, islice
from pathlib import Path

import av
import cv2

from benchmarks.evaluation import HOME, journal
from benchmarks.scoring import Golden
from gecko_core.vision.detectors import Image
from tests.harness import data, media

LAP_S = 30
"""A run is scored lap by lap. With two clips, the scene changes half-way."""
_TAIL_S = 4


@dataclass(frozen=True)
class _Clip:
    name: str
    fps: Fraction
    frames: int
    size: tuple[int, int]


@dataclass(frozen=True)
class Footage:
    name: str
    """Its clips, joined by dots."""

    @property
    def scenes(self) -> list[str]:
        return self.name.split(".")

    @cached_property
    def fps(self) -> Fraction:
        return max(_clip(name).fps for name in self.scenes)

    @cached_property
    def size(self) -> tuple[int, int]:
        return max(_clip(name).size for name in self.scenes)

    @cached_property
    def golden(self) -> Golden:
        labels = {name: Golden.of(data.clip(name)) for name in self.scenes}
        frames, previous = {}, None
        for number, (clip, own) in enumerate(self._sources):
            if (clip, own) != previous and own in labels[clip.name].frames:
                scale = [ours / theirs for ours, theirs in zip(self.size, clip.size, strict=True)]
                frames[number] = [
                    tuple(edge * by for edge, by in zip(box, scale * 2, strict=True))
                    for box in labels[clip.name].frames[own]
                ]
            previous = clip, own
        return Golden(labels[self.scenes[0]].find, frames)

    @cached_property
    def path(self) -> Path:
        path = HOME / "footage" / f"{self.name}.mp4"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_name("partial.mp4")
            media.write(partial, self._images(), self.fps, gop=int(2 * self.fps)).replace(path)
        return path

    def write_run(self, path: Path, lead_frames: int, laps: int = 1) -> Path:
        """The laps, after a lead-in that repeats the first scene. A lap's first frame is numbered 0."""
        with av.open(self.path) as lap, av.open(path, "w") as out:
            video = lap.streams.video[0]
            stream, packets = (
                out.add_stream_from_template(video),
                [each for each in lap.demux(video) if each.size],
            )
            first_scene = packets[: len(packets) // len(self.scenes)]
            played = chain(
                islice(cycle(first_scene), lead_frames),
                packets * laps,
                packets[: int(_TAIL_S * self.fps)],
            )
            for index, packet in enumerate(played):
                marked = journal.numbered((index - lead_frames) % len(packets), packet)
                marked.pts = marked.dts = round(index / self.fps / video.time_base)
                marked.stream = stream
                out.mux(marked)
        return path

    @cached_property
    def _sources(self) -> list[tuple[_Clip, int]]:
        """For each frame: a clip and its frame. A half that is too short is repeated."""
        count = int(LAP_S * self.fps / len(self.scenes))
        return [
            (
                clip,
                clip.frames // 2 + int(n * clip.fps / self.fps) % (clip.frames - clip.frames // 2),
            )
            for clip in map(_clip, self.scenes)
            for n in range(count)
        ]

    def _images(self) -> Iterator[Image]:
        for name in self.scenes:
            wanted = [own for clip, own in self._sources if clip.name == name]
            images = media.read(name, max(wanted) - wanted[0] + 1, start=wanted[0])
            yield from (cv2.resize(images[own - wanted[0]], self.size) for own in wanted)


@cache
def _clip(name: str) -> _Clip:
    with av.open(data.clip(name)) as container:
        stream = container.streams.video[0]
        fps = Fraction(stream.average_rate).limit_denominator(2)
        return _Clip(name, fps, stream.frames, (stream.width, stream.height))
