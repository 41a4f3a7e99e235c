"""The picture that goes with an event."""

import hashlib
from collections.abc import Sequence

import cv2

from gecko_core.protocol.events import Event
from gecko_core.vision.detectors import Image

SNAPSHOT_PX = 640
_QUALITY = 80


def encode_jpeg(image: Image, quality: int = _QUALITY) -> bytes:
    return cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, quality))[1].tobytes()


def illustrate(events: Sequence[Event], image: Image) -> tuple[list[Event], dict[str, bytes]]:
    """The events of one frame share one picture, which is named after its content."""
    jpeg = encode_jpeg(image)
    name = f"{hashlib.sha256(jpeg).hexdigest()[:32]}.jpg"
    return [each.with_data(snapshot=name) for each in events], {name: jpeg}
