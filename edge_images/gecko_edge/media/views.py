"""Keeps the best view of each track, and gives out those of the tracks that have raised events.

A crop is made only when a frame shows its track clearly better than before, and a view is encoded
only when it is given out.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gecko_core.protocol.sync import AssignedStream
from gecko_core.protocol.views import VIEW_PX, Sighting, View
from gecko_core.vision.detectors import Image
from gecko_core.vision.geometry import Floats, areas, intersections
from gecko_edge.analysis.track import Track, cut_sides
from gecko_edge.media.snapshots import encode_jpeg

WAIT_S = 10.0
"""While its track goes on, a view waits this long for a better one."""
_CLEARLY_BETTER = 1.2
_CUT_OFF_WEIGHT = 0.4
_JPEG_QUALITY = 90


@dataclass(frozen=True)
class Moment:
    """One analysed frame."""

    time_s: float
    """On the analyser's timeline."""
    unix_s: float
    seconds: float | None
    """The position in a file."""
    size: tuple[int, int]
    view: Callable[[Sighting], Image]


@dataclass(frozen=True)
class _Crop:
    pixels: Image
    unix_s: float
    sighting: Sighting


@dataclass
class _Best:
    quality: float = 0
    has_event: bool = False
    crop: _Crop | None = None
    """Until it is given out."""
    due_s: float = math.inf


class ViewPicker:
    def __init__(self, inherited: Mapping[str, float] | None = None) -> None:
        """`inherited` is what the previous owner's `dump` gave."""
        self._best = {track: _Best(quality, True) for track, quality in (inherited or {}).items()}

    def dump(self) -> dict[str, float]:
        """The tracks that have raised events, each with the quality that a new owner has to beat."""
        return {
            track: 0 if best.crop else round(best.quality, 2)
            for track, best in self._best.items()
            if best.has_event
        }

    def note_events(self, tracks: Iterable[str]) -> None:
        for track in tracks:
            self._best.setdefault(track, _Best()).has_event = True

    def look(
        self, moment: Moment, tracks: Sequence[Track], is_wanted: Callable[[Track], bool]
    ) -> None:
        if not (visible := [each for each in tracks if each.visible]):
            return
        for track, quality in zip(visible, _qualities(visible, moment.size), strict=True):
            best = self._best.get(track.id, _Best())
            if quality > _CLEARLY_BETTER * best.quality and is_wanted(track):
                best.quality, best.crop = float(quality), _crop(track, moment)
                self._best[track.id] = best
                best.due_s = min(best.due_s, moment.time_s + WAIT_S)

    def take(self, time_s: float, tracks: Sequence[Track]) -> list[View]:
        """The views that have waited long enough, and those of tracks that are no longer among these."""
        going_on, views = {each.id for each in tracks}, []
        for track, best in list(self._best.items()):
            if track not in going_on:
                del self._best[track]
            if best.has_event and best.crop and (track not in going_on or time_s >= best.due_s):
                views.append(_view(track, best.quality, best.crop))
                best.crop, best.due_s = None, math.inf
        return views


def wants_views(stream: AssignedStream) -> bool:
    """Whether any of its queries raises events about tracks."""
    return any(
        each.spec.events and not each.silent and not each.spec.rule.type.startswith("Count")
        for each in stream.queries
    )


def _qualities(tracks: Sequence[Track], size: tuple[int, int]) -> Floats:
    """A good view is large, sure, whole, and shares little of its box with other objects."""
    boxes = np.clip([each.box for each in tracks], 0, 1)
    own = areas(boxes)
    shared = (intersections(boxes, boxes).sum(axis=1) - own) / np.maximum(own, 1e-9)
    is_cut_off = cut_sides(boxes).any(axis=1)
    # A box that is suddenly larger than usual has most often taken in a neighbour.
    usual = np.minimum(own, np.prod([each.usual_size for each in tracks], axis=1))
    qualities: Floats = (
        np.minimum(np.sqrt(usual * size[0] * size[1]), VIEW_PX)
        * [each.score for each in tracks]
        * np.where(is_cut_off, _CUT_OFF_WEIGHT, 1)
        / (1 + 2 * shared)
    )
    return qualities


def _crop(track: Track, moment: Moment) -> _Crop:
    width, height = moment.size
    sighting = Sighting(
        box=(np.clip(track.box, 0, 1) * (width, height, width, height)).round(1).tolist(),
        width=width,
        height=height,
        score=round(track.score, 3),
        seconds=moment.seconds,
    )
    return _Crop(moment.view(sighting), moment.unix_s, sighting)


def _view(track: str, quality: float, crop: _Crop) -> View:
    jpeg = encode_jpeg(crop.pixels, _JPEG_QUALITY)
    return View(track=track, time_s=crop.unix_s, quality=quality, sighting=crop.sighting, jpeg=jpeg)
