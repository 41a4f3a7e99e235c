"""Writes a camera's packets as an MP4 file that browsers play."""

import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import chain

import av
import numpy as np

from gecko_edge.ingest.frames import Frame, Scaler, padded
from gecko_edge.ingest.source import Packet, Source

MAX_CLIP_BYTES = 8 * 2**20
_ENCODED_PX = 1280
_TICK = Fraction(1, 90000)
_TICK_S = float(_TICK)
# At most 2 Mbit/s, so that the longest clip stays within the limit.
_LONE_FRAME_S = 0.1
_ENCODER_OPTIONS = {
    "preset": "ultrafast",
    "crf": "26",
    "maxrate": "2M",
    "bufsize": "2M",
    "threads": "1",
}


def copied(source: Source, packets: Sequence[Packet]) -> bytes:
    """Packets lose their decode times on the way, so those are made again from their display times."""
    times_s = [each.time_s - packets[0].time_s for each in packets]
    in_order_s = sorted(times_s)
    delay_s = max(early - late for early, late in zip(in_order_s, times_s, strict=True))
    frame_s = in_order_s[-1] / (len(packets) - 1) if in_order_s[-1] else _LONE_FRAME_S
    file, dts = io.BytesIO(), None
    with av.open(file, "w", "mp4") as out:
        stream = out.add_stream_from_template(source.stream)
        stream.time_base = _TICK
        stream.width, stream.height = source.size(packets[0])
        stream.codec_context.sample_aspect_ratio = Fraction(source.pixel_aspect).limit_denominator(
            1000
        )
        if source.stream.codec_context.name == "hevc":
            stream.codec_context.codec_tag = "hvc1"  # Safari does not play FFmpeg's hev1
        for packet, shown_s, decoded_s in zip(packets, times_s, in_order_s, strict=True):
            if file.tell() + packet.raw.size > MAX_CLIP_BYTES:
                break
            copy = av.Packet(bytes(packet.raw))
            dts = (
                round((decoded_s - delay_s) / _TICK_S)
                if dts is None
                else max(dts + 1, round((decoded_s - delay_s) / _TICK_S))
            )
            copy.pts, copy.dts, copy.time_base = max(dts, round(shown_s / _TICK_S)), dts, _TICK
            copy.duration = round(frame_s / _TICK_S)  # or the last frame may be cut off
            copy.is_keyframe, copy.stream = packet.is_key, stream
            out.mux(copy)
    return file.getvalue()


def encoded(
    decoder: av.VideoCodecContext, pixel_aspect: float, packets: Sequence[Packet], start_s: float
) -> bytes:
    """The frames from `start_s` on, in H.264. `packets` start at a keyframe before that."""
    frames = (each for each in _decoded(decoder, pixel_aspect, packets) if each.time_s >= start_s)
    if not (first := next(frames, None)):
        raise ValueError("no frame can be decoded")
    file, scaler, pts = io.BytesIO(), Scaler(), -1
    longer_px = min(_ENCODED_PX, max(first.size))
    height, width = scaler.image(first, longer_px).shape[:2]
    with av.open(file, "w", "mp4") as out:
        stream = out.add_stream(
            "h264", 25, dict(_ENCODER_OPTIONS), width=width, height=height, time_base=_TICK
        )
        for frame in chain([first], frames):
            image = np.ascontiguousarray(scaler.image(frame, longer_px))
            picture = av.VideoFrame.from_ndarray(image, "bgr24")
            pts = 0 if frame is first else max(pts + 1, round((frame.time_s - start_s) / _TICK_S))
            picture.pts, picture.time_base = pts, _TICK
            out.mux(stream.encode(picture))
        out.mux(stream.encode(None))
    return file.getvalue()


def _decoded(
    decoder: av.VideoCodecContext, pixel_aspect: float, packets: Sequence[Packet]
) -> Iterator[Frame]:
    decoder.thread_count = 1
    times_s = iter(sorted(each.time_s for each in packets))  # frames come out in display order
    for copy in chain((padded(bytes(each.raw)) for each in packets), [None]):
        with suppress(av.FFmpegError):
            for picture, time_s in zip(decoder.decode(copy), times_s, strict=False):
                turns = round(picture.rotation / 90) % 4
                yield Frame(picture, time_s, 0, turns, pixel_aspect=pixel_aspect)
