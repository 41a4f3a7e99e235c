"""Cuts a short clip around each alert from the camera's own packets, without decoding them.

A clip is named when its first event is raised, and shipped when its last second has arrived. Alerts
that follow closely share it.
"""

import io
import logging
import threading
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction

import av

from gecko_core.api.camera import Clips
from gecko_edge.ingest.source import Packet, Source

MAX_CLIP_BYTES = 8 * 2**20
MAX_SHARED_S = 20.0
_MAX_KEPT_BYTES = 2 * MAX_CLIP_BYTES
_LATE_EVENT_S = 3.0  # an idle scene's frames are analysed up to a group of pictures late
_TICK = Fraction(1, 90000)

log = logging.getLogger(__name__)


@dataclass
class _Clip:
    name: str
    start_s: float
    end_s: float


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
                and self._has_room(clip, end_s)
            ):
                clip.end_s = max(clip.end_s, end_s)
            else:
                start_s = self._kept[self._key_before(time_s - self.settings.before_seconds)].time_s
                self._open.append(clip := _Clip(f"{uuid.uuid4().hex}.mp4", start_s, end_s))
            return clip.name, round(time_s - clip.start_s, 2)

    def add(self, source: Source, packet: Packet) -> None:
        with self._lock:
            if source is not self._source:
                self._source, self._kept, self._kept_bytes = source, [], 0
            full = self._kept_bytes > _MAX_KEPT_BYTES
            self._finish([clip for clip in self._open if packet.time_s > clip.end_s or full])
            if full:
                self._kept, self._kept_bytes = [], 0
            if self._kept or packet.is_key:
                self._kept.append(packet)
                self._kept_bytes += packet.raw.size
            if packet.is_key:
                needed_s = packet.time_s - self.settings.before_seconds - _LATE_EVENT_S
                first = self._key_before(min([needed_s, *(clip.start_s for clip in self._open)]))
                self._kept_bytes -= sum(each.raw.size for each in self._kept[:first])
                del self._kept[:first]

    def flush(self, closing: Source | None = None) -> None:
        """Ships open clips as far as they have come. A source must say so before it closes."""
        with self._lock:
            if closing in (None, self._source):
                self._finish(list(self._open))
                self._source, self._kept, self._kept_bytes = None, [], 0

    def _key_before(self, time_s: float) -> int:
        return max(
            (i for i, each in enumerate(self._kept) if each.is_key and each.time_s <= time_s),
            default=0,
        )

    def _has_room(self, clip: _Clip, end_s: float) -> bool:
        kept_s = max(self._kept[-1].time_s - self._kept[0].time_s, 1)
        return self._kept_bytes / kept_s * (end_s - clip.start_s) < 0.8 * MAX_CLIP_BYTES

    def _finish(self, clips: Sequence[_Clip]) -> None:
        for clip in clips:
            self._open.remove(clip)
            if not (self._source and self._kept):
                continue
            try:
                self._ship(
                    clip.name, _mp4(self._source, self._kept[self._key_before(clip.start_s) :])
                )
            except (av.FFmpegError, ValueError) as error:
                log.warning("a clip could not be written (%s)", type(error).__name__)


def _mp4(source: Source, packets: Sequence[Packet]) -> bytes:
    """Packets lose their decode times on the way, so those are made again from their display times."""
    times_s = [each.time_s - packets[0].time_s for each in packets]
    in_order_s = sorted(times_s)
    delay_s = max(early - late for early, late in zip(in_order_s, times_s, strict=True))
    file, dts = io.BytesIO(), None
    with av.open(file, "w", "mp4") as out:
        stream = out.add_stream_from_template(source.stream)
        stream.time_base = _TICK
        stream.width, stream.height = source.size(packets[0])
        for packet, shown_s, decoded_s in zip(packets, times_s, in_order_s, strict=True):
            if file.tell() + packet.raw.size > MAX_CLIP_BYTES:
                break
            copy = av.Packet(bytes(packet.raw))
            dts = (
                round((decoded_s - delay_s) / _TICK)
                if dts is None
                else max(dts + 1, round((decoded_s - delay_s) / _TICK))
            )
            copy.pts, copy.dts, copy.time_base = max(dts, round(shown_s / _TICK)), dts, _TICK
            copy.is_keyframe, copy.stream = packet.is_key, stream
            out.mux(copy)
    return file.getvalue()
