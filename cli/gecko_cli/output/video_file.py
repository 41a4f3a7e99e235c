"""`--video`: the footage again, with masks black, and zones, lines and boxes drawn."""

import time
import zlib
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from gecko_cli.output.recorder import Recording, TrackRow
from gecko_core.api.camera import CameraSpec
from gecko_core.vision.detectors import Image
from gecko_edge.analysis.masks import black_out
from gecko_edge.counters import Counters
from gecko_edge.ingest.decoder import LazyDecoder
from gecko_edge.ingest.frames import Frame, Scaler
from gecko_edge.ingest.source import Source, open_source

_COLOURS = (
    (0, 159, 230),
    (233, 180, 86),
    (115, 200, 0),
    (66, 228, 240),
    (0, 94, 255),
    (200, 121, 230),
)
_WHITE, _BLACK = (255, 255, 255), (0, 0, 0)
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
        for frame in _every_frame(source):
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


def _every_frame(source: Source) -> Iterator[Frame]:
    decoder = LazyDecoder(source, Counters())
    for packet in source.packets():
        yield from decoder.feed(packet)
    yield from decoder.feed(None)


def _draw(image: Image, camera: CameraSpec, rows: list[TrackRow]) -> None:
    thickness, scale = max(1, round(image.shape[0] / 360)), max(0.4, image.shape[0] / 1300)
    for points in [zone.points for zone in camera.zones] + [line.points for line in camera.lines]:
        cv2.polylines(
            image,
            [(np.array(points) * image.shape[1::-1]).astype(np.int32)],
            True,
            _WHITE,
            thickness,
        )
    for row in rows:
        x1, y1, x2, y2 = map(round, row.box)
        colour, text = (
            _COLOURS[zlib.crc32(row.track.encode()) % len(_COLOURS)],
            f"{row.label} {row.track.rsplit('-', 1)[-1]}",
        )
        (text_width, text_height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, scale, 1)
        base = max(y1, text_height + 4)
        cv2.rectangle(image, (x1, y1), (x2, y2), colour, thickness)
        cv2.rectangle(
            image, (x1, base - text_height - 4), (x1 + text_width + 2, base), colour, cv2.FILLED
        )
        cv2.putText(
            image, text, (x1 + 1, base - 3), cv2.FONT_HERSHEY_SIMPLEX, scale, _BLACK, 1, cv2.LINE_AA
        )
