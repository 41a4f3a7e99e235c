"""`--video`: the footage again, with masks black, and zones, lines and boxes drawn."""

import time
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from gecko_cli.output.drawing import draw_box, draw_outline
from gecko_cli.output.recorder import Recording, TrackRow
from gecko_core.api.camera import CameraSpec
from gecko_core.vision.detectors import Image
from gecko_edge.analysis.masks import black_out
from gecko_edge.counters import Counters
from gecko_edge.ingest.decoder import LazyDecoder
from gecko_edge.ingest.frames import Frame, Scaler
from gecko_edge.ingest.source import Source, open_source

_TICK = Fraction(1, 90000)


def write_video(path: Path, recording: Recording) -> None:
    frames = recording.rows_by_frame()
    times, scaler = np.array([time_s for time_s, _ in frames]), Scaler()
    width, height = (side - side % 2 for side in recording.sizes[0])  # H.264 needs even sides
    with (
        open_source(recording.spec, None, time.time) as source,
        path.open("wb") as file,
        av.open(file, "w", "mp4") as out,
    ):
        rate = Fraction(source.fps).limit_denominator(1001)
        stream = out.add_stream(
            "h264", rate, {"preset": "veryfast"}, width=width, height=height, time_base=_TICK
        )
        shown_s = -np.inf
        for frame in every_frame(source):
            if not shown_s + _TICK < frame.time_s <= recording.last_s:
                continue
            image = np.ascontiguousarray(scaler.image(frame, max(frame.size)))
            image = black_out(image, recording.spec.masks)
            _draw(image, recording.spec, frames[np.abs(times - frame.time_s).argmin()][1])
            picture = av.VideoFrame.from_ndarray(image, "bgr24")
            picture.pts, picture.time_base, shown_s = (
                round((frame.time_s - times[0]) / _TICK),
                _TICK,
                frame.time_s,
            )
            out.mux(stream.encode(picture))
        out.mux(stream.encode(None))


def every_frame(source: Source) -> Iterator[Frame]:
    decoder = LazyDecoder(source, Counters())
    for packet in source.packets():
        yield from decoder.feed(packet)
    yield from decoder.feed(None)


def _draw(image: Image, camera: CameraSpec, rows: list[TrackRow]) -> None:
    for points in [zone.points for zone in camera.zones] + [line.points for line in camera.lines]:
        draw_outline(image, points)
    for row in rows:
        draw_box(image, row.box, f"{row.label} {row.track.rsplit('-', 1)[-1]}", row.track)
