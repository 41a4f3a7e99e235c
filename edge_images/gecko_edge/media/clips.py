"""Cuts a short clip around each alert from the camera's own packets, without decoding them.

A clip is named when its first event is raised, and shipped when its last second has arrived. Alerts
that follow closely share it. Where the last keyframe is too far back for a copy to reach the event
within the size limit, the clip is encoded afresh.
"""

import logging
import threading
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import av

from gecko_core.api.camera import Clips
from gecko_edge.ingest.source import Packet, Source
from gecko_edge.media import mp4
from gecko_edge.media.mp4 import MAX_CLIP_BYTES

MAX_SHARED_S = 20.0
_MAX_KEPT_BYTES = 6 * MAX_CLIP_BYTES
_ROOM_BYTES = 0.8 * MAX_CLIP_BYTES
_LATE_EVENT_S = 3.0  # an idle scene's frames are analysed up to a group of pictures late
# Encoding takes seconds, for which a live stream cannot wait. One thread bounds its cost to the pod.
_ENCODER = ThreadPoolExecutor(1, "clips")
_ENCODER_QUEUE = threading.BoundedSemaphore(8)

log = logging.getLogger(__name__)


def wait_for_clips() -> None:
    """Returns once every clip that is being encoded, or waits to be, has been shipped."""
    _ENCODER.submit(lambda: None).result()


@dataclass
class _Clip:
    name: str
    start_s: float
    end_s: float
    copied: bool


class ClipCutter:
    def __init__(self, settings: Clips, ship: Callable[[str, bytes], None]) -> None:
        self.settings = settings
        self._ship = ship
        self._lock = threading.Lock()
        self._source: Source | None = None
        self._kept: list[Packet] = []
        self._kept_bytes = 0
        self._open: list[_Clip] = []

    def cover(self, time_s: float) -> tuple[str, float] | None:
        """The name of the clip that will show this moment, and how far into it the moment lies."""
        end_s = time_s + self.settings.after_seconds
        with self._lock:
            if not self._kept or self._kept[0].time_s > time_s:
                return None
            clip = self._open[-1] if self._open else None
            if (
                clip
                and clip.start_s <= time_s
                and end_s <= clip.start_s + MAX_SHARED_S
                and (not clip.copied or self._fits(clip.start_s, end_s))
            ):
                clip.end_s = max(clip.end_s, end_s)
            else:
                self._open.append(clip := self._new_clip(time_s, end_s))
            return clip.name, round(time_s - clip.start_s, 2)

    def add(self, source: Source, packet: Packet) -> None:
        with self._lock:
            if source is not self._source:
                self._source, self._kept, self._kept_bytes = source, [], 0
            full = self._kept_bytes > _MAX_KEPT_BYTES
            self._finish([clip for clip in self._open if packet.time_s > clip.end_s or full])
            if full:  # the last group of pictures stays, unless it is the only one
                self._forget(self._key_before(packet.time_s) or len(self._kept))
            if self._kept or packet.is_key:
                self._kept.append(packet)
                self._kept_bytes += packet.raw.size
            if packet.is_key:
                needed_s = packet.time_s - self.settings.before_seconds - _LATE_EVENT_S
                starts_s = (clip.start_s for clip in self._open)
                self._forget(self._key_before(min([needed_s, *starts_s])))

    def flush(self, closing: Source | None = None) -> None:
        """Ships open clips as far as they have come. A source must say so before it closes."""
        with self._lock:
            if closing in (None, self._source):
                self._finish(list(self._open))
                self._source, self._kept, self._kept_bytes = None, [], 0

    def _new_clip(self, time_s: float, end_s: float) -> _Clip:
        """A copy from the earliest keyframe that it needs and has room for, if there is one."""
        name, wanted_s = f"{uuid.uuid4().hex}.mp4", time_s - self.settings.before_seconds
        for key in self._kept[self._key_before(wanted_s) :]:
            if (
                key.is_key
                and key.time_s <= time_s
                and self._fits(key.time_s, min(end_s, time_s + 1))
            ):
                return _Clip(name, key.time_s, end_s, copied=True)
        start_s = max(wanted_s, self._kept[0].time_s)
        return _Clip(name, start_s, end_s, copied=False)

    def _forget(self, count: int) -> None:
        self._kept_bytes -= sum(each.raw.size for each in self._kept[:count])
        del self._kept[:count]

    def _key_before(self, time_s: float) -> int:
        return max(
            (i for i, each in enumerate(self._kept) if each.is_key and each.time_s <= time_s),
            default=0,
        )

    def _fits(self, start_s: float, end_s: float) -> bool:
        """What has not yet arrived is taken to come at the rate so far."""
        last_s = self._kept[-1].time_s
        arrived = sum(each.raw.size for each in self._kept if start_s <= each.time_s <= end_s)
        bytes_per_s = self._kept_bytes / max(last_s - self._kept[0].time_s, 1)
        return arrived + bytes_per_s * max(0, end_s - last_s) < _ROOM_BYTES

    def _finish(self, clips: Sequence[_Clip]) -> None:
        for clip in clips:
            self._open.remove(clip)
            if not (self._source and self._kept):
                continue
            source, packets = self._source, self._kept[self._key_before(clip.start_s) :]
            if clip.copied:
                self._write(clip.name, partial(mp4.copied, source, packets))
                continue
            encode = partial(
                mp4.encoded, source.new_decoder(), source.pixel_aspect, packets, clip.start_s
            )
            if not source.live:
                self._write(clip.name, encode)
            elif _ENCODER_QUEUE.acquire(blocking=False):
                written = _ENCODER.submit(self._write, clip.name, encode)
                written.add_done_callback(lambda _: _ENCODER_QUEUE.release())
            else:
                log.warning("a clip is dropped, as too many wait to be encoded")

    def _write(self, name: str, make: Callable[[], bytes]) -> None:
        try:
            self._ship(name, make())
        except (av.FFmpegError, ValueError) as error:
            log.warning("a clip could not be written (%s)", type(error).__name__)
