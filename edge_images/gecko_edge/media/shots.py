"""The pictures of one analysed frame that may leave the pod: its snapshot, and views of its objects."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from gecko_core.api.camera import Area
from gecko_core.protocol.views import VIEW_PX, Sighting
from gecko_core.vision.detectors import Image
from gecko_edge.analysis.masks import black_out
from gecko_edge.ingest.frames import Frame


@dataclass(frozen=True)
class Shots:
    """Each is made only when it is asked for."""

    snapshot: Callable[[], Image]
    view: Callable[[Sighting], Image]

    @classmethod
    def of_snapshot(cls, snapshot: Callable[[], Image]) -> "Shots":
        """Its views show no more than the snapshot does."""
        once = cache(snapshot)
        return cls(once, lambda sighting: _view_of_picture(once(), sighting))


def view_of_frame(frame: Frame, masks: Sequence[Area], sighting: Sighting) -> Image:
    """In all the detail that the camera sent."""
    width, height = frame.size
    left, top, right, bottom = sighting.region_in(width, height)
    box = left / width, top / height, right / width, bottom / height
    return black_out(frame.part(box, _view_size(right - left, bottom - top)), masks, box)


def _view_of_picture(picture: Image, sighting: Sighting) -> Image:
    left, top, right, bottom = sighting.region_in(picture.shape[1], picture.shape[0])
    pixels, size = picture[top:bottom, left:right], _view_size(right - left, bottom - top)
    # Also where the size stays, this is a copy, so the whole picture is not kept alive.
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)


def _view_size(width: int, height: int) -> tuple[int, int]:
    scale = min(1, VIEW_PX / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))
