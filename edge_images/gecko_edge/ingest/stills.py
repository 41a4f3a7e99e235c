"""Still pictures as a video's packets: those of a folder, and those that a URL gives one at a time."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import av
import cv2
from av.container import InputContainer

from gecko_edge.ingest.faults import SourceError
from gecko_edge.ingest.frames import padded

RawPackets = Iterator["av.Packet[Any]"]
Opener = Callable[[str], InputContainer]

SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff")
_JPEG_START = b"\xff\xd8"
_QUALITY = 95


def holds_pictures(container: InputContainer) -> bool:
    name = container.format.name
    return name in ("image2", "mjpeg") or name.endswith("_pipe")


def files_in(folder: Path, suffixes: Sequence[str]) -> list[Path]:
    """By name, with numbers in order: 2.jpg comes before 10.jpg."""
    try:
        paths = [
            each
            for each in folder.iterdir()
            if each.suffix.lower() in suffixes and not each.name.startswith(".")
        ]
    except OSError as error:
        raise SourceError("PathNotFound", str(error.strerror).lower()) from None
    return sorted(paths, key=lambda each: (_with_numbers(each.stem.casefold()), each.name))


def jpegs(paths: Sequence[Path], open_file: Opener) -> Iterator[bytes]:
    """One decoder serves a whole folder, so pictures of other kinds are converted."""
    for path in paths:
        try:
            content = path.read_bytes()
            if not content.startswith(_JPEG_START):
                with open_file(f"file:{path}") as picture:
                    pixels = next(picture.decode(video=0)).to_ndarray(format="bgr24")
                content = cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, _QUALITY))[
                    1
                ].tobytes()
        except (OSError, av.FFmpegError, SourceError, StopIteration, IndexError):
            content = _JPEG_START  # it keeps its place in time, and counts as damaged
        yield content


def as_keyframe(content: bytes) -> "av.Packet[Any]":
    packet = padded(content)
    packet.is_keyframe = True
    return packet


def polled(
    first: InputContainer, fetch: Callable[[], InputContainer], period_s: Callable[[], float]
) -> RawPackets:
    """The pictures of one answer after another. An answer that never ends is an MJPEG stream."""
    answer, asked_s = first, time.monotonic()
    while True:
        try:
            if not holds_pictures(answer):
                raise SourceError("NotVideo", "the answer is no longer a picture")
            yield from answer.demux(video=0)
        finally:
            if answer is not first:  # its stream holds the decoder
                answer.close()
        time.sleep(max(0, asked_s + period_s() - time.monotonic()))
        asked_s = time.monotonic()
        answer = fetch()


def _with_numbers(name: str) -> list[Any]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", name))]
