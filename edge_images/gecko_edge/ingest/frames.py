"""A decoded frame, and the cheap ways to get pixels out of it."""

import threading
from dataclasses import dataclass, field
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from gecko_core.vision.detectors import Image
from gecko_core.vision.geometry import Box

_ROTATIONS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}
_LUMA_FIRST = {"yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "yuvj444p", "nv12", "gray"}


def padded(content: bytes) -> "av.Packet[Any]":
    """A packet for a decoder, which reads a little past the end."""
    packet: av.Packet[Any] = av.Packet(len(content))
    packet.update(content)
    return packet


@dataclass(frozen=True, slots=True)
class Frame:
    raw: av.VideoFrame
    time_s: float
    arrived_s: float
    quarter_turns: int
    """How far it must turn counterclockwise to be upright."""
    damaged: bool = False
    """It, or a frame since the last keyframe, did not decode cleanly."""
    pixel_aspect: float = 1.0
    """A stored pixel's width over its height."""
    converting: threading.Lock = field(default_factory=threading.Lock, compare=False, repr=False)
    """PyAV changes a frame's colour tags while it converts it, so threads take turns."""

    @property
    def shape(self) -> tuple[int, int]:
        """Width and height in square pixels, not yet upright."""
        return round(self.raw.width * self.pixel_aspect), self.raw.height

    @property
    def size(self) -> tuple[int, int]:
        """Width and height as a player shows them."""
        width, height = self.shape
        return (height, width) if self.quarter_turns % 2 else (width, height)

    def upright(self, pixels: Image) -> Image:
        if not self.quarter_turns:
            return pixels
        return np.asarray(cv2.rotate(pixels, _ROTATIONS[self.quarter_turns]))

    def luma(self) -> Image:
        """Brightness, not yet upright. For the usual formats it is the decoder's own memory."""
        raw = self.raw
        if raw.format.name not in _LUMA_FIRST:
            with self.converting:
                raw = raw.reformat(format="gray")
        plane = raw.planes[0]
        rows = np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size)
        return rows[: raw.height, : raw.width]

    def part(self, box: Box, size: tuple[int, int]) -> Image:
        """Converts only this box, in shares of the upright frame, to this width and height."""
        for _ in range(self.quarter_turns):
            box, size = (1 - box[3], box[0], 1 - box[1], box[2]), (size[1], size[0])
        with self.converting:
            scaled = _cropped(self.raw, box).reformat(
                *size, "bgr24", interpolation="AREA", threads=1
            )
        return self.upright(np.asarray(scaled.to_ndarray(), np.uint8))


def _cropped(raw: av.VideoFrame, box: Box) -> av.VideoFrame:
    """It shares the frame's memory."""
    left, top, right, bottom = np.rint(np.multiply(box, (raw.width, raw.height) * 2)).astype(int)
    width, height = max(2, right - left), max(2, bottom - top)
    left = min(left, raw.width - width) // 2 * 2  # an odd one would swap NV12's two colours
    graph = av.filter.Graph()
    graph.threads = 1
    source = graph.add(
        "buffer",
        video_size=f"{raw.width}x{raw.height}",
        pix_fmt=raw.format.name,
        time_base="1",
        colorspace=str(raw.colorspace),
        range=str(raw.color_range),
    )
    crop = graph.add("crop", f"{width}:{height}:{left}:{top}:exact=1")
    graph.link_nodes(source, crop, graph.add("buffersink")).configure()
    graph.vpush(raw)
    return graph.vpull()


class Scaler:
    """Scales and converts in one step. It keeps FFmpeg's tables, which cost more than one frame."""

    def __init__(self) -> None:
        self._reformatter = VideoReformatter()

    def image(self, frame: Frame, longer_px: int) -> Image:
        scale = longer_px / max(frame.shape)
        width, height = (max(2, round(side * scale / 2) * 2) for side in frame.shape)
        with frame.converting:
            scaled = self._reformatter.reformat(
                frame.raw, width, height, "bgr24", interpolation="FAST_BILINEAR", threads=1
            )
        return frame.upright(np.asarray(scaled.to_ndarray(), np.uint8))
